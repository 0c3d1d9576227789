package lanes

// winograd is the operator F(4×4, 3×3). It turns each 6×6 tile of the input into
// 36 frequencies, multiplies each by a matrix, and turns them into 4×4 outputs:
// a quarter of the multiplications. Its gradients are the adjoints of those
// steps, and a transposed convolution swaps the two kinds of tile.
type winograd struct {
	set
	in, out tiling
	group   int
	// unpadded is set if what lies outside the input reaches only what lies outside the output.
	unpadded bool
	batches  []tileBatch
}

// A tiling is one side of the convolution, cut into tiles.
type tiling struct {
	side
	size int // of a tile's sides
	// pixels is the offsets of each tile's pixels. Those outside the plane are its spare vector.
	pixels []int32
	// stride is the fewest floats from one frequency to the next, in a spectrum [frequency, channel, block, tile].
	stride                   int
	toSpectrum, fromSpectrum transform
}

type transform = func(plane, spectrum, temp *float32, pixels *int32, tiles, stride, ahead int)

// A tileBatch is the tiles, of each block in the group, that are transformed together.
type tileBatch struct {
	first, count int
	multiply     *direct // for one frequency
}

const (
	largeTile, smallTile = 6, 4
	frequencies          = largeTile * largeTile
	// batchTiles keeps a batch's two spectra in the second-level cache.
	batchTiles = 6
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

func newWinograd(s set, g plan, in, out side) *winograd {
	coarse, fine := g.grids()
	small := tiling{size: smallTile, toSpectrum: s.outputToSpectrum, fromSpectrum: s.spectrumToOutput}
	large := tiling{size: largeTile, toSpectrum: s.inputToSpectrum, fromSpectrum: s.spectrumToInput}
	for row := 0; row < coarse.rows; row += smallTile {
		for column := 0; column < coarse.columns; column += smallTile {
			small.addTile(s, coarse, row, column)
			large.addTile(s, fine, row-g.Pad, column-g.Pad)
		}
	}
	w, tiles := &winograd{set: s, in: large, out: small, group: g.group, unpadded: g.Pad == 0 && !g.Transposed}, len(large.pixels)/frequencies
	if g.Transposed {
		w.in, w.out = small, large
	}
	most := batchTiles
	if tiles < 2*batchTiles { // a short second batch would cost more than it saved
		most = tiles
	}
	w.in.side, w.in.stride = in, s.plane(g.In*most*g.group)
	w.out.side, w.out.stride = out, s.plane(g.Out*most*g.group)
	for first := 0; first < tiles; first += most {
		count := min(most, tiles-first)
		n := count * g.group
		links := make([]link, n)
		for t := range links {
			links[t] = link{in: t, out: t}
		}
		w.batches = append(w.batches, tileBatch{first, count, newDirect(s, side{g.In, n, n * s.lanes}, side{g.Out, n, n * s.lanes}, links)})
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
	lanes, group, stride int
	data, temp           []float32
}

func (w *winograd) newSpectrum(temp *arena, t *tiling) spectrum {
	return spectrum{t, w.lanes, w.group, t.stride, temp.take(frequencies * t.stride), temp.take(frequencies * w.lanes)}
}

// overlapped returns two spectra in one buffer, to halve the cache that they take.
// Each frequency of the result lies on the frequency before it of the source.
func (w *winograd) overlapped(temp *arena, from, to *tiling) (source, result spectrum) {
	stride := max(from.stride, to.stride)
	data, scratch := temp.take((frequencies+1)*stride), temp.take(frequencies*w.lanes)
	return spectrum{from, w.lanes, w.group, stride, data[stride:], scratch}, spectrum{to, w.lanes, w.group, stride, data, scratch}
}

func (s spectrum) at(frequency int) []float32 { return s.data[frequency*s.stride:] }

// read transforms a batch of tiles from the planes.
func (s spectrum) read(planes []float32, b tileBatch) {
	s.clearOutside(planes, b)
	s.transform(s.toSpectrum, planes, s.channels, b)
}

func (s spectrum) clearOutside(planes []float32, b tileBatch) {
	for c := 0; b.first == 0 && c < s.group*s.channels; c++ {
		clear(planes[c*s.plane+s.side.pixels*s.lanes:][:s.lanes])
	}
}

// reader returns what transforms a batch of the input into x. Where it can, it
// activates the tiles on the way, which saves a trip through memory.
func (w *winograd) reader(temp *arena, x spectrum, in source) func(tileBatch) {
	previous := in.previous
	if previous == nil || !w.unpadded {
		planes := in.planes(temp)
		return func(b tileBatch) { x.read(planes, b) }
	}
	z := previous.chosen.run(in.first, w.group)
	return func(b tileBatch) {
		x.clearOutside(z, b)
		x.eachPlane(z, x.channels, b, func(block, c int, plane, spectrum *float32, pixels *int32) {
			ch := &previous.channels[c]
			w.activeToSpectrum(plane, spectrum, &x.temp[0], pixels, b.count, x.stride, x.plane,
				in.live(in.first+block), ch.scale, ch.shift, previous.floor)
		})
	}
}

// write transforms the first few channels of a batch of tiles back, to blocks of that many planes.
func (s spectrum) write(planes []float32, channels int, b tileBatch) {
	if b.first == 0 && s.size == largeTile {
		clear(planes[:s.group*channels*s.plane]) // large tiles overlap, so they are added
	}
	s.transform(s.fromSpectrum, planes, channels, b)
}

func (s spectrum) transform(f transform, planes []float32, channels int, b tileBatch) {
	s.eachPlane(planes, channels, b, func(_, _ int, plane, spectrum *float32, pixels *int32) {
		f(plane, spectrum, &s.temp[0], pixels, b.count, s.stride, s.plane)
	})
}

func (s spectrum) eachPlane(planes []float32, channels int, b tileBatch, do func(block, channel int, plane, spectrum *float32, pixels *int32)) {
	pixels := &s.pixels[b.first*s.size*s.size]
	for c := range channels {
		for block := range s.group {
			do(block, c, &planes[(block*channels+c)*s.plane], &s.data[(c*s.group+block)*b.count*s.lanes], pixels)
		}
	}
}

func (w *winograd) forward(temp *arena, out []float32, in source, weights []float32) {
	x, y := w.overlapped(temp, &w.in, &w.out)
	matrix, read := w.in.channels*w.out.channels, w.reader(temp, x, in)
	for _, b := range w.batches {
		read(b)
		for f := range frequencies {
			b.multiply.forth.apply(y.at(f), x.at(f), weights[f*matrix:], span{0, w.out.channels}, nil)
		}
		y.write(out, w.out.channels, b)
	}
}

func (w *winograd) backward(temp *arena, call backwardCall) {
	var x, dy spectrum
	var read func(tileBatch)
	if call.dWeights == nil {
		dy, x = w.overlapped(temp, &w.out, &w.in)
	} else {
		x, dy = w.newSpectrum(temp, &w.in), w.newSpectrum(temp, &w.out)
		read = w.reader(temp, x, call.in)
	}
	matrix, tiled := w.in.channels*w.out.channels, w.tiledSize(w.out.channels, w.in.channels)
	for _, b := range w.batches {
		dy.read(call.dOut, b)
		if call.dWeights != nil {
			read(b)
		}
		for f := range frequencies {
			if call.dWeights != nil {
				b.multiply.addWeightGradient(call.dWeights[f*tiled:], dy.at(f), x.at(f))
			}
			// The input's spectrum has served, and makes room for its gradient.
			b.multiply.back.apply(x.at(f), dy.at(f), call.weights[f*matrix:], call.channels, nil)
		}
		x.write(call.dIn, call.channels.to-call.channels.from, b)
	}
}
