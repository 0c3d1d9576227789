package onnxgo

import (
	"slices"

	onnxgo "github.com/owulveryck/onnx-go"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gorgonia.org/tensor"

	"github.com/moot/moot/internal/onnx"
)

// values is the graph that onnx-go builds: a vertex for each named value, and
// an edge from each node's output to its operands, weighted by their position.
type values struct {
	*edges
	upcoming []graph.Node // the vertices for the declared values, in the order that onnx-go asks for them
	byID     map[int64]*value
	named    map[string]*value
	operands []string // of the node being decoded
}

type edges = simple.WeightedDirectedGraph

// value is a vertex that carries a tensor.
type value struct {
	id     int64
	name   string
	tensor tensor.Tensor
}

func (v *value) ID() int64                { return v.id }
func (v *value) SetName(name string)      { v.name = name }
func (v *value) GetName() string          { return v.name }
func (v *value) GetTensor() tensor.Tensor { return v.tensor }

func (v *value) SetTensor(t tensor.Tensor) error {
	v.tensor = t
	return nil
}

// unallocated hides that a value carries a tensor, so that onnx-go makes none for it.
type unallocated struct{ onnxgo.Namer }

func newValues(g *onnx.Graph) values {
	vs := values{edges: simple.NewWeightedDirectedGraph(0, 0), byID: map[int64]*value{}, named: map[string]*value{}}
	isWeight := map[string]bool{}
	for _, t := range g.Initializers {
		isWeight[t.Name] = true
	}
	// onnx-go's SetInput(i) writes to vertex i, so the true inputs are numbered first.
	inputs := map[string]*value{}
	for _, in := range g.Inputs {
		if !isWeight[in.Name] {
			inputs[in.Name] = vs.add()
		}
	}
	for i, info := range slices.Concat(g.Inputs, g.Declared, g.Outputs) {
		v := inputs[info.Name]
		if v == nil || i >= len(g.Inputs) {
			v = vs.add()
		}
		isHint := i >= len(g.Inputs) && i < len(g.Inputs)+len(g.Declared)
		if hasPlaceholder(info) && !isHint {
			vs.upcoming = append(vs.upcoming, v)
		} else {
			vs.upcoming = append(vs.upcoming, unallocated{v})
		}
	}
	return vs
}

func (vs *values) add() *value {
	v := &value{id: int64(len(vs.byID))}
	vs.byID[v.id] = v
	return v
}

// NewNode is called by onnx-go for each value.
func (vs *values) NewNode() graph.Node {
	if len(vs.upcoming) == 0 {
		return vs.add()
	}
	n := vs.upcoming[0]
	vs.upcoming = vs.upcoming[1:]
	return n
}

// AddNode is called by onnx-go once it has named a value.
func (vs *values) AddNode(n graph.Node) {
	v := vs.byID[n.ID()]
	vs.named[v.name] = v
	vs.edges.AddNode(v)
}

// SetWeightedEdge records each call, since Mul(x, x) sets one edge twice.
func (vs *values) SetWeightedEdge(e graph.WeightedEdge) {
	from, to := vs.byID[e.From().ID()], vs.byID[e.To().ID()]
	vs.operands = append(vs.operands[:int(e.Weight())], to.name) // they come in order, again for each output
	if from != to {                                              // an omitted output and an omitted input are one vertex
		vs.edges.SetWeightedEdge(vs.NewWeightedEdge(from, to, e.Weight()))
	}
}
