package kernel

import "unsafe"

// A depthwise tile loads a vector for every product. A strip of neighbouring pixels loads each
// input once for a whole row of the window, and adds the same terms in the same order.
const (
	stripPixels = 8 // as in the generator
	// minStripPixels is where one more strip, overlapping the last, is faster than a tile.
	minStripPixels = 4
)

type stripRoutine = func(c, a, b, start, residual *float32, rows, steps *int32, count, depth, n, stride, finish int, low, high float32)

// A stripPass is a pass whose rows each start a strip.
type stripPass struct {
	pass
	routine stripRoutine
}

// cutStrips moves out of the passes the pixels that strips can take.
func (sc *schedule) cutStrips(passes []pass) (rest []pass, strips []stripPass) {
	if !sc.takesStrips {
		return passes, nil
	}
	inner := sc.window[len(sc.window)-1]
	for _, p := range passes {
		var routine stripRoutine
		switch {
		case inner.Transposed || inner.Dilation != 1:
		case p.innerTaps == 3:
			routine = sc.set.strip3
		case p.innerTaps == 5:
			routine = sc.set.strip5
		}
		if routine != nil {
			strip := stripPass{p, routine}
			if strip.rows, p.rows = sc.stripStarts(p.rows); strip.rows != nil {
				strips = append(strips, strip)
			}
		}
		if p.rows != nil {
			rest = append(rest, p)
		}
	}
	return rest, strips
}

// stripStarts returns the rows at which strips start, and those that no strip covers.
func (sc *schedule) stripStarts(rows []row) (starts, rest []row) {
	for len(rows) > 0 {
		n, covered := sc.neighbours(rows), 0
		for ; n >= stripPixels && n-covered >= minStripPixels; covered = min(covered+stripPixels, n) {
			starts = append(starts, rows[min(covered, n-stripPixels)])
		}
		rest, rows = append(rest, rows[covered:n]...), rows[n:]
	}
	return starts, rest
}

// run computes a band's strips in the channels from first to end, of so many.
func (p *stripPass) run(image *Images, b *band, first, end, channels int, clamp Clamp) {
	var o operands
	o.finishWith(clamp, image.Residual, b.out+first)
	p.routine(&image.Out[b.out+first], &image.In[b.in+first], &image.Filter.weights[first], &image.Filter.bias[first], o.residual,
		&p.rows[0].a, (*int32)(unsafe.Pointer(unsafe.SliceData(p.steps))), len(p.rows), len(p.steps)/p.innerTaps,
		end-first, channels, o.finish, clamp.Low, clamp.High)
}
