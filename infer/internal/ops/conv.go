package ops

import (
	"slices"
	"sync"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Conv", func(n *Node) Planner { return buildConv(n, false) })
	register("ConvTranspose", func(n *Node) Planner { return buildConv(n, true) })
}

// PrefersChannelsLast reports whether a convolution or pooling node is fastest when it writes channels-last.
func PrefersChannelsLast(node *graph.Node) bool {
	if node.Op != "Conv" && node.Op != "ConvTranspose" {
		return true
	}
	weights := node.Input(1)
	if weights == nil || weights.Const == nil {
		return true
	}
	list := func(name string) []int { return graph.Attr[[]int](node, name, nil) }
	c := convolution{groups: graph.Attr(node, "group", 1), sliding: sliding{
		strides: list("strides"), dilations: list("dilations"), pads: list("pads"),
		outputPadding: list("output_padding"), outputShape: list("output_shape"),
		transposed: node.Op == "ConvTranspose",
	}}
	return len(weights.Const.Shape) < 3 || c.groups < 1 || c.shape(weights.Const.Shape).ChannelsLast()
}

// A convolution is a Conv or ConvTranspose node with what the passes fused into
// it: a residual as input 3, then a clamp, then a 2×2 max pool.
type convolution struct {
	sliding
	groups                int
	inputLast, outputLast bool
	clamp                 kernel.Clamp
	pool                  bool

	constant *constantFilter // nil unless the weights and bias are float32 constants
}

// A constantFilter keeps weights packed for each method that has been used:
// the usual one from load on, and another once an image's size calls for it.
type constantFilter struct {
	conv          kernel.Conv
	weights, bias []float32

	mu     sync.Mutex
	packed map[kernel.Method]kernel.Filter
}

func (f *constantFilter) packedFor(conv kernel.Conv) kernel.Filter {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, done := f.packed[conv.Method]; !done {
		memory := kernel.Aligned(conv.PackedLen())
		conv.Pack(memory, f.weights, f.bias)
		f.packed[conv.Method] = conv.Filter(memory)
	}
	return f.packed[conv.Method]
}

func buildConv(n *Node, transposed bool) Planner {
	t := n.alike(2, Floats)
	hasBias := n.Optional(2, Only(t))
	n.Optional(3, Only(t))
	n.Outputs(t)
	c := &convolution{sliding: n.sliding(), groups: n.Int("group", 1), clamp: n.clamp(), pool: n.Bool(AttrMaxPool, false)}
	n.Require(c.groups > 0 && c.groups <= kernel.MaxElements, "group is %d, want a positive number", c.groups)
	c.inputLast, c.outputLast = n.layouts()
	if transposed {
		c.transposed, c.outputPadding, c.outputShape = true, n.sizes("output_padding", 0), n.sizes("output_shape", 1)
	}

	weights, constantWeights := n.Const(1)
	bias, constantBias := n.Const(2)
	if t == tensor.Float32 && constantWeights && constantBias == hasBias && weights.Len() > 0 {
		n.Prepare(func() {
			c.constant = &constantFilter{
				conv:    kernel.NewConv(c.checkedShape(n.checks, weights.Shape, bias.Shape, hasBias)),
				weights: elements[float32](weights), bias: elements[float32](bias), packed: map[kernel.Method]kernel.Filter{},
			}
			c.constant.packedFor(c.constant.conv)
		})
	}
	return c.plan
}

func (c *convolution) shape(weights []int) kernel.ConvShape {
	s := kernel.ConvShape{
		Groups: c.groups, In: weights[1], Out: weights[0] / c.groups,
		Kernel: weights[2:], Stride: c.strides, Dilation: c.dilations, Transposed: c.transposed,
		Padded: slices.ContainsFunc(slices.Concat(c.pads, c.outputPadding, c.outputShape), func(n int) bool { return n != 0 }),
	}
	if c.transposed {
		s.In, s.Out = s.Out, s.In
	}
	return s
}

func (c *convolution) checkedShape(check checks, weights, bias []int, hasBias bool) kernel.ConvShape {
	check.Require(len(weights) >= 3, "the weights have rank %d, want at least 3", len(weights))
	check.Require(weights[0]%c.groups == 0, "weights of shape %v do not divide into %d groups", weights, c.groups)
	s := c.shape(weights)
	check.Require(!hasBias || len(bias) == 1 && bias[0] == s.Groups*s.Out, "the bias has shape %v, want [%d]", bias, s.Groups*s.Out)
	return s
}

