package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/strided"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("BatchNormalization", buildBatchNorm)
	register("InstanceNormalization", buildInstanceNorm)
	register("GroupNormalization", buildGroupNorm)
	register("LayerNormalization", buildLayerNorm)
	register("RMSNormalization", buildRMSNorm)
	register("MeanVarianceNormalization", buildMeanVarianceNorm)
	register("LpNormalization", buildLpNorm)
	register("LRN", buildLRN)
}

// normalizing declares count float inputs, an output like the first, and the attribute epsilon.
func normalizing(n *Node, count int) (epsilon float64) {
	for i := range count {
		n.Input(i, Floats)
	}
	n.Outputs(n.Input(0, Floats))
	return float64(n.Float("epsilon", 1e-5))
}

// stashType reads the type of the statistics. They are computed in the input's type, so asking
// for more precision than that is refused.
func stashType(n *Node) tensor.Type {
	t := n.typeAttribute("stash_type", tensor.Float32)
	if t != tensor.Float32 && t != n.Input(0, Floats) {
		n.Unsupported("stash_type %v", t)
	}
	return t
}

// perChannel returns input i, one value for each position on axis 1 of x, ready to broadcast over x.
func (p *Plan) perChannel(i int, x *Operand) *Operand {
	p.Require(p.In[i].Len() == x.Shape[1], "input %d has shape %v, for %d channels", i, p.Shape(i), x.Shape[1])
	return p.cast(p.Reshape(p.In[i], with(ones(len(x.Shape)-1), 0, x.Shape[1])...), x.Type)
}

// rootMeanSquare returns √(mean x² + epsilon) over the given axes.
func (p *Plan) rootMeanSquare(x *Operand, axes []int, epsilon float64) *Operand {
	return p.do("Sqrt", p.byConstant("Add", p.reduce("ReduceMean", p.do("Mul", x, x), axes...), epsilon))
}

// normalize divides x, centred if asked, by its root mean square over the axes from the given one on.
// It then applies scale and shift; both may be nil, or shift alone.
func (p *Plan) normalize(x *Operand, from int, centred bool, epsilon float64, scale, shift *Operand) *Operand {
	row := x.Shape[from:]
	if x.Type == tensor.Float32 {
		var fusedScale, fusedShift *Operand
		if shift != nil && slices.Equal(scale.Shape, row) && slices.Equal(shift.Shape, row) {
			fusedScale, fusedShift, scale, shift = scale, shift, nil, nil
		}
		x = p.byRows(tensor.Count(row), func(c *Call, y, x, scratch []float32, n int) {
			kernel.Normalization{Centred: centred, Epsilon: float32(epsilon), Scale: In[float32](c, 1), Shift: In[float32](c, 2)}.Apply(y, x, scratch, n)
		}, x, fusedScale, fusedShift)
	} else {
		axes := sequence(from, len(x.Shape))
		if centred {
			x = p.centre(x, axes)
		}
		x = p.do("Div", x, p.rootMeanSquare(x, axes, epsilon))
	}
	return p.affine(x, scale, shift)
}

func (p *Plan) centre(x *Operand, axes []int) *Operand {
	return p.do("Sub", x, p.reduce("ReduceMean", x, axes...))
}

// affine returns x·scale + shift. Either may be nil.
func (p *Plan) affine(x, scale, shift *Operand) *Operand {
	if x.Type == tensor.Float32 && scale != nil && shift != nil {
		return p.zipThree(kernel.Affine, x, scale, shift)
	}
	if scale != nil {
		x = p.do("Mul", x, scale)
	}
	if shift != nil {
		x = p.do("Add", x, shift)
	}
	return x
}

func buildBatchNorm(n *Node) Planner {
	epsilon := normalizing(n, 5)
	n.Ignore("momentum")
	if n.Bool("training_mode", false) {
		n.Unsupported("training_mode")
	}
	spatial := n.Bool("spatial", true)
	return func(p *Plan) Kernel {
		x := p.In[0]
		if shape := p.ranked(0, 1, maxRank); len(shape) == 1 || !spatial {
			x = p.Reshape(x, shape[0], tensor.Count(shape[1:]))
		}
		scale := p.do("Div", p.perChannel(1, x), p.do("Sqrt", p.byConstant("Add", p.perChannel(4, x), epsilon)))
		shift := p.do("Sub", p.perChannel(2, x), p.do("Mul", p.perChannel(3, x), scale))
		return p.Return(p.Reshape(p.affine(x, scale, shift), p.Shape(0)...))
	}
}

