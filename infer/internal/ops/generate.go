package ops

import (
	"math"

	"github.com/moot/moot/infer/internal/tensor"
)

// These operators make tensors from their coordinates.
func init() {
	register("ConstantOfShape", buildConstantOfShape)
	register("Range", buildRange)
	register("EyeLike", buildEyeLike)
	register("Trilu", buildTrilu)
	register("OneHot", buildOneHot)
}

func buildConstantOfShape(n *Node) Planner {
	n.Input(0, Indices)
	value := Attr(n, "value", tensor.Scalar[float32](0))
	n.Outputs(value.Type)
	n.Require(value.Len() == 1, "value must have one element")
	return func(p *Plan) Kernel { return p.Return(p.expand(Known(value.Reshape()), p.Ints(0))) }
}

func buildRange(n *Node) Planner {
	t := n.alike(3, Floats|Indices)
	n.Outputs(t)
	n.Ignore("stash_type") // This concerns 16-bit floats.
	return func(p *Plan) Kernel {
		start, limit, delta := p.floatOr(0, 0), p.floatOr(1, 0), p.floatOr(2, 0)
		p.Require(delta != 0, "delta is 0")
		distance := limit - start
		if Ints.Has(t) && math.Abs(distance) < 1<<62 { // The ends may be too large for a float64 to hold exactly.
			distance = float64(p.intOr(1, 0) - p.intOr(0, 0))
		}
		count := max(math.Ceil(distance/delta), 0)
		p.Require(count < 1<<53, "a range from %v to %v by %v is too long", start, limit, delta)
		steps := p.zeros(tensor.Int64, int(count))
		for i, data := 0, tensor.Data[int64](steps); i < len(data); i++ {
			data[i] = int64(i)
		}
		return p.Return(p.affine(p.cast(Known(steps), t), p.single(2), p.single(0)))
	}
}

// coordinate returns the int64 position along one axis, ready to broadcast over the shape.
func (p *Plan) coordinate(shape []int, axis int) *Operand {
	return p.Reshape(p.indices(shape[axis]), with(ones(len(shape)), axis, shape[axis])...)
}

// diagonals returns the matrix of column number minus row number.
func (p *Plan) diagonals(shape []int) *Operand {
	return p.do("Sub", p.coordinate(shape, 1), p.coordinate(shape, 0))
}

func buildEyeLike(n *Node) Planner {
	t := n.typeAttribute("dtype", n.Input(0, Any))
	n.Outputs(t)
	k := n.Int("k", 0)
	return func(p *Plan) Kernel {
		shape, one := p.ranked(0, 2, 2), p.number(t, 1).Bytes
		eye := p.zeros(t, shape...)
		for row, column := max(-max(k, -shape[0]), 0), max(k, 0); row < shape[0] && column < shape[1]; row, column = row+1, column+1 {
			copy(eye.Bytes[(row*shape[1]+column)*len(one):], one)
		}
		return p.Return(Known(eye))
	}
}

func buildTrilu(n *Node) Planner {
	t := n.Input(0, Any)
	n.Outputs(t)
	n.Optional(1, Indices)
	keeps := "LessOrEqual"
	if n.Bool("upper", true) {
		keeps = "GreaterOrEqual"
	}
	return func(p *Plan) Kernel {
		shape, k := p.ranked(0, 2, maxRank), list(0)
		if p.Has(1) {
			k = p.cast(p.single(1), tensor.Int64)
		}
		return p.Return(p.do("Where", p.do(keeps, p.diagonals(shape[len(shape)-2:]), k), p.In[0], p.number(t, 0)))
	}
}

func buildOneHot(n *Node) Planner {
	n.Input(0, Numbers)
	n.Input(1, Numbers)
	n.Outputs(n.Input(2, Any))
	given := n.Int("axis", -1)
	return func(p *Plan) Kernel {
		p.requireShape(2, 2)
		axis, depth := p.Axis(given, len(p.Shape(0))+1), p.intOr(1, 0)
		p.Require(depth > 0, "depth is %d", depth)
		indices := p.do("Unsqueeze", p.cast(p.In[0], tensor.Int64), list(axis))
		indices = p.do("Where", p.byConstant("Less", indices, 0), p.do("Add", indices, list(depth)), indices)
		hot := p.do("Equal", indices, p.coordinate(with(indices.Shape, axis, depth), axis))
		return p.Return(p.do("Where", hot, p.View(p.In[2], 1), p.View(p.In[2], 0)))
	}
}
