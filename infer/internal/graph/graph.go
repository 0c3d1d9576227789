// Package graph is the engine's form of a model: nodes in running order, joined by values.
// Passes rewrite it in place, and the planner reads it.
package graph

import (
	"fmt"
	"maps"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
)

// A Graph is a list of nodes in which each value is defined once, before it is read.
// A subgraph reads the values of the graphs around it directly.
type Graph struct {
	Inputs  []*Value
	Outputs []*Value
	Nodes   []*Node
}

// A Value is a graph input, a constant or the output of a node.
type Value struct {
	Name  string
	Type  tensor.Type    // of a node's output, Undefined until the node is checked
	Const *tensor.Tensor // nil unless the elements are known at load
	Dims  []Dim          // declared shape of a graph input; nil if there is none
}

// A Dim is one axis of a declared shape.
type Dim struct {
	Size int    // -1 if any size will do
	Name string // of a symbolic axis; may be empty
}

// A Node applies one operator.
type Node struct {
	Op    string // "Conv"; outside the standard domain, "domain.Op"
	Name  string
	Opset int // version of the operator set that gives Op its meaning
	Attrs Attrs
	In    []*Value // nil for an omitted input
	Out   []*Value // nil for an omitted output
	Fused string   // for the profile: what passes merged into the node, as in "+Relu"
}

// Attrs are a node's attributes. A file yields int, float32, string, slices of those,
// tensor.Tensor and *Graph.
type Attrs map[string]any

// LatestOpset is the newest operator set that the engine knows, and the one in which it writes nodes.
const LatestOpset = 27

// NewConst returns a constant value.
//
//go:noinline
func NewConst(name string, t tensor.Tensor) *Value {
	return &Value{Name: name, Type: t.Type, Const: &t}
}

// NewNode returns a node with one new output, which has the type of the first input.
//
//go:noinline
func NewNode(op, name string, attrs Attrs, in ...*Value) *Node {
	out := &Value{Name: name, Type: in[0].Type}
	return &Node{Op: op, Name: name, Opset: LatestOpset, Attrs: attrs, In: in, Out: []*Value{out}}
}

// Attr returns the named attribute, or fallback if it is absent or not a T.
//
//go:noinline
func Attr[T any](n *Node, name string, fallback T) T {
	if v, ok := n.Attrs[name].(T); ok {
		return v
	}
	return fallback
}

// Input returns input i, or nil if it is omitted.
func (n *Node) Input(i int) *Value {
	if i < len(n.In) {
		return n.In[i]
	}
	return nil
}

// Subgraphs returns the graphs among n's attributes, ordered by attribute name.
func (n *Node) Subgraphs() []*Graph {
	var names []string
	for name, v := range n.Attrs {
		if _, ok := v.(*Graph); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	graphs := make([]*Graph, len(names))
	for i, name := range names {
		graphs[i] = n.Attrs[name].(*Graph)
	}
	return graphs
}

// Reads calls visit for every value that n or a subgraph of n reads, once for each reading.
func (n *Node) Reads(visit func(*Value)) {
	for _, v := range n.In {
		if v != nil {
			visit(v)
		}
	}
	for _, sub := range n.Subgraphs() {
		for _, inner := range sub.Nodes {
			inner.Reads(visit)
		}
		for _, v := range sub.Outputs {
			visit(v)
		}
	}
}

// Walk calls visit for g and then for every graph nested in it.
func (g *Graph) Walk(visit func(*Graph)) {
	visit(g)
	for _, n := range g.Nodes {
		for _, sub := range n.Subgraphs() {
			sub.Walk(visit)
		}
	}
}

// With returns a copy of a in which name has the given value.
//
//go:noinline
func (a Attrs) With(name string, value any) Attrs {
	c := make(Attrs, len(a)+1)
	maps.Copy(c, a)
	c[name] = value
	return c
}

// Label names the node in a message.
func (n *Node) Label() string {
	if n.Name == "" {
		return n.Op
	}
	return fmt.Sprintf("%s %q", n.Op, n.Name)
}
