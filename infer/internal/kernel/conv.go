package kernel

import (
	"slices"

	"github.com/moot/moot/internal/sizes"
)

// A ConvShape is what a convolution's weights and attributes say, before any input is seen.
type ConvShape struct {
	Groups, In, Out          int // In and Out are the channels of one group
	Kernel, Stride, Dilation []int
	Transposed               bool
	Padded                   bool // padding or a given output shape may crop or extend a transposed output
}

// A Method is an algorithm for convolution, with its own packing of the weights.
// It decides the order of every sum, so it is chosen from the layer and the size
// of its image alone: never from the instruction set, the batch or the threads.
type Method int

const (
	direct    Method = iota // vectors run across a group's output channels
	depthwise               // across groups
	planar                  // across pixels
	expanding               // across the channels and taps of a patch
	winograd
)

func allAre(values []int, want int) bool {
	return !slices.ContainsFunc(values, func(v int) bool { return v != want })
}

// usualMethod is the method for an image of ordinary size.
func (c ConvShape) usualMethod() Method {
	dense, single := allAre(c.Stride, 1), c.In == 1 && c.Out == 1
	switch {
	case single && (c.Groups >= 8 || !dense):
		return depthwise
	// Planes need two changes of layout, which a pointwise layer repays only if very narrow.
	case dense && len(c.Kernel) <= 2 && (c.Out <= 4 || c.Out <= 8 && c.taps() > 1):
		return planar
	case c.Transposed && !c.Padded && len(c.Kernel) <= 2 && slices.Equal(c.Kernel, c.Stride) && allAre(c.Dilation, 1) &&
		c.Out <= 8 && c.taps() <= 256 && c.Groups*c.In <= MaxMatMulSide:
		return expanding
	// A transposed layer of this kind usually starts a decoder, on a tiny image.
	case c.suitsWinograd() && !c.Transposed:
		return winograd
	}
	return direct
}

// ChannelsLast reports whether the convolution writes [pixel][channel].
func (c ConvShape) ChannelsLast() bool {
	return c.usualMethod() != planar && c.usualMethod() != expanding
}

func (c ConvShape) taps() int { return sizes.Product(c.Kernel) }

// forwardTap is the tap of the weights that belongs at a tap of Axis.forward.
func (c ConvShape) forwardTap(tap int) int {
	if c.Transposed {
		return c.taps() - 1 - tap
	}
	return tap
}

// WeightStrides are the distances between the output and between the input
// channels of a group, in ONNX's weights.
func (c ConvShape) WeightStrides() (out, in int) {
	if c.Transposed {
		return c.taps(), c.Out * c.taps()
	}
	return c.In * c.taps(), c.taps()
}

// A Conv packs weights and plans layers for one ConvShape and Method.
type Conv struct {
	ConvShape
	Method Method
	set    *set
}

// NewConv returns a Conv with the method that the layer will probably use.
func NewConv(shape ConvShape) Conv {
	c := Conv{shape, shape.usualMethod(), active}
	switch c.Method {
	case direct:
		c.set = active.forChannels(c.Out)
	case depthwise:
		c.set = active.forChannels(c.Groups)
	default:
	}
	return c
}

// For returns the Conv that suits a window.
func (c Conv) For(w Window) Conv {
	if (c.Method == direct || c.Method == winograd) && c.suitsWinograd() {
		c.Method = direct
		if winogradPays(w) {
			c.Method = winograd
		}
	}
	return c
}

// A Filter is a convolution's weights and bias, packed.
type Filter struct{ weights, bias []float32 }

// packedLens are the lengths of a Filter's parts, in whole cache lines.
func (c Conv) packedLens() (weights, bias int) {
	weights, bias = c.directLen(), c.Groups*c.Out
	switch c.Method {
	case depthwise:
		weights = c.depthwiseWidth() * c.taps()
	case planar:
		weights, bias = c.Groups*c.Out*c.In*c.taps(), bias*planarBlock
	case winograd:
		weights = weights / c.taps() * points
	case expanding:
		weights, bias = c.Groups*c.set.packedMatrixLen(c.In, c.taps()*c.Out), bias*c.taps()
	case direct:
	}
	return roundUp(weights, lineFloats), roundUp(bias, lineFloats)
}

