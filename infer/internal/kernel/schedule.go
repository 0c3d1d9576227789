package kernel

// A schedule turns a window into a slider's tables. It has two ways, which add
// each output's terms in the same order and so give the same bits: by class,
// with a pass for each set of pixels that have the same taps; and by tap, with a
// pass for each tap, for images so small that nearly every pixel is a class.
type schedule struct {
	*slider
	window  Window
	classes []map[Reach]int // for each axis, numbers its distinct reaches, Input aside
	steps   map[int][]step

	channelStride, pixelStride int
}

// spareSteps is how much larger than the weights the tables of steps may be.
// Only a long window that mostly overhangs the image needs more.
const spareSteps = 4 << 20

// newSchedule returns nil if the tables would be too large.
func newSchedule(s *slider, w Window) *schedule {
	sc := &schedule{slider: s, window: w, steps: map[int][]step{}}
	sc.channelStride, sc.pixelStride = s.inputStrides(w)
	steps, allowed := float64(s.depth), float64(16*s.depth)
	for _, a := range w {
		allowed *= float64(min(a.Kernel, a.In))
	}
	for _, a := range w {
		classes, taps := map[Reach]int{}, 0
		for o := 0; o < a.Out; o = max(o, a.interiorEnd(o)-1) + 1 {
			key := a.Reach(o)
			key.Input = 0
			if _, seen := classes[key]; !seen {
				classes[key] = len(classes)
				taps += max(key.Count, 1)
			}
			if steps*float64(taps)-spareSteps > allowed {
				return nil
			}
		}
		sc.classes, steps = append(sc.classes, classes), steps*float64(taps)
	}
	return sc
}

// interiorEnd is the end of the run of outputs from o on whose taps all fall on a forward axis.
func (a Axis) interiorEnd(o int) int {
	if a.Transposed || a.Reach(o).Count < a.Kernel {
		return o
	}
	return (a.PadBefore+a.In-a.Span())/a.Stride + 1
}

// repeats reports whether the n outputs from o on reach as the n before them do, but further along.
func (a Axis) repeats(o, n int) bool {
	if o < n || o+n > a.Out {
		return false
	}
	if a.interiorEnd(o-n) >= o+n {
		return true
	}
	shift := a.Reach(o).Input - a.Reach(o-n).Input
	for i := o; i < o+n; i++ {
		earlier := a.Reach(i - n)
		if earlier.Input += shift; earlier != a.Reach(i) {
			return false
		}
	}
	return true
}

// bands cuts the outermost axis into about count bands. Those that differ only
// in where they start share their tables. For pooling, all but the last have an even height.
func (sc *schedule) bands(count int, pooled bool) []band {
	outer := sc.window[0]
	inInner, outInner, _ := sc.window[1:].Sizes()
	height := ceilDiv(outer.Out, count)
	if outer.Transposed {
		height = roundUp(height, outer.Stride)
	}
	if pooled {
		height = roundUp(height, 2)
	}
	var bands []band
	for first := 0; first < outer.Out; first += height {
		origin := outer.Reach(first).Input * inInner
		b := band{in: origin * sc.pixelStride, out: first * outInner * sc.outChannels, height: min(height, outer.Out-first)}
		if outer.repeats(first, height) {
			b.passes, b.strips = bands[len(bands)-1].passes, bands[len(bands)-1].strips
		} else {
			b.passes, b.strips = sc.cutStrips(sc.passes(first, b.height*outInner, origin))
		}
		bands = append(bands, b)
	}
	return bands
}

// Going by tap moves the sums through memory once for each tap, which pays if
// classes would average less than a tile and a tap has enough steps.
const (
	minClassPixels = 5
	minTapDepth    = 16
	maxTapRows     = 1 << 14
)