func buildInstanceNorm(n *Node) Planner {
	epsilon := normalizing(n, 3)
	return func(p *Plan) Kernel {
		p.ranked(0, 2, maxRank)
		x := p.In[0]
		return p.Return(p.normalize(x, 2, true, epsilon, p.perChannel(1, x), p.perChannel(2, x)))
	}
}

func buildGroupNorm(n *Node) Planner {
	epsilon, groups := normalizing(n, 3), n.positive("num_groups")
	stashType(n)
	scalesGroups := n.Opset < 21 // Later opsets scale each channel.
	return func(p *Plan) Kernel {
		shape := p.ranked(0, 2, maxRank)
		p.Require(shape[1]%groups == 0, "%d channels do not make %d groups", shape[1], groups)
		y := p.normalize(p.Reshape(p.In[0], shape[0], groups, tensor.Count(shape[1:])/groups), 2, true, epsilon, nil, nil)
		if !scalesGroups {
			y = p.Reshape(y, shape...)
		}
		return p.Return(p.Reshape(p.affine(y, p.perChannel(1, y), p.perChannel(2, y)), shape...))
	}
}

func buildLayerNorm(n *Node) Planner {
	epsilon, axis, stash := normalizing(n, 2), n.Int("axis", -1), stashType(n)
	t := n.alike(2, Floats)
	n.Optional(2, Only(t))
	n.Outputs(t, stash, stash)
	wantsStatistics := n.Wants(1) || n.Wants(2)
	return func(p *Plan) Kernel {
		x, shift := p.In[0], (*Operand)(nil)
		if p.Has(2) {
			shift = p.fitting(p.In[2], x.Shape)
		}
		from := p.Axis(axis, len(x.Shape))
		y := p.normalize(x, from, true, epsilon, p.fitting(p.In[1], x.Shape), shift)
		if !wantsStatistics {
			return p.Return(y)
		}
		axes := sequence(from, len(x.Shape))
		inverseDeviation := p.do("Reciprocal", p.rootMeanSquare(p.centre(x, axes), axes, epsilon))
		return p.Return(y, p.cast(p.reduce("ReduceMean", x, axes...), stash), p.cast(inverseDeviation, stash))
	}
}

func buildRMSNorm(n *Node) Planner {
	epsilon, axis := normalizing(n, 2), n.Int("axis", -1)
	n.alike(2, Floats)
	stashType(n)
	return func(p *Plan) Kernel {
		x := p.In[0]
		return p.Return(p.normalize(x, p.Axis(axis, len(x.Shape)), false, epsilon, p.fitting(p.In[1], x.Shape), nil))
	}
}

func buildMeanVarianceNorm(n *Node) Planner {
	n.Outputs(n.Input(0, Floats))
	given := Attr(n, "axes", []int{0, 2, 3})
	return func(p *Plan) Kernel {
		axes := p.axes(given, len(p.Shape(0)))
		centred := p.centre(p.In[0], axes)
		return p.Return(p.do("Div", centred, p.byConstant("Add", p.rootMeanSquare(centred, axes, 0), 1e-9)))
	}
}

func buildLpNorm(n *Node) Planner {
	t := n.Input(0, Floats)
	n.Outputs(t)
	axis, order := n.Int("axis", -1), n.Int("p", 2)
	n.Require(order == 1 || order == 2, "p is %d, want 1 or 2", order)
	return func(p *Plan) Kernel {
		norm := p.reduce([]string{1: "ReduceL1", 2: "ReduceL2"}[order], p.In[0], axis)
		norm = p.do("Where", p.byConstant("Equal", norm, 0), p.number(t, 1), norm) // Zeros stay zeros.
		return p.Return(p.do("Div", p.In[0], norm))
	}
}

func buildLRN(n *Node) Planner {
	t := n.Input(0, Floats)
	n.Outputs(t)
	size, alpha := n.positive("size"), float64(n.Float("alpha", 1e-4))
	beta, bias := float64(n.Float("beta", 0.75)), float64(n.Float("bias", 1))
	return func(p *Plan) Kernel {
		x, shape := p.In[0], p.ranked(0, 2, maxRank)
		squares := p.do("Pad", p.do("Mul", x, x), list((size-1)/2, size/2), nil, list(1))
		strides := strided.Dense(squares.Shape)
		windows := p.restride(squares, 0, slices.Insert(slices.Clone(shape), 1, size), slices.Insert(strides, 1, strides[1]))
		sums := p.Reshape(p.reduce("ReduceSum", windows, 1), shape...)
		base := p.affine(sums, p.number(t, alpha/float64(size)), p.number(t, bias))
		return p.Return(p.do("Div", x, p.byConstant("Pow", base, beta)))
	}
}