func (c *convolution) plan(p *Plan) Kernel {
	var bias *Operand
	var biasShape []int
	if p.Has(2) {
		bias, biasShape = p.In[2], p.Shape(2)
	}
	x, shape := p.images(0, c.inputLast), c.checkedShape(p.checks, p.Shape(1), biasShape, p.Has(2))
	batch, channels, pixels := x.dims()
	p.Require(channels == shape.Groups*shape.In, "the input has %d channels, but the weights take %d", channels, shape.Groups*shape.In)
	w := c.window(p, pixels, shape.Kernel)
	call := layerCall{x: x, channels: shape.Groups * shape.Out, pixels: outputPixels(w)}
	full := imageShape(batch, call.channels, call.pixels, c.outputLast)
	p.reserveOutput(full)
	if p.Has(3) && !slices.Equal(p.Shape(3), full) {
		return c.planBroadcastResidual(p)
	}
	if p.Has(3) {
		call.residual = images{p.In[3], c.outputLast}
	}

	conv := kernel.NewConv(shape).For(w)
	if c.constant != nil {
		conv = c.constant.conv.For(w)
	}
	if x.Type == tensor.Float32 && batch > 0 {
		fusePool := c.pool && min(w[0].Out, w[1].Out) >= 2
		call.layer = conv.Plan(kernel.Problem{Window: w, InputLast: x.last, Clamp: c.clamp, Pool: fusePool, Batch: batch, Threads: p.Threads()})
	}
	var y images
	if call.layer != nil {
		y = c.runLayer(p, conv, w, call, bias)
	} else {
		y = c.runPlain(p, shape, w, call, bias)
	}
	if c.pool && (call.layer == nil || !call.layer.Pooled) {
		y = pooling{sliding: sliding{kernel: []int{2, 2}, strides: []int{2, 2}, overhangs: true}}.maximum(p, y)
	}
	return p.Return(p.inLayout(y, c.outputLast))
}

// planBroadcastResidual undoes a fusion that the passes, which see no shapes, were wrong to hope for.
func (c *convolution) planBroadcastResidual(p *Plan) Kernel {
	bare := *c
	bare.clamp = kernel.NoClamp
	y := p.applyPlanner(bare.plan, p.In[:3]...)
	return p.Return(p.clamped(p.do("Add", y, p.In[3]), c.clamp))
}

func (c *convolution) runLayer(p *Plan, conv kernel.Conv, w kernel.Window, call layerCall, bias *Operand) images {
	call.flops = 2 * int64(call.x.Shape[0]) * int64(w.Products()) * int64(conv.Groups*conv.In*conv.Out)
	if call.layer.Pooled {
		call.pixels = []int{w[0].Out / 2, w[1].Out / 2}
	}
	if c.constant != nil {
		filter := c.constant.packedFor(conv)
		call.filter = func(*Call) kernel.Filter { return filter }
	} else {
		call.packed = p.step([]int{conv.PackedLen()}, func(p *Plan) Kernel {
			p.Method = "pack"
			return func(c *Call) { conv.Pack(Out[float32](c, 0), In[float32](c, 0), optional[float32](c, 1)) }
		}, p.In[1], bias)
		call.filter = func(c *Call) kernel.Filter { return conv.Filter(In[float32](c, 2)) }
	}
	return call.run(p)
}

// runPlain is for float64, empty tensors and windows that the kernels decline.
func (c *convolution) runPlain(p *Plan, shape kernel.ConvShape, w kernel.Window, call layerCall, bias *Operand) images {
	loop := byFloat(call.x.Type, plainConv[float32], plainConv[float64])
	y := p.step(imageShape(call.x.Shape[0], call.channels, call.pixels, false),
		func(p *Plan) Kernel { return loop(p, shape, w) }, p.inLayout(call.x, false), p.In[1], bias)
	if call.residual.Operand != nil {
		y = p.do("Add", y, p.inLayout(call.residual, false))
	}
	return images{p.clamped(y, c.clamp), false}
}

func plainConv[T float32 | float64](p *Plan, s kernel.ConvShape, w kernel.Window) Kernel {
	inPixels, outPixels, taps := w.Sizes()
	outStride, inStride := s.WeightStrides()
	return eachWindow(p, w, s.In*taps, func(c *Call, plane, pixel int, reaches []kernel.Reach) {
		channel, group := plane%(s.Groups*s.Out), plane/s.Out
		x := In[T](c, 0)[group*s.In*inPixels:]
		var sum T
		if bias := optional[T](c, 2); bias != nil {
			sum = bias[channel]
		}
		weights, first := In[T](c, 1), channel/s.Out*s.Out*s.In*taps+channel%s.Out*outStride
		for i := range s.In {
			w.EachTap(reaches, func(tap, input int) {
				sum += T(x[i*inPixels+input] * weights[first+i*inStride+tap]) //nolint:unconvert // it stops the compiler from fusing
			})
		}
		Out[T](c, 0)[plane*outPixels+pixel] = sum
	})
}

// eachWindow returns a Kernel that visits every pixel of every plane of a
// channels-first output, at about the given cost each.
func eachWindow(p *Plan, w kernel.Window, cost int, visit func(c *Call, plane, pixel int, reaches []kernel.Reach)) Kernel {
	p.Method = "plain"
	_, pixels, _ := w.Sizes()
	scratch := WorkerScratch[kernel.Reach](p, len(w))
	return spread(p.Out[0].Len(), cost, func(c *Call, from, to, worker int) {
		reaches := scratch.Worker(c, worker)
		for i := from; i < to; i++ {
			w.Reaches(reaches, i%pixels)
			visit(c, i/pixels, i%pixels, reaches)
		}
	})
}
