package ops

import (
	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// This file is the shorthand in which rare operators are composed from common ones.
//
// Here and in the families, go:noinline marks load-time helpers whose inlined copies would add
// hundreds of kilobytes to every program that imports infer.

// do applies an operator that needs no attributes.
//
//go:noinline
func (p *Plan) do(op string, inputs ...*Operand) *Operand { return p.Apply(op, nil, inputs...) }

// stepNode stands for every part of a composition that is not an operator in its own right.
var stepNode = &graph.Node{Op: graph.InternalPrefix + "Step"}

// applyPlanner is Apply for such a part. Its one output has the type of its first input.
func (p *Plan) applyPlanner(planner Planner, inputs ...*Operand) *Operand {
	return p.host.Apply(&Op{Node: stepNode, Types: []tensor.Type{inputs[0].Type}, planner: planner}, inputs)[0]
}

// step is applyPlanner for a loop whose output has the given shape; kernel is called if that is not empty.
func (p *Plan) step(shape []int, kernel Planner, inputs ...*Operand) *Operand {
	planner := func(q *Plan) Kernel {
		if q.Output(0, shape...); q.Out[0].Len() == 0 {
			return q.Return(Known(tensor.New(inputs[0].Type, q.Out[0].Shape...)))
		}
		return kernel(q)
	}
	return p.applyPlanner(planner, inputs...)
}

// zeros returns a tensor for a Planner to fill in, after checking it against the memory limit.
func (p *Plan) zeros(t tensor.Type, shape ...int) tensor.Tensor {
	p.host.Reserve(p.count(shape) * t.Size())
	return tensor.New(t, shape...)
}

// number returns a constant scalar of the given type.
func (p *Plan) number(t tensor.Type, value float64) *Operand {
	if t == tensor.Float32 {
		return Known(tensor.Scalar(float32(value)))
	}
	return p.cast(Known(tensor.Scalar(value)), t)
}

// list returns a constant list of int64.
//
//go:noinline
func list(values ...int) *Operand { return Known(tensor.FromInts(values...)) }

// indices returns the int64 list 0, 1, ..., n-1.
//
//go:noinline
func (p *Plan) indices(n int) *Operand { return p.do("Range", list(0), list(n), list(1)) }

// byConstant applies a binary operator to x and a constant.
//
//go:noinline
func (p *Plan) byConstant(op string, x *Operand, value float64) *Operand {
	return p.do(op, x, p.number(x.Type, value))
}

func (p *Plan) cast(x *Operand, to tensor.Type) *Operand {
	if x.Type == to {
		return x
	}
	return p.Apply("Cast", graph.Attrs{"to": int(to)}, x)
}

// along applies an operator whose one attribute is an axis.
//
//go:noinline
func (p *Plan) along(op string, axis int, inputs ...*Operand) *Operand {
	return p.Apply(op, graph.Attrs{"axis": axis}, inputs...)
}

// reduce applies a reduction, keeping the axes with length 1. No axes means none, not all.
func (p *Plan) reduce(op string, x *Operand, axes ...int) *Operand {
	return p.Apply(op, graph.Attrs{"noop_with_empty_axes": 1}, x, list(axes...))
}

// padAfter lengthens or cuts one axis of x to n.
func (p *Plan) padAfter(x *Operand, axis, n int, value float64) *Operand {
	return p.do("Pad", x, list(0, n-x.Shape[axis]), p.number(x.Type, value), list(axis))
}
