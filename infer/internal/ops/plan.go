package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// An Operand is a tensor at plan time: its type and shape are known, its elements perhaps not.
type Operand struct {
	tensor.Tensor
	Known bool // Bytes holds the elements

	// A view lies in the memory of Base, which is not itself a view, from Offset bytes on.
	Base   *Operand
	Offset int
}

// Known returns an operand whose elements are known.
//
//go:noinline
func Known(t tensor.Tensor) *Operand { return &Operand{Tensor: t, Known: true} }

// A Host is the planner, as operators see it. Its methods Abort on failure.
type Host interface {
	Threads() int
	// Reserve fails if one more buffer of this size would be over the memory limit.
	Reserve(bytes int)
	Apply(op *Op, inputs []*Operand) []*Operand
	Inline(g *graph.Graph, inputs []*Operand) []*Operand
}

// A NeedValue error says that a Planner cannot go on without the elements of an operand.
type NeedValue struct{ Operand *Operand }

func (NeedValue) Error() string { return "a shape depends on the data" }

// A Plan is one node at one set of input shapes. A Planner fills it in through its methods.
type Plan struct {
	checks
	Op      *Op
	In, Out []*Operand
	Kernel  Kernel // nil if the outputs are views, constants or other nodes' outputs

	FLOPs        int64  // for the profile; a multiply-add is two
	Method       string // for the profile: the algorithm chosen, if there is a choice
	ScratchBytes int
	// InPlace says that the Kernel reads each element of an input before it writes that
	// element of its one output, so the two may be the same memory if their types and sizes agree.
	InPlace bool

	host Host
}

// Threads returns the most workers that Call.Parallel will use. It may decide how
// work is shared out, but never the order of any output's arithmetic.
func (p *Plan) Threads() int { return p.host.Threads() }

// Has reports whether input i is there.
func (p *Plan) Has(i int) bool { return i < len(p.In) && p.In[i] != nil }

// Shape returns the shape of input i. The caller must not change it.
func (p *Plan) Shape(i int) []int { return p.In[i].Shape }

// Value returns the elements of input i, for an operator whose output shape depends on them.
// It always succeeds: if they depend on the data, the node is planned anew during each run.
// So an input that only the Kernel needs should be read there.
func (p *Plan) Value(i int) tensor.Tensor {
	if !p.In[i].Known {
		Abort(NeedValue{p.In[i]})
	}
	return p.In[i].Tensor
}

// Ints returns Value(i) as ints, or nil if the input is omitted.
func (p *Plan) Ints(i int) []int {
	if !p.Has(i) {
		return nil
	}
	return p.Value(i).Ints()
}

// Axis returns axis in [0, rank), counting a negative one from the end.
func (p *Plan) Axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		p.Fail("axis %d is out of range for rank %d", axis, rank)
	}
	return (axis + rank) % rank
}

// maxRank bounds the work that a shape computed from data can ask for.
const maxRank = 32

func (p *Plan) count(shape []int) int {
	if len(shape) > maxRank {
		p.Fail("rank %d is over the limit of %d", len(shape), maxRank)
	}
	count, ok := tensor.CheckedCount(shape)
	if !ok {
		p.Fail("impossible output shape %v", shape)
	}
	return count
}

// Output declares the shape of output i, wanted or not, and checks it against the memory
// limit: call it before building any table whose size follows from the shape.
func (p *Plan) Output(i int, shape ...int) {
	t := p.Op.Types[i]
	p.host.Reserve(p.count(shape) * t.Size())
	p.Out[i] = &Operand{Tensor: tensor.Tensor{Type: t, Shape: slices.Clone(shape)}}
}

// Reshape returns all of x in another shape, without a copy.
func (p *Plan) Reshape(x *Operand, shape ...int) *Operand {
	if p.count(shape) != x.Len() {
		p.Fail("cannot reshape %v to %v", x.Shape, shape)
	}
	return p.View(x, 0, shape...)
}

// View returns the elements of x from index start on in the given shape, without a copy.
func (p *Plan) View(x *Operand, start int, shape ...int) *Operand {
	count, size := p.count(shape), x.Type.Size()
	if count == 0 {
		return Known(tensor.New(x.Type, slices.Clone(shape)...))
	}
	if start < 0 || start+count > x.Len() {
		p.Fail("a view of %v from element %d is outside %v", shape, start, x.Shape)
	}
	view := &Operand{Tensor: tensor.Tensor{Type: x.Type, Shape: slices.Clone(shape)}, Known: x.Known}
	switch {
	case x.Known:
		view.Bytes = x.Bytes[start*size : (start+count)*size]
	case x.Base != nil:
		view.Base, view.Offset = x.Base, x.Offset+start*size
	default:
		view.Base, view.Offset = x, start*size
	}
	return view
}

// Apply plans another operator, as the latest opset defines it, and returns its first output.
// This is how a rare operator is composed from common ones. A nil input is omitted.
//
//go:noinline
func (p *Plan) Apply(op string, attrs graph.Attrs, inputs ...*Operand) *Operand {
	return p.ApplyN(1, op, attrs, inputs...)[0]
}

// ApplyN is Apply for an operator with several outputs.
func (p *Plan) ApplyN(outputs int, op string, attrs graph.Attrs, inputs ...*Operand) []*Operand {
	node := &graph.Node{Op: op, Opset: graph.LatestOpset, Attrs: attrs, In: make([]*graph.Value, len(inputs))}
	for i, x := range inputs {
		if x != nil {
			node.In[i] = &graph.Value{Type: x.Type}
			if x.Known {
				node.In[i].Const = &x.Tensor
			}
		}
	}
	for range outputs {
		node.Out = append(node.Out, new(graph.Value))
	}
	built, err := Build(node)
	if err == nil && built.Unsupported != nil {
		err = fmt.Errorf("%w: %v", errors.ErrUnsupported, built.Unsupported)
	}
	if err == nil {
		err = built.Prepare()
	}
	if err != nil {
		Abort(err)
	}
	return p.host.Apply(built, inputs)
}

// Inline plans a subgraph of this node on the given inputs, and returns its outputs.
func (p *Plan) Inline(g *graph.Graph, inputs ...*Operand) []*Operand { return p.host.Inline(g, inputs) }

// Return ends a Planner that needs no Kernel: its outputs are inputs, views, Known
// operands or the results of Apply.
func (p *Plan) Return(outputs ...*Operand) Kernel {
	for i, x := range outputs[:min(len(outputs), len(p.Out))] {
		if x != nil && x.Type != p.Op.Types[i] {
			Abort(fmt.Errorf("%w: output %d is %v, declared %v", ErrInternal, i, x.Type, p.Op.Types[i]))
		}
		p.Out[i] = x
	}
	return nil
}
