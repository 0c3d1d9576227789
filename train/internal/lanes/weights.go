package lanes

// A mixing gives each of an operator's taps as a weighted sum of the kernel's.
type mixing struct {
	taps        int       // the operator's
	forth, back []float32 // the factors, as [kernel's tap, operator's tap] and its transpose
}

func tapCount(g geometry, op operator) int {
	if op.mixing() != nil {
		return op.mixing().taps
	}
	return g.kernel().pixels()
}

// mix sets rows of dst to weighted sums of the rows of src, by factors [src's row, dst's row].
// Their length n is at least a vector.
func (s set) mix(dst, src, factors []float32, rows, dstStride, srcStride, n int) {
	width, height := min(len(s.weigh), n/s.lanes), len(s.weigh[0])
	for at := 0; at < n; at += width * s.lanes {
		at := min(at, n-width*s.lanes) // the last vectors may overlap those before
		for r := 0; r < rows; r += height {
			out := &dst[r*dstStride+at]
			s.weigh[width-1][min(height, rows-r)-1](out, out, &src[at], &factors[r], &s.adjacent[0], &oneTap[0],
				1, 1, len(factors)/rows, srcStride, dstStride, rows)
		}
	}
}

// oneTap is the list of taps that makes weigh a product of matrices.
var oneTap = [2]int32{}

// packFloats is about how much of each tap is packed at a time, so that all stay in the first-level cache.
const packFloats = 192

// packWeights turns PyTorch's layout into the operator's, for one direction.
func (s *stage) packWeights(team crew, keep *arena, backwards bool) []float32 {
	g, mixing := s.geometry, s.op.mixing()
	taps, matrix := g.kernel().pixels(), g.In*g.Out
	packed := keep.take(tapCount(g, s.op) * matrix)
	rows, columns, rowStride, columnStride := g.In, g.Out, g.weightIndex(1, 0), g.weightIndex(0, 1)
	if backwards {
		rows, columns, rowStride, columnStride = columns, rows, columnStride, rowStride
	}
	parts := max(1, rows/ceilDiv(packFloats, columns))
	team.each(parts, func(part, thread int) {
		from, to := part*rows/parts, (part+1)*rows/parts
		n := (to - from) * columns
		plain, stride := packed[from*columns:], matrix
		if mixing != nil {
			plain, stride = team[thread].take(taps*n), n
		}
		// Each pair of channels is a row of taps, so a run of pairs is transposed at once.
		for row := from; row < to; row++ {
			s.transposeMatrix(plain[(row-from)*columns:], s.Weight[row*rowStride:], stride, columnStride, columns, taps)
		}
		if mixing != nil {
			s.mix(packed[from*columns:], plain, mixing.forth, mixing.taps, matrix, n, n)
		}
	})
	return packed
}

// unpackGradient adds up the threads' tiles of the operator's weight gradient, into PyTorch's layout.
func (s *stage) unpackGradient(team crew, dst []float32, partials [][]float32) {
	g, mixing := s.geometry, s.op.mixing()
	taps, matrix := g.kernel().pixels(), s.tiledSize(g.Out, g.In)
	rows, band, inStride := s.tileRows(), s.tiledSize(1, g.In), g.weightIndex(1, 0)
	team.each(ceilDiv(g.Out, rows), func(i, thread int) {
		tiles, stride := partials[0][i*band:], matrix
		for _, partial := range partials[1:] {
			for tap := range tapCount(g, s.op) {
				s.addScaled(&tiles[tap*matrix], &partial[i*band+tap*matrix], band, 1)
			}
		}
		if mixed := tiles; mixing != nil {
			tiles, stride = team[thread].take(taps*band), band
			s.mix(tiles, mixed, mixing.back, taps, band, matrix, band)
		}
		kernels := team[thread].take(band * taps) // [tile, row, column, tap]
		s.transposeMatrix(kernels, tiles, taps, stride, taps, band)
		for row := range min(rows, g.Out-i*rows) {
			first := g.weightIndex(0, i*rows+row)
			for in := 0; in < g.In; in += tileColumns {
				at := in/tileColumns*s.lanes + row*tileColumns
				s.copyRows(&dst[first+in*inStride], &kernels[at*taps], inStride, taps, min(tileColumns, g.In-in), taps)
			}
		}
	})
}
