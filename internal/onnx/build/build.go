// Package build assembles ONNX graphs, for exporters and for tests.
//
//	g := build.New("tiny")
//	x := g.Input("x", onnx.Float32, "batch", 3)
//	y := g.Op("Softmax", build.Attrs{"axis": 1}, g.Op("Relu", nil, x))
//	g.Output("y", y, onnx.Float32, "batch", 3)
//	data := onnx.Encode(g.Model())
//
// Values are known by their names. Misuse is a programming error, and panics.
package build

import (
	"fmt"
	"maps"
	"slices"

	"github.com/moot/moot/internal/onnx"
)

// Opset is the default operator set, and irVersion the one released with it.
// Every ONNX Runtime since 1.12 reads them.
const (
	Opset     = 17
	irVersion = 8
)

// Attrs holds a node's attributes: the types of [onnx.Attribute], or int, []int or float64.
type Attrs map[string]any

// Graph is a graph under construction.
type Graph struct {
	onnx.Graph
	Opset int64
	named int
}

// New returns an empty graph at the default opset.
func New(name string) *Graph {
	return &Graph{Graph: onnx.Graph{Name: name}, Opset: Opset}
}

// Model wraps the graph in a model without metadata.
func (g *Graph) Model() *onnx.Model {
	return &onnx.Model{
		IRVersion: irVersion,
		Opsets:    map[string]int64{"": g.Opset},
		Producer:  "moot",
		Graph:     &g.Graph,
		Metadata:  map[string]string{},
	}
}

// Input declares an input. Each axis is an int, or a string if symbolic.
func (g *Graph) Input(name string, element onnx.DataType, axes ...any) string {
	g.Inputs = append(g.Inputs, valueInfo(name, element, axes))
	return name
}

// Output declares value as the output called name, with axes as for Input.
func (g *Graph) Output(name, value string, element onnx.DataType, axes ...any) {
	g.Nodes = append(g.Nodes, &onnx.Node{Op: "Identity", Inputs: []string{value}, Outputs: []string{name}})
	g.Outputs = append(g.Outputs, valueInfo(name, element, axes))
}

// Op adds a node with one output, and returns that.
func (g *Graph) Op(op string, attrs Attrs, inputs ...string) string {
	return g.OpN(op, 1, attrs, inputs...)[0]
}

// OpN adds a node with the given number of outputs, and returns them.
func (g *Graph) OpN(op string, outputs int, attrs Attrs, inputs ...string) []string {
	n := &onnx.Node{Op: op, Inputs: slices.Clone(inputs)}
	for range outputs {
		n.Outputs = append(n.Outputs, g.freshName(op))
	}
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		n.Attributes = append(n.Attributes, onnx.Attribute{Name: name, Value: attributeValue(attrs[name])})
	}
	g.Nodes = append(g.Nodes, n)
	return slices.Clone(n.Outputs)
}

// Initializer adds t under its own name, or a fresh one if it has none.
func (g *Graph) Initializer(t *onnx.Tensor) string {
	if t.Name == "" {
		t.Name = g.freshName("const")
	}
	g.Initializers = append(g.Initializers, t)
	return t.Name
}

// Const adds an unnamed initializer. No dims make a scalar.
func Const[T onnx.Element](g *Graph, values []T, dims ...int) string {
	return g.Initializer(onnx.NewTensor("", values, dims...))
}

// Ints adds a list of int64, the form of shapes, axes and pads.
func (g *Graph) Ints(values ...int) string {
	return Const(g, int64s(values), len(values))
}

// freshName includes the graph's name, so that subgraphs do not collide with their parent.
func (g *Graph) freshName(stem string) string {
	g.named++
	return fmt.Sprintf("%s/%s_%d", g.Name, stem, g.named)
}

func valueInfo(name string, element onnx.DataType, axes []any) onnx.ValueInfo {
	v := onnx.ValueInfo{Name: name, Type: element, Shape: make([]onnx.Dim, len(axes))}
	for i, axis := range axes {
		if symbol, ok := axis.(string); ok {
			v.Shape[i] = onnx.Dim{Size: -1, Name: symbol}
		} else {
			v.Shape[i] = onnx.Dim{Size: int64(axis.(int))}
		}
	}
	return v
}

func attributeValue(value any) any {
	switch v := value.(type) {
	case int:
		return int64(v)
	case []int:
		return int64s(v)
	case float64:
		return float32(v)
	case int64, float32, string, []int64, []float32, []string, *onnx.Tensor, *onnx.Graph:
		return v
	}
	panic(fmt.Sprintf("build: an attribute cannot be a %T", value))
}

func int64s(values []int) []int64 {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return wide
}
