package kernel

import "slices"

// A schedule turns a window into a slider's tables. It has two ways, which add
// each output's terms in the same order and so give the same bits: by class,
// with a pass for each set of pixels that have the same taps; and by tap, with a
// pass for each tap, for images so small that nearly every pixel is a class.
type schedule struct {
	*slider
	window  Window
	reaches [][]Reach // [axis][output]
	class   [][]int   // [axis][output], numbering the distinct reaches of the axis
	classes []int     // [axis]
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
		reaches, class := make([]Reach, a.Out), make([]int, a.Out)
		known, previous, taps := map[Reach]int{}, Reach{}, 0
		for o := range reaches {
			reaches[o] = a.Reach(o)
			key := reaches[o]
			key.Input = 0
			if o > 0 && key == previous {
				class[o] = class[o-1]
				continue
			}
			if _, seen := known[key]; !seen {
				known[key] = len(known)
				taps += key.Count
			}
			class[o], previous = known[key], key
		}
		sc.reaches, sc.class, sc.classes = append(sc.reaches, reaches), append(sc.class, class), append(sc.classes, len(known))
		steps, allowed = steps*float64(taps), allowed*float64(min(a.Kernel, a.In))
	}
	if steps-spareSteps > allowed {
		return nil
	}
	return sc
}

// bands cuts the outermost axis into about count bands. Those that differ only
// in where they start share their tables.
func (sc *schedule) bands(count int) []band {
	outer := sc.window[0]
	inInner, outInner, _ := sc.window[1:].Sizes()
	height := ceilDiv(outer.Out, count)
	if outer.Transposed {
		height = roundUp(height, outer.Stride)
	}
	var bands []band
	var previous []Reach
	for first := 0; first < outer.Out; first += height {
		reaches := sc.reaches[0][first:min(first+height, outer.Out)]
		origin := reaches[0].Input
		shifted := func(r, earlier Reach) bool {
			earlier.Input += origin - previous[0].Input
			return r == earlier
		}
		b := band{in: origin * inInner * sc.pixelStride, out: first * outInner * sc.outChannels}
		if slices.EqualFunc(reaches, previous, shifted) {
			b.passes = bands[len(bands)-1].passes
		} else {
			b.passes = sc.passes(first, len(reaches)*outInner, origin*inInner)
		}
		bands, previous = append(bands, b), reaches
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
			passes = append(passes, pass{steps: sc.classSteps(class, input, reaches)})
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

// joinNeighbours fills the vectors of a pooling that has few channels. Where n
// pixels lie end to end in both the input and the output, one row takes them all.
func (sc *schedule) joinNeighbours(passes []pass, n int) []pass {
	var joined []pass
	channels := int32(sc.outChannels)
	for _, p := range passes {
		byLength := make([][]row, n)
		for rest := p.rows; len(rest) > 0; {
			run := 1
			for run < min(n, len(rest)) && rest[run] == (row{a: rest[run-1].a + channels, c: rest[run-1].c + channels}) {
				run++
			}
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
	inputStride := 1
	for i, a := range slices.Backward(sc.window) {
		o := pixel % a.Out
		reaches[i] = sc.reaches[i][o]
		class = class*sc.classes[i] + sc.class[i][o]
		input += reaches[i].Input * inputStride
		pixel, inputStride = pixel/a.Out, inputStride*a.In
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
