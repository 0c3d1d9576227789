package lanes

// winograd is the operator F(4×4, 3×3). It turns each 6×6 tile of the input into
// 36 frequencies, multiplies each by a matrix, and turns them into 4×4 outputs:
// a quarter of the multiplications. Its gradients are the adjoints of those steps.
type winograd struct {
	set
	in, out side
	// The offsets of each tile's pixels. Those outside the plane are its spare vector.
	inTiles, outTiles []int32
	batches           []tileBatch
	// The floats from one frequency to the next, in a spectrum [frequency, channel, tile].
	inStride, outStride int
}

// A tileBatch is the tiles that are transformed together.
type tileBatch struct {
	first, count int
	multiply     *direct // for one frequency
}

const (
	inTile, outTile = 6, 4
	frequencies     = inTile * inTile
	// batchTiles keeps a batch's two spectra near the size of the second-level cache.
	batchTiles = 6
)

// winogradMixing is the transform of the weights, for the points 0, ±1, ±2 and
// ∞, with frequencies listed column by column as the kernels leave them.
var winogradMixing = func() [][]float32 {
	g := [inTile][3]float64{{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6},
		{1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1}}
	mixing := make([][]float32, frequencies)
	for f := range mixing {
		for tap := range 9 {
			mixing[f] = append(mixing[f], float32(g[f%inTile][tap/3]*g[f/inTile][tap%3]))
		}
	}
	return mixing
}()

// suitsWinograd reports whether the layer is wide enough to repay the transforms.
func suitsWinograd(g geometry) bool {
	out := g.out()
	return g.Dims == 2 && g.Kernel == 3 && g.Stride == 1 && !g.Transposed &&
		g.In >= 8 && g.Out >= 16 && min(out.rows, out.columns) >= outTile
}

func newWinograd(s set, g geometry) *winograd {
	out := g.out()
	w := &winograd{
		set:       s,
		in:        side{g.In, g.in.pixels(), s.plane(g.in.pixels())},
		out:       side{g.Out, out.pixels(), s.plane(out.pixels())},
		inStride:  s.plane(g.In * batchTiles),
		outStride: s.plane(g.Out * batchTiles),
	}
	for row := 0; row < out.rows; row += outTile {
		for column := 0; column < out.columns; column += outTile {
			w.inTiles = s.appendTile(w.inTiles, g.in, row-g.Pad, column-g.Pad, inTile)
			w.outTiles = s.appendTile(w.outTiles, out, row, column, outTile)
		}
	}
	for first, tiles := 0, len(w.inTiles)/frequencies; first < tiles; first += batchTiles {
		links := make([]link, min(batchTiles, tiles-first))
		for t := range links {
			links[t] = link{in: t, out: t}
		}
		n := len(links)
		w.batches = append(w.batches, tileBatch{first, n, newDirect(s, side{g.In, n, n * s.lanes}, side{g.Out, n, n * s.lanes}, links)})
	}
	return w
}

func (s set) appendTile(offsets []int32, plane grid, row, column, size int) []int32 {
	for i := range size * size {
		pixel, inside := plane.index(row+i/size, column+i%size)
		if !inside {
			pixel = plane.pixels()
		}
		offsets = append(offsets, int32(pixel*s.lanes))
	}
	return offsets
}

func (*winograd) mixing() [][]float32 { return winogradMixing }

type transform = func(plane, spectrum, temp *float32, pixels *int32, tiles, stride int)

// spectra is the working space of one call.
type spectra struct {
	*winograd
	inSpectrum, outSpectrum, temp []float32
}

func (w *winograd) newSpectra(temp *arena) spectra {
	return spectra{w, temp.take(frequencies * w.inStride), temp.take(frequencies * w.outStride), temp.take(frequencies * w.lanes)}
}

func (s spectra) transformInput(f transform, planes []float32, channels int, b tileBatch) {
	for c := range channels {
		f(&planes[c*s.in.plane], &s.inSpectrum[c*b.count*s.lanes], &s.temp[0], &s.inTiles[b.first*inTile*inTile], b.count, s.inStride)
	}
}

func (s spectra) transformOutput(f transform, planes []float32, b tileBatch) {
	for c := range s.out.channels {
		f(&planes[c*s.out.plane], &s.outSpectrum[c*b.count*s.lanes], &s.temp[0], &s.outTiles[b.first*outTile*outTile], b.count, s.outStride)
	}
}

// clearSpares makes what lies outside each plane read as zero.
func (w *winograd) clearSpares(planes []float32, s side) {
	for c := range s.channels {
		clear(planes[c*s.plane+s.pixels*w.lanes:][:w.lanes])
	}
}

func (w *winograd) forward(temp *arena, out, in, weights []float32) {
	s, matrix := w.newSpectra(temp), w.in.channels*w.out.channels
	w.clearSpares(in, w.in)
	for _, b := range w.batches {
		s.transformInput(w.inputToSpectrum, in, w.in.channels, b)
		for f := range frequencies {
			b.multiply.forward(nil, s.outSpectrum[f*w.outStride:], s.inSpectrum[f*w.inStride:], weights[f*matrix:])
		}
		s.transformOutput(w.spectrumToOutput, out, b)
	}
}

func (w *winograd) backward(temp *arena, call backwardCall) {
	s, matrix, tiled := w.newSpectra(temp), w.in.channels*w.out.channels, w.tiledSize(w.out.channels, w.in.channels)
	wanted := call.channels.to - call.channels.from
	w.clearSpares(call.dOut, w.out)
	if call.dWeights != nil {
		w.clearSpares(call.in, w.in)
	}
	clear(call.dIn[:wanted*w.in.plane])
	for _, b := range w.batches {
		s.transformOutput(w.outputToSpectrum, call.dOut, b)
		if call.dWeights != nil {
			s.transformInput(w.inputToSpectrum, call.in, w.in.channels, b)
		}
		for f := range frequencies {
			in, dOut := s.inSpectrum[f*w.inStride:], s.outSpectrum[f*w.outStride:]
			if call.dWeights != nil {
				b.multiply.addWeightGradient(call.dWeights[f*tiled:], dOut, in)
			}
			if wanted > 0 { // the input's spectrum has served, and makes room for its gradient
				b.multiply.back.apply(in, dOut, call.weights[f*matrix:], call.channels)
			}
		}
		s.transformInput(w.spectrumToInput, call.dIn, wanted, b)
	}
}
