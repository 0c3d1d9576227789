package kernel

// An Axis is how a window slides along one spatial axis. Output o reads input
// o*Stride - PadBefore + t*Dilation at tap t. If Transposed, input and output
// swap places in that rule.
type Axis struct {
	In, Out                  int
	Kernel, Stride, Dilation int
	PadBefore, PadAfter      int
	Transposed               bool
}

// Span is the distance that the kernel covers.
func (a Axis) Span() int { return (a.Kernel-1)*a.Dilation + 1 }

// forward restates a stride-1 axis as a forward convolution, which reverses the taps of a transposed one.
func (a Axis) forward() Axis {
	if a.Transposed {
		a.PadBefore, a.Transposed = a.Span()-1-a.PadBefore, false
	}
	a.PadAfter = a.Out + a.Span() - 1 - a.In - a.PadBefore
	return a
}

// A Reach is the taps of one output that fall on the input, padding aside.
type Reach struct {
	Tap, Input int // the first
	Count      int
	Padded     int // the count if padding were input; not set for a transposed axis
}

// Steps returns how far the tap and the input move between the taps of a Reach.
func (a Axis) Steps() (tap, input int) {
	if !a.Transposed {
		return 1, a.Dilation
	}
	divisor := a.Stride
	for rest := a.Dilation; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	return a.Stride / divisor, -a.Dilation / divisor
}

// Reach returns the taps of output o.
func (a Axis) Reach(o int) Reach {
	if a.Transposed {
		return a.transposedReach(o)
	}
	origin := o*a.Stride - a.PadBefore
	if origin >= 0 && origin+a.Span() <= a.In {
		return Reach{0, origin, a.Kernel, a.Kernel}
	}
	tapsBelow := func(limit int) int { return min(ceilDiv(max(limit-origin, 0), a.Dilation), a.Kernel) }
	first, end, padded := tapsBelow(0), tapsBelow(a.In), tapsBelow(a.In+a.PadAfter)
	if first == end {
		return Reach{Padded: padded}
	}
	return Reach{first, origin + first*a.Dilation, end - first, padded}
}

func (a Axis) transposedReach(o int) Reach {
	// The first tap belongs to the last input that reaches o.
	o += a.PadBefore
	tapStep, inputStep := a.Steps()
	for input := min(o/a.Stride, a.In-1); input >= 0 && o-input*a.Stride < a.Span(); input-- {
		if distance := o - input*a.Stride; distance%a.Dilation == 0 {
			tap := distance / a.Dilation
			return Reach{Tap: tap, Input: input, Count: 1 + min((a.Kernel-1-tap)/tapStep, input/-inputStep)}
		}
	}
	return Reach{}
}

// A Window is the spatial axes of a convolution or pooling, outermost first.
type Window []Axis

// Sizes returns the numbers of input pixels, output pixels and taps.
func (w Window) Sizes() (in, out, taps int) {
	in, out, taps = 1, 1, 1
	for _, a := range w {
		in, out, taps = in*a.In, out*a.Out, taps*a.Kernel
	}
	return in, out, taps
}

// Products is the number of times that the window applies a tap.
func (w Window) Products() int {
	in, out, taps := w.Sizes()
	if w[0].Transposed {
		return in * taps
	}
	return out * taps
}

// Reaches fills in the Reach along each axis of an output pixel.
func (w Window) Reaches(reaches []Reach, pixel int) {
	for i := len(w) - 1; i >= 0; i-- {
		reaches[i] = w[i].Reach(pixel % w[i].Out)
		pixel /= w[i].Out
	}
}

// EachTap visits the taps within the given reaches in order, with their input pixels.
func (w Window) EachTap(reaches []Reach, visit func(tap, input int)) {
	w.eachTap(reaches, 0, 0, visit)
}

func (w Window) eachTap(reaches []Reach, tap, input int, visit func(tap, input int)) {
	if len(w) == 0 {
		visit(tap, input)
		return
	}
	a, r := w[0], reaches[0]
	tapStep, inputStep := a.Steps()
	for i := range r.Count {
		w[1:].eachTap(reaches[1:], tap*a.Kernel+r.Tap+i*tapStep, input*a.In+r.Input+i*inputStep, visit)
	}
}

// Divisor is the number of pixels that an average over the reaches divides by.
func Divisor(reaches []Reach, countPadding bool) int {
	n := 1
	for _, r := range reaches {
		if countPadding {
			n *= r.Padded
		} else {
			n *= r.Count
		}
	}
	return n
}

// simplified drops axes that do nothing, and joins all of a pointwise window's into one.
func (w Window) simplified() Window {
	var kept Window
	pointwise := true
	for _, a := range w {
		plain := a.Kernel == 1 && a.Stride == 1 && a.PadBefore == 0 && a.In == a.Out
		pointwise = pointwise && plain
		if !plain || a.In > 1 {
			kept = append(kept, a)
		}
	}
	if pointwise {
		pixels, _, _ := w.Sizes()
		return Window{{In: pixels, Out: pixels, Kernel: 1, Stride: 1, Dilation: 1}}
	}
	return kept
}
