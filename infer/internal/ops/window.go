package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/kernel"
)

// This file holds the attributes and the sliding window that convolution and pooling share.

// The attributes that passes add to convolutions, matrix products and pooling.
const (
	AttrInputLast  = graph.InternalPrefix + "input_last"  // the input is channels-last
	AttrOutputLast = graph.InternalPrefix + "output_last" // and the output, with any residual
	AttrMin        = graph.InternalPrefix + "min"         // the output is clamped
	AttrMax        = graph.InternalPrefix + "max"
	AttrMaxPool    = graph.InternalPrefix + "max_pool" // and then max-pooled 2×2
)

// sliding is the attributes of a window. Lists are nil if absent.
type sliding struct {
	autoPad                          string
	kernel, strides, dilations, pads []int
	ceil, overhangs                  bool // for pooling

	transposed                 bool
	outputPadding, outputShape []int
}

// sizes reads a list of sizes, bounded so that their products cannot overflow.
func (n *Node) sizes(name string, least int) []int {
	list := n.Ints(name)
	for _, v := range list {
		n.Require(v >= least && v <= 1<<24, "%s has %d, want %d to %d", name, v, least, 1<<24)
	}
	return list
}

func (n *Node) sliding() sliding {
	s := sliding{
		autoPad: n.Choice("auto_pad", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""),
		kernel:  n.sizes("kernel_shape", 1), strides: n.sizes("strides", 1),
		dilations: n.sizes("dilations", 1), pads: n.sizes("pads", 0),
	}
	if s.autoPad == "VALID" {
		s.pads = nil
	}
	return s
}

// perAxis returns a list attribute of n values, which default to fallback.
func (c checks) perAxis(name string, list []int, n, fallback int) []int {
	if len(list) == 0 {
		return slices.Repeat([]int{fallback}, n)
	}
	c.Require(len(list) == n, "%s has %d values, want %d", name, len(list), n)
	return list
}

// window lays a kernel of the given size over an image.
func (s sliding) window(p *Plan, image, size []int) kernel.Window {
	rank := len(image)
	p.Require(len(size) == rank, "the kernel has %d axes and the image %d", len(size), rank)
	p.Require(len(s.kernel) == 0 || slices.Equal(s.kernel, size), "kernel_shape is %v, but the weights have %v", s.kernel, size)
	p.count(size)
	strides, dilations := p.perAxis("strides", s.strides, rank, 1), p.perAxis("dilations", s.dilations, rank, 1)
	pads, extra := p.perAxis("pads", s.pads, 2*rank, 0), p.perAxis("output_padding", s.outputPadding, rank, 0)
	wanted := s.outputShape
	if len(wanted) == rank+2 {
		wanted = wanted[2:]
	}
	wanted = p.perAxis("output_shape", wanted, rank, 0)

	w := make(kernel.Window, rank)
	for i := range w {
		p.Require(size[i] > 0 && max(size[i], image[i]) <= kernel.MaxElements, "impossible kernel %v on an image of %v", size, image)
		w[i] = kernel.Axis{
			In: image[i], Kernel: size[i], Stride: strides[i], Dilation: dilations[i],
			PadBefore: pads[i], PadAfter: pads[rank+i], Transposed: s.transposed,
		}
		if s.transposed {
			s.spread(p, &w[i], extra[i], wanted[i])
		} else {
			s.slide(&w[i])
		}
		p.Require(w[i].Out > 0 || w[i].Out == 0 && image[i] == 0, "an image of %v is too small for a kernel of %v", image, size)
	}
	return w
}

func (s sliding) same() bool { return s.autoPad == "SAME_UPPER" || s.autoPad == "SAME_LOWER" }

// padEvenly shares out padding. An odd pixel goes after for SAME_UPPER, and otherwise before.
func (s sliding) padEvenly(a *kernel.Axis, total int) {
	total = max(total, 0)
	a.PadBefore, a.PadAfter = total-total/2, total/2
	if s.autoPad == "SAME_UPPER" {
		a.PadBefore, a.PadAfter = a.PadAfter, a.PadBefore
	}
}

// slide sets the output length of a forward axis.
func (s sliding) slide(a *kernel.Axis) {
	if s.same() {
		a.Out = (a.In + a.Stride - 1) / a.Stride
		s.padEvenly(a, (a.Out-1)*a.Stride+a.Span()-a.In)
		return
	}
	room := a.PadBefore + a.In + a.PadAfter - a.Span()
	if s.ceil {
		room += a.Stride - 1
	}
	a.Out = max(room+a.Stride, 0) / a.Stride
	// ONNX's shape inference rounds towards zero, so one pooling window may overhang a
	// small image. ONNX Runtime does the same, and Paddle's models count on it.
	if s.overhangs && !s.ceil && a.In > 0 && room > -a.Stride {
		a.Out = max(a.Out, 1)
	}
	// Rounding up must not add a window that starts past the image.
	if s.ceil && a.Out > 0 && (a.Out-1)*a.Stride >= a.PadBefore+a.In {
		a.Out--
	}
}

// spread sets the output length of a transposed axis, to wanted unless that is 0.
func (s sliding) spread(p *Plan, a *kernel.Axis, extra, wanted int) {
	full := (a.In-1)*a.Stride + a.Span() + extra
	switch {
	case wanted > 0:
		p.Require(wanted < full+max(a.Stride, a.Dilation), "output_shape has %d, but the input spreads only to %d", wanted, full)
		a.Out = wanted
		s.padEvenly(a, full-a.Out)
	case s.same():
		a.Out = a.In * a.Stride
		s.padEvenly(a, full-a.Out)
	default:
		a.Out = full - a.PadBefore - a.PadAfter
	}
}
