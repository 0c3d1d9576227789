package lanes

// An operator is a way to convolve one block, planned for one geometry. Its
// weights are a matrix for each of its taps: [In, Out] forwards, [Out, In]
// backwards. It may overwrite the spare vector of any plane.
type operator interface {
	// mixing gives each of its taps as a sum of the kernel's. Nil means that they are the same.
	mixing() [][]float32
	forward(temp *arena, out, in, weights []float32)
	backward(temp *arena, b backwardCall)
}

// A span is the channels from from up to, but not including, to.
type span struct{ from, to int }

type backwardCall struct {
	dOut []float32
	// Unless dWeights is nil, the gradient for the input in is added to it, in tiles.
	dWeights, in []float32
	// These channels of the input's gradient are written to dIn, from its start.
	channels     span
	dIn, weights []float32
}

// operator returns the faster way to run a convolution.
func (e *Engine) operator(g geometry) operator {
	g.Name = ""
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.operators[g] == nil {
		in, out := e.side(g.In, g.in.pixels()), e.side(g.Out, g.out().pixels())
		if suitsWinograd(g) {
			e.operators[g] = newWinograd(e.set, g, in, out)
		} else {
			e.operators[g] = newDirect(e.set, in, out, g.links())
		}
	}
	return e.operators[g]
}

// packWeights turns PyTorch's layout into an operator's, for one direction.
func (s set) packWeights(keep, temp *arena, g geometry, op operator, weights []float32, backwards bool) []float32 {
	taps, matrix := g.kernel().pixels(), g.In*g.Out
	packed := keep.take(tapCount(g, op) * matrix)
	plain := packed
	if op.mixing() != nil {
		defer temp.mark()()
		plain = temp.take(taps * matrix)
	}
	// Each pair of channels is a row of taps, so a run of pairs is transposed at once.
	inStride, outStride := g.weightIndex(1, 0), g.weightIndex(0, 1)
	if backwards {
		for out := range g.Out {
			s.transposeMatrix(plain[out*g.In:], weights[out*outStride:], matrix, inStride, g.In, taps)
		}
	} else {
		for in := range g.In {
			s.transposeMatrix(plain[in*g.Out:], weights[in*inStride:], matrix, outStride, g.Out, taps)
		}
	}
	if op.mixing() != nil {
		clear(packed)
		eachMix(op, func(mixed, tap int, factor float32) {
			s.addScaled(&packed[mixed*matrix], &plain[tap*matrix], matrix, factor)
		})
	}
	return packed
}

// unpackGradient turns the tiles of an operator's weight gradient into PyTorch's layout.
func (s set) unpackGradient(temp *arena, g geometry, op operator, dst, tiles []float32) {
	taps, matrix := g.kernel().pixels(), s.tiledSize(g.Out, g.In)
	if mixed := tiles; op.mixing() != nil {
		defer temp.mark()()
		tiles = temp.zeros(taps * matrix)
		eachMix(op, func(from, tap int, factor float32) {
			s.addScaled(&tiles[tap*matrix], &mixed[from*matrix], matrix, factor)
		})
	}
	rows, band, inStride := s.tileRows(), s.tiledSize(1, g.In), g.weightIndex(1, 0)
	for out := range g.Out {
		row, first := tiles[out/rows*band+out%rows*tileColumns:], g.weightIndex(0, out)
		for in := range g.In {
			at, kernel := in/tileColumns*s.lanes+in%tileColumns, dst[first+in*inStride:][:taps]
			for tap := range kernel {
				kernel[tap] = row[tap*matrix+at]
			}
		}
	}
}

func tapCount(g geometry, op operator) int {
	if op.mixing() != nil {
		return len(op.mixing())
	}
	return g.kernel().pixels()
}

func eachMix(op operator, do func(mixed, tap int, factor float32)) {
	for mixed, factors := range op.mixing() {
		for tap, factor := range factors {
			if factor != 0 {
				do(mixed, tap, factor)
			}
		}
	}
}

// transposeMatrix sets dst[c*dstStride+r] = src[r*srcStride+c], for r < rows and c < columns.
func (s set) transposeMatrix(dst, src []float32, dstStride, srcStride, rows, columns int) {
	_, _ = dst[(columns-1)*dstStride+rows-1], src[(rows-1)*srcStride+columns-1]
	whole, rest := columns/s.lanes, columns%s.lanes
	for r := 0; r < rows; r += s.lanes {
		height := min(s.lanes, rows-r)
		s.transpose(&dst[r], &src[r*srcStride], dstStride, srcStride, height, s.lanes, s.lanes*dstStride, s.lanes, whole)
		if c := columns - rest; rest > 0 {
			s.transpose(&dst[c*dstStride+r], &src[r*srcStride+c], dstStride, srcStride, height, rest, 0, 0, 1)
		}
	}
}
