package kernel

// A slider runs a tile kernel over an image where it lies: output pixels are
// the rows, and taps and input channels the steps. Padding is never copied or
// read; pixels near the border have shorter lists of steps. The output is
// channels-last.
type slider struct {
	set    *set
	family tileFamily
	method string

	inputLast               bool
	inChannels, outChannels int
	depth                   int // steps for each tap
	width                   int // distance in the weights from one step to the next
	panels                  []panel

	// Pooling has a filter of its own, and one weight for all taps of a pixel.
	filter *Filter
	weight func([]Reach) (offset int)
	// A depthwise convolution may take neighbouring pixels in strips.
	takesStrips bool
}

// A panel is a range of output channels, with its offsets in the input, the weights and the output.
type panel struct{ a, b, c, width int }

// laneSlider is a slider whose channels do not mix. Its panels all have the same weights.
func (s *set) laneSlider(family tileFamily, method string, channels int) *slider {
	width := s.panelWidth(family, channels)
	lanes := &slider{
		set: s, family: family, method: method, inputLast: true,
		inChannels: channels, outChannels: channels, depth: 1, width: width,
	}
	for n := 0; n < channels; n += width {
		lanes.panels = append(lanes.panels, panel{a: n, c: n, width: min(width, channels-n)})
	}
	return lanes
}

func (s *slider) inputStrides(w Window) (channel, pixel int) {
	if s.inputLast {
		return 1, s.inChannels
	}
	pixels, _, _ := w.Sizes()
	return pixels, 1
}

// A band is a range of the outermost output axis, small enough to stay in cache
// while each panel passes over it.
type band struct {
	in, out int // offsets of the passes' origins
	height  int
	passes  []pass
	strips  []stripPass
}

// A pass is one run of the tile kernel.
type pass struct {
	rows      []row
	steps     []step
	resumes   bool // starts from the output, not the bias
	pauses    bool // leaves the sums for a later pass to finish
	joined    int  // the pixels in each row beyond the first
	innerTaps int  // the taps along the innermost axis, if all rows have the same
}

const (
	// bandFloats is the input and output of a band: about a first-level cache.
	bandFloats = 8 << 10
	// minBandPixels keeps tiles full, and reuses weights, however many channels there are.
	minBandPixels = 96
)

func (s *slider) plan(p Problem) *Layer {
	w := p.Window.simplified()
	if !w.fits(s.inChannels, s.outChannels) {
		return nil
	}
	schedule := newSchedule(s, w)
	if schedule == nil {
		return nil
	}
	inPixels, outPixels, taps := w.Sizes()
	weights := taps * s.depth * len(s.panels) * roundUp(s.panels[0].width, s.set.lanes)
	// With few pixels a layer is bound by reading its weights, and takes as long as with eight.
	work := weights * max(w.Products()/taps, 8)
	if s.depth == 1 {
		work *= 2 // every product has a load of its own
	}
	parts := partsFor(p.Batch, work, p.Threads)

	// Cut the larger operand, so that each core reads only its share of it.
	bandCount := ceilDiv(outPixels, max(bandFloats/(s.inChannels+s.outChannels), minBandPixels))
	// Pooling needs whole pixels, so it is fused only where the image is the larger.
	slabs, pooled := 1, p.Pool && len(w) == 2 && outPixels >= taps*s.depth
	if !pooled && (weights > outPixels*s.outChannels && len(s.panels) >= parts || w[0].Out < parts) {
		slabs, parts = min(parts, len(s.panels)), 1
	}
	bands := schedule.bands(roundUp(bandCount, parts), pooled)
	runs := tasksFor(len(bands), work/slabs, Problem{Batch: p.Batch, Threads: parts})

	layer := &Layer{
		Method: s.method, InputLast: s.inputLast, OutputLast: true, Pooled: pooled, Tasks: runs * slabs,
		inLen: inPixels * s.inChannels, outLen: outPixels * s.outChannels,
		run: func(task int, image Images, scratch []float32) {
			firstPanel, endPanel := share(len(s.panels), task/runs, slabs)
			firstBand, endBand := share(len(bands), task%runs, runs)
			for i := firstBand; i < endBand; i++ {
				if pooled {
					s.runPooled(bands[i], w[1].Out, image, scratch, p.Clamp)
				} else {
					s.runBand(&bands[i], s.panels[firstPanel:endPanel], &image, p.Clamp)
				}
			}
		},
	}
	if pooled {
		layer.Scratch, layer.outLen = bands[0].height*w[1].Out*s.outChannels, w[0].Out/2*(w[1].Out/2)*s.outChannels
	}
	return layer
}

// runPooled computes a band, width pixels across, in scratch, and pools it 2×2 while it is in the cache.
func (s *slider) runPooled(b band, width int, image Images, scratch []float32, clamp Clamp) {
	n, line, pooledLine := s.outChannels, width*s.outChannels, width/2*s.outChannels
	out := image.Out[b.out/line/2*pooledLine:]
	image.Out, b.out = scratch, 0
	s.runBand(&b, s.panels, &image, clamp)
	for y := range b.height / 2 {
		upper := scratch[2*y*line:][:line]
		ZipMax.Apply(upper, upper, scratch[(2*y+1)*line:])
		ZipMax.Broadcast(out[y*pooledLine:], Matrix{upper, 2 * n, 1}, Matrix{upper[n:], 2 * n, 1}, width/2, n)
	}
}

func (s *slider) runBand(b *band, panels []panel, image *Images, clamp Clamp) {
	filter := &image.Filter
	if s.filter != nil {
		filter = s.filter
	}
	for _, panel := range panels {
		o := operands{c: &image.Out[b.out+panel.c], a: &image.In[b.in+panel.a], b: &filter.weights[panel.b]}
		for i := range b.passes {
			pass := &b.passes[i]
			o.start, o.finish = &filter.bias[panel.c], finishNothing
			if pass.resumes {
				o.start = o.c
			}
			if !pass.pauses {
				o.finishWith(clamp, image.Residual, b.out+panel.c)
			}
			s.set.runTiles(s.family, &o, pass.rows, pass.steps, panel.width*(1+pass.joined))
		}
	}
	for i := range b.strips {
		last := panels[len(panels)-1]
		b.strips[i].run(image, b, panels[0].c, last.c+last.width, s.outChannels, clamp)
	}
}
