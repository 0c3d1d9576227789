package kernel

// planarBlock is the number of pixels that share a list of steps. It is the
// same on every instruction set, since it decides which zeros a sum skips.
const planarBlock = 64

// A planarConv is a stride-1 convolution of one or two axes, with too few
// output channels to fill a vector. It copies a band of a group's input planes
// between margins of zeros. Every tap is then a fixed distance in memory, and a
// vector is a run of pixels that may wrap from one row to the next. In the tile
// kernel the weights are a, a row is an output channel, and the pixels are b.
type planarConv struct {
	Conv
	clamp        Clamp
	outer, inner Axis // as forward convolutions
	pitch        int  // of a row, in the copy and in the sums
	height       int  // of a band of the output
	plane        int  // distance between the planes of the copy
	bands        int
	wraps        bool // the sums hold columns that the output does not, so they go through scratch memory
	rows         []row
	steps        []step // [outer tap][input channel][inner tap]
	outputRows   []row  // if wraps, from the sums of one channel to the output
}

// packPlanar keeps the weights as they are, and repeats each bias across the widest tile.
func (c Conv) packPlanar(f Filter, weights, bias []float32) {
	copy(f.weights, weights)
	for i, b := range bias {
		c.set.fill(&f.bias[i*planarBlock], planarBlock, b)
	}
}

func (c Conv) planPlanar(p Problem) *Layer {
	w := p.Window.simplified()
	pc := &planarConv{Conv: c, clamp: p.Clamp, outer: w[0].forward(), inner: Axis{In: 1, Out: 1, Kernel: 1}}
	if len(w) == 2 {
		pc.inner = w[1].forward()
	}
	// One margin serves as the end of a row and the start of the next.
	pc.pitch = max(pc.inner.In+max(pc.inner.PadBefore, pc.inner.PadAfter, 0), pc.inner.Out)
	pc.wraps = pc.pitch != pc.inner.Out

	// Bands bound the blocks, so they too must not depend on the threads.
	halo := pc.outer.Span() - 1
	fitting := max(bandFloats/(c.In*pc.pitch), 2*halo, ceilDiv(4*planarBlock, pc.pitch))
	pc.height = ceilDiv(pc.outer.Out, ceilDiv(pc.outer.Out, fitting))
	pc.bands = ceilDiv(pc.outer.Out, pc.height)
	// The last vector may read past the last row's end, and an odd number of lines avoids cache conflicts.
	pc.plane = (ceilDiv((pc.height+halo)*pc.pitch+pc.inner.Span()-1, lineFloats) + 1 | 1) * lineFloats
	if pc.plane > MaxElements/max(c.In, c.Out) {
		return nil
	}
	pc.tabulate()

	inPixels, outPixels, taps := w.Sizes()
	units := c.Groups * pc.bands
	// Fewer than four channels are bound by loading pixels, and take as long as four.
	tasks := tasksFor(units, c.Groups*outPixels*taps*c.In*max(c.Out, 4), p)
	return &Layer{
		Method: "planar", Tasks: tasks, Scratch: (c.In + c.Out) * pc.plane,
		inLen: c.Groups * c.In * inPixels, outLen: c.Groups * c.Out * outPixels,
		run: func(task int, image Images, scratch []float32) {
			first, end := share(units, task, tasks)
			for unit := first; unit < end; unit++ {
				// With one band, every group leaves the same margins untouched.
				if unit == first || pc.bands > 1 {
					c.set.fill(&scratch[0], c.In*pc.plane, 0)
				}
				pc.runBand(unit/pc.bands, unit%pc.bands*pc.height, &image, scratch)
			}
		},
	}
}

