package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
)

// alike declares the first count inputs, which share one of the allowed types, and returns that.
func (n *Node) alike(count int, allowed Types) tensor.Type {
	t := n.Input(0, allowed)
	for i := 1; i < count; i++ {
		n.Input(i, Only(t))
	}
	return t
}

// listArgument declares a list of integers that was an attribute until the given opset made it
// input i. The function that it returns gives nil if the list is absent.
func (n *Node) listArgument(attribute string, i, opset int, required bool) func(*Plan) []int {
	if n.Opset < opset {
		n.Require(!required || n.Has(attribute), "attribute %s is missing", attribute)
		list := n.Ints(attribute)
		return func(*Plan) []int { return list }
	}
	if required {
		n.Input(i, Indices)
	}
	n.Optional(i, Indices)
	return func(p *Plan) []int { return p.Ints(i) }
}

// positive reads a required integer attribute that is a size or a count.
func (n *Node) positive(name string) int {
	v := RequiredAttr[int](n, name)
	n.Require(v > 0, "%s is %d, want a positive number", name, v)
	return v
}

// single returns input i, which must have one element, as a scalar; or nil if it is omitted.
func (p *Plan) single(i int) *Operand {
	if !p.Has(i) {
		return nil
	}
	p.Require(p.In[i].Len() == 1, "input %d must have one element", i)
	return p.Reshape(p.In[i])
}

// intOr returns the one element of input i, or fallback if it is omitted.
func (p *Plan) intOr(i, fallback int) int {
	if p.single(i) == nil {
		return fallback
	}
	return p.cast(Known(p.Value(i)), tensor.Int64).Ints()[0]
}

// floatOr is intOr for a float.
func (p *Plan) floatOr(i int, fallback float64) float64 {
	if p.single(i) == nil {
		return fallback
	}
	return p.Value(i).Floats()[0]
}

// ranked returns the shape of input i, which must have a rank from least to most.
func (p *Plan) ranked(i, least, most int) []int {
	shape := p.Shape(i)
	p.Require(len(shape) >= least, "input %d has rank %d, want at least %d", i, len(shape), least)
	p.Require(len(shape) <= most, "input %d has rank %d, want at most %d", i, len(shape), most)
	return shape
}

// requireShape fails if input i is there with another shape.
func (p *Plan) requireShape(i int, shape ...int) {
	if p.Has(i) {
		p.Require(slices.Equal(p.Shape(i), shape), "input %d has shape %v, want %v", i, p.Shape(i), shape)
	}
}

// axes returns distinct axes in [0, rank), in the order given; all of them if the list is empty.
func (p *Plan) axes(list []int, rank int) []int {
	if len(list) == 0 {
		return sequence(0, rank)
	}
	var axes []int
	for _, axis := range list {
		axis = p.Axis(axis, rank)
		p.Require(!slices.Contains(axes, axis), "axis %d is given twice", axis)
		axes = append(axes, axis)
	}
	return axes
}

// sequence returns from, from+1, ..., to-1.
//
//go:noinline
func sequence(from, to int) []int {
	s := make([]int, to-from)
	for i := range s {
		s[i] = from + i
	}
	return s
}

// with returns a copy of shape in which one axis is replaced by the given ones.
//
//go:noinline
func with(shape []int, axis int, lengths ...int) []int {
	return slices.Concat(shape[:axis], lengths, shape[axis+1:])
}

// ones returns a shape of n axes of length 1.
//
//go:noinline
func ones(n int) []int { return slices.Repeat([]int{1}, n) }

// pick returns the elements of s at the given indices.
//
//go:noinline
func pick(s, indices []int) []int {
	picked := make([]int, len(indices))
	for i, index := range indices {
		picked[i] = s[index]
	}
	return picked
}
