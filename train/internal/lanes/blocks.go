package lanes

// A side is the planes of one block, at the input or the output of a layer.
type side struct{ channels, pixels, plane int }

func (s set) side(channels, pixels int) side { return side{channels, pixels, s.plane(pixels)} }

// blocks is a batch laid out [block, channel, pixel, image].
type blocks struct {
	side
	data []float32
}

func (p *Pass) newBlocks(a *arena, channels, pixels int) blocks {
	s := p.side(channels, pixels)
	return blocks{s, a.take(p.blockCount() * s.size())}
}

func (s side) size() int { return s.channels * s.plane }

func (b blocks) block(i int) []float32 { return b.run(i, 1) }

// run returns n blocks from the first.
func (b blocks) run(first, n int) []float32 { return b.data[first*b.size():][:n*b.size()] }

func (p *Pass) blockCount() int { return ceilDiv(p.batch, p.lanes) }

// images is the number of lanes of a block that are in use.
func (p *Pass) images(block int) int { return min(p.lanes, p.batch-block*p.lanes) }

// liveLanes holds a vector that starts with n ones, for every n.
var liveLanes = [2 * lineFloats]float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}

// live is the vector that is 1 in the lanes in use, and 0 in the others.
func (p *Pass) live(block int) *float32 { return &liveLanes[lineFloats-p.images(block)] }

// load fills one block from a batch in PyTorch's layout, starting at its channel first.
func (p *Pass) load(planes []float32, s side, batch []float32, first, block int) {
	if p.images(block) < p.lanes {
		clear(planes)
	}
	image := len(batch) / p.batch
	for c := range s.channels {
		p.transposeMatrix(planes[c*s.plane:], batch[block*p.lanes*image+(first+c)*s.pixels:], p.lanes, image, p.images(block), s.pixels)
	}
}

// store is the inverse of load.
func (p *Pass) store(batch []float32, first, block int, planes []float32, s side) {
	image := len(batch) / p.batch
	for c := range s.channels {
		p.transposeMatrix(batch[block*p.lanes*image+(first+c)*s.pixels:], planes[c*s.plane:], image, p.lanes, s.pixels, p.images(block))
	}
}