func (pc *planarConv) tabulate() {
	outStride, inStride := pc.WeightStrides()
	sumStride := pc.outer.Out * pc.inner.Out
	if pc.wraps {
		sumStride = pc.plane
		for y := range pc.height {
			pc.outputRows = append(pc.outputRows, row{c: int32(y * pc.inner.Out), start: int32(y * pc.pitch)})
		}
	}
	for o := range pc.Out {
		pc.rows = append(pc.rows, row{a: int32(o * outStride), c: int32(o * sumStride), start: int32(o * planarBlock)})
	}
	for y := range pc.outer.Kernel {
		for i := range pc.In {
			for x := range pc.inner.Kernel {
				tap := pc.forwardTap(y*pc.inner.Kernel + x)
				pixel := y*pc.outer.Dilation*pc.pitch + x*pc.inner.Dilation
				pc.steps = append(pc.steps, step{int32(i*inStride + tap), int32(i*pc.plane + pixel)})
			}
		}
	}
}

// runBand computes a group's output from row top on.
func (pc *planarConv) runBand(group, top int, image *Images, scratch []float32) {
	height := min(pc.height, pc.outer.Out-top)
	pc.copyBand(scratch, image.In[group*pc.In*pc.outer.In*pc.inner.In:], top, height)

	sums, outPlane := scratch[pc.In*pc.plane:], pc.outer.Out*pc.inner.Out
	out := group*pc.Out*outPlane + top*pc.inner.Out
	tile, pixels := len(pc.set.product)*pc.set.lanes, height*pc.pitch
	o := operands{a: &image.Filter.weights[group*pc.Out*len(pc.steps)], start: &image.Filter.bias[group*pc.Out*planarBlock]}
	for block := 0; block < pixels; block += planarBlock {
		end := min(block+planarBlock, pixels)
		steps := pc.stepsFor(top+block/pc.pitch, top+(end-1)/pc.pitch)
		for n := block; n < end; n += tile {
			o.b, o.c = &scratch[n], &sums[n]
			if !pc.wraps {
				o.c = &image.Out[out+n]
				o.finishWith(pc.clamp, image.Residual, out+n)
			}
			pc.set.runTiles(pc.set.product, &o, pc.rows, steps, min(tile, end-n))
		}
	}
	if !pc.wraps {
		return
	}
	for channel := range pc.Out {
		for x := 0; x < pc.inner.Out; x += tile {
			at := out + channel*outPlane + x
			o.c, o.start = &image.Out[at], &sums[channel*pc.plane+x]
			o.finishWith(pc.clamp, image.Residual, at)
			pc.set.runTiles(pc.set.product, &o, pc.outputRows[:height], nil, min(tile, pc.inner.Out-x))
		}
	}
}

// stepsFor leaves out the outer taps that fall on padding for all output rows from top to bottom.
func (pc *planarConv) stepsFor(top, bottom int) []step {
	a, perTap := pc.outer, pc.In*pc.inner.Kernel
	if top >= a.PadBefore && bottom < a.Out-a.PadAfter {
		return pc.steps
	}
	end := min(ceilDiv(max(a.In+a.PadBefore-top, 0), a.Dilation), a.Kernel)
	first := min(ceilDiv(max(a.PadBefore-bottom, 0), a.Dilation), end)
	return pc.steps[first*perTap : end*perTap]
}

// copyBand copies the part of each of a group's planes that output rows from top on read.
func (pc *planarConv) copyBand(dst, planes []float32, top, height int) {
	outer, inner := pc.outer, pc.inner
	origin := top - outer.PadBefore
	y, x := max(origin, 0), max(-inner.PadBefore, 0)
	rows := min(origin+height+outer.Span()-1, outer.In) - y
	columns := inner.In - x + min(inner.PadAfter, 0)
	if rows <= 0 || columns <= 0 {
		return
	}
	to, from, plane := (y-origin)*pc.pitch+x+inner.PadBefore, y*inner.In+x, outer.In*inner.In
	if columns == pc.pitch {
		pc.set.copyRows(&dst[to], &planes[from], pc.plane, plane, pc.In, rows*columns)
		return
	}
	for i := range pc.In {
		pc.set.copyRows(&dst[i*pc.plane+to], &planes[i*plane+from], pc.pitch, inner.In, rows, columns)
	}
}
