package ops

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Shape", buildShape)
	register("Size", buildSize)
	register("Reshape", buildReshape)
	register("Flatten", buildFlatten)
	register("Squeeze", buildSqueeze)
	register("Unsqueeze", buildUnsqueeze)
	register("Dropout", buildDropout)
}

// clampIndex counts a negative index from n, then clamps it to [low, high].
func clampIndex(index, n, low, high int) int {
	if index < 0 {
		index += n
	}
	return min(max(index, low), high)
}

func buildShape(n *Node) Planner {
	n.Input(0, Any)
	n.Outputs(tensor.Int64)
	start, end := n.Int("start", 0), n.Int("end", math.MaxInt)
	return func(p *Plan) Kernel {
		rank := len(p.Shape(0))
		from := clampIndex(start, rank, 0, rank)
		return p.Return(list(p.Shape(0)[from:clampIndex(end, rank, from, rank)]...))
	}
}

func buildSize(n *Node) Planner {
	n.Input(0, Any)
	n.Outputs(tensor.Int64)
	return func(p *Plan) Kernel { return p.Return(Known(tensor.Scalar(int64(p.In[0].Len())))) }
}

// reshaping declares an operator that gives its first input a new shape.
func reshaping(n *Node, shape func(p *Plan, old []int) []int) Planner {
	n.Outputs(n.Input(0, Any))
	return func(p *Plan) Kernel { return p.Return(p.Reshape(p.In[0], shape(p, p.Shape(0))...)) }
}

func buildReshape(n *Node) Planner {
	n.Input(1, Indices)
	allowZero := n.Bool("allowzero", false)
	return reshaping(n, func(p *Plan, old []int) []int {
		shape := p.Ints(1)
		for i, length := range shape {
			if length == 0 && !allowZero {
				p.Require(i < len(old), "shape %v copies an axis that %v lacks", shape, old)
				shape[i] = old[i]
			}
		}
		if free := slices.Index(shape, -1); free >= 0 {
			rest, ok := tensor.CheckedCount(with(shape, free))
			p.Require(ok && rest > 0 && p.In[0].Len()%rest == 0, "cannot reshape %v to %v", old, shape)
			shape[free] = p.In[0].Len() / rest
		}
		return shape
	})
}

func buildFlatten(n *Node) Planner {
	axis := n.Int("axis", 1)
	return reshaping(n, func(p *Plan, old []int) []int {
		at := axis
		if at != len(old) {
			at = p.Axis(at, len(old))
		}
		return []int{tensor.Count(old[:at]), tensor.Count(old[at:])}
	})
}

func buildSqueeze(n *Node) Planner {
	axes := n.listArgument("axes", 1, 13, false)
	return reshaping(n, func(p *Plan, old []int) []int {
		if len(axes(p)) == 0 {
			return slices.DeleteFunc(slices.Clone(old), func(length int) bool { return length == 1 })
		}
		dropped := p.axes(axes(p), len(old))
		for _, axis := range dropped {
			p.Require(old[axis] == 1, "cannot squeeze axis %d, of length %d", axis, old[axis])
		}
		return without(old, dropped)
	})
}

// without returns the lengths of the axes that are not listed.
func without(shape, axes []int) []int {
	return pick(shape, slices.DeleteFunc(sequence(0, len(shape)), func(axis int) bool { return slices.Contains(axes, axis) }))
}

func buildUnsqueeze(n *Node) Planner {
	axes := n.listArgument("axes", 1, 13, true)
	return reshaping(n, func(p *Plan, old []int) []int {
		added := axes(p)
		if len(added) == 0 {
			return old
		}
		p.Require(len(added) <= maxRank, "%d axes are over the limit of %d", len(added), maxRank)
		added = p.axes(added, len(old)+len(added))
		shape := ones(len(old) + len(added))
		for i, axis := range without(sequence(0, len(shape)), added) {
			shape[axis] = old[i]
		}
		return shape
	})
}

// buildDropout accepts inference mode only, in which nothing is dropped.
func buildDropout(n *Node) Planner {
	t, mask := n.Input(0, Floats), tensor.Bool
	if n.Opset < 10 {
		mask = t
	}
	n.Outputs(t, mask)
	n.Ignore("ratio", "seed")
	n.Optional(1, Floats)
	if n.Optional(2, Only(tensor.Bool)) {
		n.requireConstant(2, "training_mode", func(training tensor.Tensor) bool { return !slices.Contains(training.Ints(), 1) })
	}
	if !n.Wants(1) {
		return func(p *Plan) Kernel { return p.Return(p.In[0]) }
	}
	return func(p *Plan) Kernel { return p.Return(p.In[0], p.expand(p.number(mask, 1), p.Shape(0))) }
}
