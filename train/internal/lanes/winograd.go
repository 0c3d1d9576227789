package lanes

// winograd is the operator F(4×4, 3×3). It turns each 6×6 tile of the input into
// 36 frequencies, multiplies each by a matrix, and turns them into 4×4 outputs:
// a quarter of the multiplications. Its gradients are the adjoints of those
// steps, and a transposed convolution swaps the two kinds of tile.
type winograd struct {
	set
	in, out tiling
	batches []tileBatch
}

// A tiling is one side of the convolution, cut into tiles.
type tiling struct {
	side
	size int // of a tile's sides
	// pixels is the offsets of each tile's pixels. Those outside the plane are its spare vector.
	pixels []int32
	// stride is the floats from one frequency to the next, in a spectrum [frequency, channel, tile].
	stride                   int
	toSpectrum, fromSpectrum transform
}

type transform = func(plane, spectrum, temp *float32, pixels *int32, tiles, stride, ahead int)

// A tileBatch is the tiles that are transformed together.
type tileBatch struct {
	first, count int
	multiply     *direct // for one frequency
}

const (
	largeTile, smallTile = 6, 4
	frequencies          = largeTile * largeTile
	// batchTiles keeps a batch's two spectra near the size of the second-level cache.
	batchTiles = 9
)

// winogradMixing is the transform of the weights, for the points 0, ±1, ±2 and
// ∞, with frequencies listed column by column as the kernels leave them.
var winogradMixing = func() *mixing {
	g := [largeTile][3]float64{{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6},
		{1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1}}
	const taps = 9
	m := &mixing{frequencies, make([]float32, taps*frequencies), make([]float32, frequencies*taps)}
	for f := range frequencies {
		for tap := range taps {
			factor := float32(g[f%largeTile][tap/3] * g[f/largeTile][tap%3])
			m.forth[tap*frequencies+f], m.back[f*taps+tap] = factor, factor
		}
	}
	return m
}()

// suitsWinograd reports whether the layer is wide enough to repay the transforms.
func suitsWinograd(g geometry) bool {
	coarse, _ := g.grids()
	return g.Dims == 2 && g.Kernel == 3 && g.Stride == 1 &&
		g.In >= 8 && g.Out >= 16 && min(coarse.rows, coarse.columns) >= smallTile
}

func newWinograd(s set, g geometry, in, out side) *winograd {
	coarse, fine := g.grids()
	small := tiling{size: smallTile, toSpectrum: s.outputToSpectrum, fromSpectrum: s.spectrumToOutput}
	large := tiling{size: largeTile, toSpectrum: s.inputToSpectrum, fromSpectrum: s.spectrumToInput}
	for row := 0; row < coarse.rows; row += smallTile {
		for column := 0; column < coarse.columns; column += smallTile {
			small.addTile(s, coarse, row, column)
			large.addTile(s, fine, row-g.Pad, column-g.Pad)
		}
	}
	w, tiles := &winograd{set: s, in: large, out: small}, len(large.pixels)/frequencies
	if g.Transposed {
		w.in, w.out = small, large
	}
	most := min(batchTiles, tiles)
	w.in.side, w.in.stride = in, s.plane(g.In*most)
	w.out.side, w.out.stride = out, s.plane(g.Out*most)
	for first := 0; first < tiles; first += most {
		n := min(most, tiles-first)
		links := make([]link, n)
		for t := range links {
			links[t] = link{in: t, out: t}
		}
		w.batches = append(w.batches, tileBatch{first, n, newDirect(s, side{g.In, n, n * s.lanes}, side{g.Out, n, n * s.lanes}, links)})
	}
	return w
}

func (t *tiling) addTile(s set, plane grid, row, column int) {
	for i := range t.size * t.size {
		pixel, inside := plane.index(row+i/t.size, column+i%t.size)
		if !inside {
			pixel = plane.pixels()
		}
		t.pixels = append(t.pixels, int32(pixel*s.lanes))
	}
}

func (*winograd) mixing() *mixing { return winogradMixing }

// A spectrum is a batch of one side's tiles, transformed.
type spectrum struct {
	*tiling
	lanes      int
	data, temp []float32
}

func (w *winograd) newSpectrum(temp *arena, t *tiling) spectrum {
	return spectrum{t, w.lanes, temp.take(frequencies * t.stride), temp.take(frequencies * w.lanes)}
}

func (s spectrum) at(frequency int) []float32 { return s.data[frequency*s.stride:] }

// read transforms a batch of tiles from the planes.
func (s spectrum) read(planes []float32, b tileBatch) {
	for c := 0; b.first == 0 && c < s.channels; c++ {
		clear(planes[c*s.plane+s.side.pixels*s.lanes:][:s.lanes]) // what lies outside is zero
	}
	s.transform(s.toSpectrum, planes, s.channels, b)
}

// write transforms a batch of tiles back to the first few planes.
func (s spectrum) write(planes []float32, channels int, b tileBatch) {
	if b.first == 0 && s.size == largeTile {
		clear(planes[:channels*s.plane]) // large tiles overlap, so they are added
	}
	s.transform(s.fromSpectrum, planes, channels, b)
}

func (s spectrum) transform(f transform, planes []float32, channels int, b tileBatch) {
	for c := range channels {
		f(&planes[c*s.plane], &s.data[c*b.count*s.lanes], &s.temp[0], &s.pixels[b.first*s.size*s.size], b.count, s.stride, s.plane)
	}
}

func (w *winograd) forward(temp *arena, out, in, weights []float32) {
	x, y, matrix := w.newSpectrum(temp, &w.in), w.newSpectrum(temp, &w.out), w.in.channels*w.out.channels
	for _, b := range w.batches {
		x.read(in, b)
		for f := range frequencies {
			b.multiply.forward(nil, y.at(f), x.at(f), weights[f*matrix:])
		}
		y.write(out, w.out.channels, b)
	}
}

func (w *winograd) backward(temp *arena, call backwardCall) {
	x, dy := w.newSpectrum(temp, &w.in), w.newSpectrum(temp, &w.out)
	matrix, tiled := w.in.channels*w.out.channels, w.tiledSize(w.out.channels, w.in.channels)
	for _, b := range w.batches {
		dy.read(call.dOut, b)
		if call.dWeights != nil {
			x.read(call.in, b)
		}
		for f := range frequencies {
			if call.dWeights != nil {
				b.multiply.addWeightGradient(call.dWeights[f*tiled:], dy.at(f), x.at(f))
			}
			// The input's spectrum has served, and makes room for its gradient.
			b.multiply.back.apply(x.at(f), dy.at(f), call.weights[f*matrix:], call.channels)
		}
		x.write(call.dIn, call.channels.to-call.channels.from, b)
	}
}
