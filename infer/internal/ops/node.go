package ops

import (
	"fmt"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// Types is a set of element types.
type Types uint32

// The usual sets.
const (
	Floats  Types = 1<<tensor.Float32 | 1<<tensor.Float64
	Indices Types = 1<<tensor.Int64 | 1<<tensor.Int32
	Ints    Types = Indices | 1<<tensor.Int8 | 1<<tensor.Uint8
	Numbers Types = Floats | Ints
	Any     Types = Numbers | 1<<tensor.Bool
)

// Only returns the set of the given types.
func Only(types ...tensor.Type) Types {
	var set Types
	for _, t := range types {
		if t.Size() > 0 {
			set |= 1 << t
		}
	}
	return set
}

// Has reports whether t is in the set.
func (s Types) Has(t tensor.Type) bool { return s&Only(t) != 0 }

// A Node is what a Builder sees. An attribute, input or output that the Builder
// does not mention is reported as unsupported, so nothing is silently ignored.
type Node struct {
	checks
	Opset int

	node      *graph.Node
	op        *Op
	readAttrs []string
	readInput []bool
	blind     bool // an input's type is unknown because an earlier node was refused
}

// Unsupported records a valid feature that the engine lacks, as in `mode "cubic"`.
// It returns, so that the rest of the node is still checked; the Planner will never run.
func (n *Node) Unsupported(format string, args ...any) {
	n.op.Unsupported = append(n.op.Unsupported, n.node.Op+" with "+fmt.Sprintf(format, args...))
}

// NumInputs counts the inputs, omitted ones included.
func (n *Node) NumInputs() int { return len(n.node.In) }

// NumOutputs counts the outputs, omitted ones included.
func (n *Node) NumOutputs() int { return len(n.node.Out) }

// Wants reports whether the node names output i.
func (n *Node) Wants(i int) bool { return i < len(n.node.Out) && n.node.Out[i] != nil }

// Input declares a required input and returns its type, which is always one of allowed.
func (n *Node) Input(i int, allowed Types) tensor.Type {
	v := n.node.Input(i)
	if v == nil {
		n.Fail("input %d is missing", i)
	}
	n.readInput[i] = true
	if allowed.Has(v.Type) {
		return v.Type
	}
	if v.Type != tensor.Undefined && !n.blind {
		n.Unsupported("input %d of type %v", i, v.Type)
	}
	n.blind = true
	standIn := tensor.Float32
	for !allowed.Has(standIn) && standIn < tensor.Float64 {
		standIn++
	}
	return standIn
}

// Optional declares an optional input and reports whether it is there.
func (n *Node) Optional(i int, allowed Types) bool {
	if n.node.Input(i) == nil {
		return false
	}
	n.Input(i, allowed)
	return true
}

// Const returns input i if its elements are known at load.
func (n *Node) Const(i int) (tensor.Tensor, bool) {
	if v := n.node.Input(i); v != nil && v.Const != nil && !n.blind {
		return *v.Const, true
	}
	return tensor.Tensor{}, false
}

// Outputs declares the types of all the outputs that the operator can give.
func (n *Node) Outputs(types ...tensor.Type) {
	for _, t := range types {
		if t.Size() == 0 && !n.blind {
			n.Unsupported("output of type %v", t)
		}
	}
	n.op.Types = types
}

// Prepare registers costly work on constants, such as packing weights. It runs once, before
// the Planner, and only for a node that survives the passes. It may Fail, and other nodes'
// work may run at the same time.
func (n *Node) Prepare(work func()) { n.op.prepare = append(n.op.prepare, work) }

// requireConstant refuses the feature at load unless input i is a constant that passes the test.
// Nodes may yet be folded into that constant, so it waits for the passes.
func (n *Node) requireConstant(i int, feature string, test func(tensor.Tensor) bool) {
	if t, constant := n.Const(i); !constant || !test(t) {
		refusal := &graph.UnsupportedError{Features: []string{n.node.Op + " with " + feature}}
		n.Prepare(func() { Abort(refusal) })
	}
}

// Has reports whether the attribute is present, without counting as reading it.
//
//go:noinline
func (n *Node) Has(name string) bool { return n.node.Attrs[name] != nil }

// Ignore accepts attributes that cannot change the result, such as BatchNormalization's momentum.
//
//go:noinline
func (n *Node) Ignore(names ...string) { n.readAttrs = append(n.readAttrs, names...) }

// Attr reads an attribute of any type; graph.Attrs lists them.
func Attr[T any](n *Node, name string, fallback T) T {
	v, present := n.node.Attrs[name]
	if !present {
		return fallback
	}
	n.Ignore(name)
	typed, ok := v.(T)
	if !ok {
		n.Fail("attribute %s is %T, want %T", name, v, fallback)
	}
	return typed
}

// RequiredAttr reads an attribute that has no default.
func RequiredAttr[T any](n *Node, name string) T {
	if !n.Has(name) {
		n.Fail("attribute %s is missing", name)
	}
	return Attr(n, name, *new(T))
}

// Int reads an integer attribute.
func (n *Node) Int(name string, fallback int) int { return Attr(n, name, fallback) }

// Bool reads an integer attribute that is a flag.
func (n *Node) Bool(name string, fallback bool) bool {
	if !n.Has(name) {
		return fallback
	}
	return n.Int(name, 0) != 0
}

// Float reads a float attribute.
func (n *Node) Float(name string, fallback float32) float32 { return Attr(n, name, fallback) }

// Ints reads a list of integers, nil if absent. The caller must not change it.
func (n *Node) Ints(name string) []int { return Attr[[]int](n, name, nil) }

// Floats reads a list of floats, nil if absent. The caller must not change it.
func (n *Node) Floats(name string) []float32 { return Attr[[]float32](n, name, nil) }

// Choice reads a string attribute that must be one of supported, the first being the default.
func (n *Node) Choice(name string, supported ...string) string {
	s := Attr(n, name, supported[0])
	if !slices.Contains(supported, s) {
		n.Unsupported("%s %q", name, s)
		return supported[0]
	}
	return s
}