// PackedLen is the memory that a Filter takes.
func (c Conv) PackedLen() int {
	weights, bias := c.packedLens()
	return weights + bias
}

// Filter views memory that Pack has written.
func (c Conv) Filter(packed []float32) Filter {
	weights, bias := c.packedLens()
	return Filter{packed[:weights], packed[weights:][:bias]}
}

// Pack packs weights in ONNX's layout, which must not be empty, and a bias, which
// may be nil. packed should start on a cache line.
func (c Conv) Pack(packed, weights, bias []float32) {
	clear(packed)
	f, weights := c.Filter(packed), weights[:c.Groups*c.Out*c.In*c.taps()]
	copy(f.bias, bias)
	switch c.Method {
	case direct:
		c.packDirect(f.weights, weights)
	case depthwise:
		c.packDepthwise(f.weights, weights)
	case planar:
		c.packPlanar(f, weights, bias)
	case expanding:
		c.packExpanding(f, weights, bias)
	case winograd:
		c.packWinograd(f.weights, weights)
	}
}

// Plan returns nil for a window so odd that the caller should use plain loops.
func (c Conv) Plan(p Problem) *Layer {
	if !p.Window.fits(c.Groups*c.In, c.Groups*c.Out) || c.In*c.taps() > MaxElements/max(c.Groups*c.Out, 4*lineFloats) {
		return nil
	}
	switch c.Method {
	case depthwise:
		return c.planDepthwise(p)
	case planar:
		return c.planPlanar(p)
	case expanding:
		return c.planExpanding(p)
	case winograd:
		return c.planWinograd(p)
	default:
		return c.planDirect(p)
	}
}

// directWidth is the width of the panels of packDirect.
func (c Conv) directWidth() int { return c.set.panelWidth(c.set.product, c.Out) }

func (c Conv) directLen() int { return c.Groups * roundUp(c.Out, c.directWidth()) * c.taps() * c.In }

// packDirect writes [group][panel][tap][input channel][width].
func (c Conv) packDirect(panel, weights []float32) {
	taps, width := c.taps(), c.directWidth()
	outStride, inStride := c.WeightStrides()
	for group := range slices.Chunk(weights, c.Out*c.In*taps) {
		for n := 0; n < c.Out; n += width {
			columns := min(width, c.Out-n)
			if inStride == 1 {
				c.set.transposeStrided(panel, group[n*outStride:], width, outStride, columns, c.In)
			} else {
				for i := range c.In {
					c.set.transposeStrided(panel[i*width:], group[n*outStride+i*inStride:], c.In*width, outStride, columns, taps)
				}
			}
			panel = panel[taps*c.In*width:]
		}
	}
}

func (c Conv) planDirect(p Problem) *Layer {
	width := c.directWidth()
	s := slider{
		set: c.set, family: c.set.product, method: "direct", inputLast: p.InputLast,
		inChannels: c.Groups * c.In, outChannels: c.Groups * c.Out, depth: c.In, width: width,
	}
	channelStride, _ := s.inputStrides(p.Window)
	for g := range c.Groups {
		for n := 0; n < c.Out; n += width {
			s.panels = append(s.panels, panel{
				a: g * c.In * channelStride, b: len(s.panels) * c.taps() * c.In * width, c: g*c.Out + n, width: min(width, c.Out-n),
			})
		}
	}
	return s.plan(p)
}

// depthwiseWidth is the channels in whole vectors.
func (c Conv) depthwiseWidth() int { return roundUp(c.Groups, c.set.lanes) }

// packDepthwise writes [tap][width].
func (c Conv) packDepthwise(packed, weights []float32) {
	c.set.transposeStrided(packed, weights, c.depthwiseWidth(), c.taps(), c.Groups, c.taps())
}

func (c Conv) planDepthwise(p Problem) *Layer {
	s := c.set.laneSlider(c.set.depthwise, "depthwise", c.Groups)
	s.width, s.takesStrips = c.depthwiseWidth(), true
	for i := range s.panels {
		s.panels[i].b = s.panels[i].c
	}
	return s.plan(p)
}