// passes schedules the pixels from the start of outer row first on. Input offsets count from pixel origin.
func (sc *schedule) passes(first, pixels, origin int) []pass {
	_, outInner, _ := sc.window[1:].Sizes()
	reaches := make([]Reach, len(sc.window))
	var passes []pass
	passOf := map[int]int{}
	for pixel := range pixels {
		class, input := sc.locate(first*outInner+pixel, reaches)
		i, seen := passOf[class]
		if !seen {
			i, passOf[class] = len(passes), len(passes)
			passes = append(passes, pass{steps: sc.classSteps(class, input, reaches), innerTaps: reaches[len(reaches)-1].Count})
		}
		passes[i].rows = append(passes[i].rows, sc.row(pixel, input-origin, false))
	}
	if _, _, taps := sc.window.Sizes(); len(passes) > 1 && pixels < minClassPixels*len(passes) &&
		sc.depth >= minTapDepth && pixels*taps <= maxTapRows {
		return sc.passesByTap(first*outInner, pixels, origin)
	}
	if fit := sc.set.lanes / sc.outChannels; sc.weight != nil && fit > 1 {
		return sc.joinNeighbours(passes, fit)
	}
	return passes
}

// neighbours counts the first rows that lie end to end in both the input and the output.
func (sc *schedule) neighbours(rows []row) int {
	n, channels := 1, int32(sc.outChannels)
	for n < len(rows) && rows[n] == (row{a: rows[n-1].a + channels, c: rows[n-1].c + channels}) {
		n++
	}
	return n
}

// joinNeighbours fills the vectors of a pooling that has few channels. Where n
// pixels lie end to end in both the input and the output, one row takes them all.
func (sc *schedule) joinNeighbours(passes []pass, n int) []pass {
	var joined []pass
	for _, p := range passes {
		byLength := make([][]row, n)
		for rest := p.rows; len(rest) > 0; {
			run := sc.neighbours(rest[:min(n, len(rest))])
			byLength[run-1], rest = append(byLength[run-1], rest[0]), rest[run:]
		}
		for more, rows := range byLength {
			if rows != nil {
				joined = append(joined, pass{rows: rows, steps: p.steps, joined: more})
			}
		}
	}
	return joined
}

func (sc *schedule) passesByTap(first, pixels, origin int) []pass {
	_, _, taps := sc.window.Sizes()
	reaches := make([]Reach, len(sc.window))
	begin, end, byTap := pass{pauses: true}, pass{resumes: true}, make([][]row, taps)
	for pixel := range pixels {
		begin.rows = append(begin.rows, sc.row(pixel, 0, false))
		end.rows = append(end.rows, sc.row(pixel, 0, true))
		sc.locate(first+pixel, reaches)
		sc.window.EachTap(reaches, func(tap, input int) { byTap[tap] = append(byTap[tap], sc.row(pixel, input-origin, true)) })
	}
	passes := []pass{begin}
	for tap, rows := range byTap {
		if rows != nil {
			passes = append(passes, pass{rows: rows, steps: sc.appendTap(nil, 0, tap*sc.depth*sc.width), resumes: true, pauses: true})
		}
	}
	return append(passes, end)
}

// locate fills in an output pixel's reaches, and returns its class and first input pixel.
func (sc *schedule) locate(pixel int, reaches []Reach) (class, input int) {
	sc.window.Reaches(reaches, pixel)
	for i, r := range reaches {
		input, r.Input = input*sc.window[i].In+r.Input, 0
		class = class*len(sc.classes[i]) + sc.classes[i][r]
	}
	return class, input
}

func (sc *schedule) row(pixel, input int, resumes bool) row {
	r := row{a: int32(input * sc.pixelStride), c: int32(pixel * sc.outChannels)}
	if resumes {
		r.start = r.c
	}
	return r
}

// classSteps lists the terms of a pixel, relative to its first input.
func (sc *schedule) classSteps(class, firstInput int, reaches []Reach) []step {
	steps, seen := sc.steps[class]
	if seen {
		return steps
	}
	steps = make([]step, 0, Divisor(reaches, false)*sc.depth)
	weight := func(tap int) int { return tap * sc.depth * sc.width }
	if sc.weight != nil {
		shared := sc.weight(reaches)
		weight = func(int) int { return shared }
	}
	sc.window.EachTap(reaches, func(tap, input int) { steps = sc.appendTap(steps, input-firstInput, weight(tap)) })
	sc.steps[class] = steps
	return steps
}

func (sc *schedule) appendTap(steps []step, input, weight int) []step {
	for i := range sc.depth {
		steps = append(steps, step{int32(input*sc.pixelStride + i*sc.channelStride), int32(weight + i*sc.width)})
	}
	return steps
}
