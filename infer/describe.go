package infer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/passes"
	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/internal/onnx"
)

// TensorInfo describes an input or output of a model.
type TensorInfo struct {
	Name  string
	Type  Type
	Shape []Dim // nil if the file does not give the rank; empty for a scalar
}

// String gives the name, type and shape, as in "x: float32[batch 1 28 28]".
func (info TensorInfo) String() string {
	if info.Shape == nil {
		return fmt.Sprintf("%s: %v of any shape", info.Name, info.Type)
	}
	return fmt.Sprintf("%s: %v%v", info.Name, info.Type, info.Shape)
}

// Dim is one axis of a declared shape. Its Size is -1 if the axis is free; then it may have a Name.
type Dim = graph.Dim

// Summary describes a model's file, and what the optimiser left undone.
type Summary struct {
	Producer   string
	Opset      int
	Operators  map[string]int // nodes in the file, by operator
	Parameters int            // elements of the floating-point constants
	Declined   []Declined
}

// Declined is a fusion that almost applied: the Pass, the Node and the Reason why not.
type Declined = passes.Declined

// Summary describes the model.
func (m *Model) Summary() Summary {
	s := m.summary
	s.Operators, s.Declined = maps.Clone(s.Operators), slices.Clone(s.Declined)
	return s
}

// Profile describes the plan for one set of inputs: its Steps, the ArenaBytes of their intermediate values,
// the SliceRows in which a batch runs, and how many nodes are Interpreted because a shape depends on the data.
type Profile = plan.Profile

// Step is one call of a kernel: its Op, Name, Method, Inputs and Output shapes, FLOPs and median Time.
type Step = plan.Step

// Profile returns the steps that Run takes for these inputs, timed over the given number of runs, which may be 0.
func (m *Model) Profile(ctx context.Context, inputs map[string]Tensor, runs int) (*Profile, error) {
	in := make([]tensor.Tensor, len(m.inputs))
	if err := m.order(inputs, in); err != nil {
		return nil, err
	}
	profile, err := m.program.Profile(ctx, in, runs)
	if err != nil {
		return nil, blame(ErrInput, err)
	}
	return profile, nil
}

// describe returns a Model with all but its program, from a graph that is checked but not yet simplified.
func describe(file *onnx.Model, g *graph.Graph) (*Model, error) {
	m := &Model{
		metadata: file.Metadata,
		summary:  Summary{Producer: file.Producer, Opset: int(file.Opsets[""]), Operators: map[string]int{}},
	}
	for _, v := range g.Inputs {
		m.inputs = append(m.inputs, TensorInfo{v.Name, v.Type, v.Dims})
	}
	for i, v := range g.Outputs {
		declared := file.Graph.Outputs[i]
		if declared.Type != tensor.Undefined && declared.Type != v.Type {
			return nil, fmt.Errorf("output %q is declared as %v, and computed as %v", v.Name, declared.Type, v.Type)
		}
		m.outputs = append(m.outputs, TensorInfo{v.Name, v.Type, graph.Dims(declared)})
	}
	count := func(t tensor.Tensor) {
		if t.Type == Float32 || t.Type == Float64 {
			m.summary.Parameters += t.Len()
		}
	}
	counted := map[*graph.Value]bool{}
	g.Walk(func(g *graph.Graph) {
		for _, n := range g.Nodes {
			m.summary.Operators[n.Op]++
			if n.Op == "Constant" {
				count(graph.Attr(n, "value", tensor.Tensor{}))
			}
			for _, v := range n.In {
				if v != nil && v.Const != nil && !counted[v] {
					counted[v] = true
					count(*v.Const)
				}
			}
		}
	})
	return m, nil
}
