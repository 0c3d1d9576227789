package lanes

import (
	"fmt"
	"unsafe"
)

// direct is the operator that does one multiplication for each link.
type direct struct {
	set
	in, out         side
	forth, back     product
	correlationRuns []run
}

// A run is links of one tap, as pairs of offsets (output, input).
type run struct {
	tap   int
	pairs []int32
}

// runPixels bounds the output pixels of a run, so that all the taps of a
// narrow layer find them in the first-level cache.
const runPixels = 64

func newDirect(s set, in, out side, links []link) *direct {
	reversed := make([]link, len(links))
	bands := make([][]run, ceilDiv(out.pixels, runPixels))
	for i, l := range links {
		reversed[i] = link{in: l.out, out: l.in, tap: l.tap}
		band := &bands[l.out/runPixels]
		for len(*band) <= l.tap {
			*band = append(*band, run{tap: len(*band)})
		}
		r := &(*band)[l.tap]
		r.pairs = append(r.pairs, int32(l.out*s.lanes), int32(l.in*s.lanes))
	}
	d := &direct{set: s, in: in, out: out, forth: newProduct(s, in, out, links), back: newProduct(s, out, in, reversed)}
	for _, band := range bands {
		for _, r := range band {
			if len(r.pairs) > 0 {
				d.correlationRuns = append(d.correlationRuns, r)
			}
		}
	}
	return d
}

func (*direct) mixing() *mixing { return nil }

func (d *direct) forward(temp *arena, out []float32, in source, weights []float32) {
	d.forth.apply(out, in.planes(temp), weights, span{0, d.out.channels}, nil)
}

func (d *direct) backward(temp *arena, b backwardCall) {
	var soon []float32 // what the forward pass kept has long left the cache
	if previous := b.in.previous; previous != nil {
		soon = previous.chosen.block(b.in.first)
	}
	d.back.apply(b.dIn, b.dOut, b.weights, b.channels, soon)
	if b.dWeights != nil {
		d.addWeightGradient(b.dWeights, b.dOut, b.in.planes(temp))
	}
}

// A weight gradient [Out, In] is kept in tiles of one vector, as correlate leaves it.
const tileColumns = 4

func (s set) tileRows() int { return s.lanes / tileColumns }

func (s set) tiledSize(rows, columns int) int {
	return ceilDiv(rows, s.tileRows()) * ceilDiv(columns, tileColumns) * s.lanes
}

func (d *direct) addWeightGradient(dWeights, dOut, in []float32) {
	rows, band, matrix := d.tileRows(), d.tiledSize(1, d.in.channels), d.tiledSize(d.out.channels, d.in.channels)
	whole, rest := d.in.channels/tileColumns, d.in.channels%tileColumns
	for _, r := range d.correlationRuns {
		for row, at := 0, r.tap*matrix; row < d.out.channels; row, at = row+rows, at+band {
			height, a, count := min(rows, d.out.channels-row), &dOut[row*d.out.plane], len(r.pairs)/2
			if whole > 0 {
				d.correlate[tileColumns-1][height-1](&dWeights[at], a, &in[0], &r.pairs[0], count, whole, d.out.plane, d.in.plane)
			}
			if rest > 0 {
				b := &in[whole*tileColumns*d.in.plane]
				d.correlate[rest-1][height-1](&dWeights[at+whole*d.lanes], a, b, &r.pairs[0], count, 1, d.out.plane, d.in.plane)
			}
		}
	}
}

// A product computes each output pixel from the links that end at it.
type product struct {
	set
	in, out  side
	stencils []*stencil
}

// A stencil is the output pixels whose links have the same shape. The inside of
// a plane is one, and each kind of border another, so padding costs nothing.
type stencil struct {
	taps   []int32 // pairs: offset from the first input, offset of the tap's weights
	pixels []int32 // pairs: offset of the first input, offset of the output
}

func newProduct(s set, in, out side, links []link) product {
	ending := make([][]link, out.pixels)
	for _, l := range links {
		ending[l.out] = append(ending[l.out], l)
	}
	p := product{set: s, in: in, out: out}
	known := map[string]*stencil{}
	for pixel, links := range ending {
		var taps []int32
		first := 0
		for _, l := range links {
			first = links[0].in
			taps = append(taps, int32((l.in-first)*s.lanes), int32(l.tap*in.channels*out.channels))
		}
		key := fmt.Sprint(taps)
		if known[key] == nil {
			known[key] = &stencil{taps: taps}
			p.stencils = append(p.stencils, known[key])
		}
		known[key].pixels = append(known[key].pixels, int32(first*s.lanes), int32(pixel*s.lanes))
	}
	return p
}

// apply writes these output channels to the start of out. Meanwhile it prefetches
// soon, which is laid out like out, or nil.
func (p *product) apply(out, in, weights []float32, channels span, soon []float32) {
	width, height := len(p.weigh), len(p.weigh[0])
	if soon == nil {
		soon = out
	}
	for c := channels.from; c < channels.to; c += height {
		rows, at := min(height, channels.to-c), (c-channels.from)*p.out.plane
		for _, s := range p.stencils {
			for pixels := s.pixels; len(pixels) > 0; {
				n := min(width, len(pixels)/2)
				groups := len(pixels) / 2 / n
				p.weigh[n-1][rows-1](&out[at], &soon[at], &in[0], &weights[c], &pixels[0], unsafe.SliceData(s.taps),
					groups, len(s.taps)/2, p.in.channels, p.in.plane, p.out.plane, p.out.channels)
				pixels = pixels[2*n*groups:]
			}
		}
	}
}
