package onnxgo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	onnxgo "github.com/owulveryck/onnx-go"
	"github.com/owulveryck/onnx-go/backend"
	"gonum.org/v1/gonum/graph"
	"gorgonia.org/tensor"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
)

// Backend is moot's engine as an onnx-go backend.
//
// Like any such backend it holds one call's inputs and outputs, so it serves one
// goroutine at a time; the model from [Parse] serves many. Input shapes may change
// between calls. Weights are read at the first Run.
type Backend struct {
	values
	file    *onnx.Model // supplies what onnx-go drops: opsets, domains, symbolic axes, metadata
	options []infer.Option
	nodes   []*onnx.Node // as onnx-go has decoded them
	model   *infer.Model
}

var _ backend.ComputationBackend = (*Backend)(nil)

var errOtherModel = errors.New("onnx-go must decode the same bytes that NewBackend was given, once, before Run")

// NewBackend returns a backend for the model in data, which must then be given to
// onnx-go's UnmarshalBinary. It takes the bytes because onnx-go never tells a
// backend the opset, and because onnx-go can crash on a file that nobody checked.
func NewBackend(data []byte, options ...infer.Option) (*Backend, error) {
	file, err := check(data, options)
	if err != nil {
		return nil, err
	}
	return &Backend{values: newValues(file.Graph), file: file, options: options}, nil
}

// ApplyOperation is called by onnx-go for each node, in the file's order.
func (b *Backend) ApplyOperation(op onnxgo.Operation, outputs ...graph.Node) error {
	stored := b.file.Graph.Nodes
	if len(b.nodes) == len(stored) || stored[len(b.nodes)].Op != op.Name {
		return errOtherModel
	}
	original := stored[len(b.nodes)]
	n := &onnx.Node{Op: op.Name, Name: original.Name, Domain: original.Domain}
	if len(original.Inputs) > 0 { // onnx-go invents an input for a node that has none
		n.Inputs = b.operands
	}
	b.operands = nil
	for _, output := range outputs {
		n.Outputs = append(n.Outputs, output.(onnxgo.Namer).GetName())
	}
	for _, name := range slices.Sorted(maps.Keys(op.Attributes)) {
		value := op.Attributes[name]
		if t, ok := value.(tensor.Tensor); ok {
			constant, err := toConstant("", t)
			if err != nil {
				return err
			}
			value = constant
		}
		n.Attributes = append(n.Attributes, onnx.Attribute{Name: name, Value: value})
	}
	b.nodes = append(b.nodes, n)
	return nil
}

// compile builds a model from the nodes and weights that onnx-go has handed over.
func (b *Backend) compile() (*infer.Model, error) {
	stored := b.file.Graph
	if len(b.nodes) != len(stored.Nodes) {
		return nil, errOtherModel
	}
	decoded := *b.file
	decoded.Graph = &onnx.Graph{Name: stored.Name, Nodes: b.nodes, Inputs: stored.Inputs, Outputs: stored.Outputs}
	for _, weight := range stored.Initializers {
		if v := b.named[weight.Name]; v != nil && v.tensor != nil { // onnx-go skips an unallocated one
			var err error
			if weight, err = toConstant(weight.Name, v.tensor); err != nil {
				return nil, err
			}
		}
		decoded.Graph.Initializers = append(decoded.Graph.Initializers, weight)
	}
	return infer.Parse(onnx.Encode(&decoded), b.options...)
}

// Run computes the outputs from the inputs that were last set.
func (b *Backend) Run() (err error) {
	if b.model == nil {
		if b.model, err = b.compile(); err != nil {
			return err
		}
	}
	inputs := map[string]infer.Tensor{}
	for id, info := range b.model.Inputs() {
		v := b.byID[int64(id)]
		if v == nil || v.tensor == nil {
			return fmt.Errorf("%w: input %q has not been set", infer.ErrInput, info.Name)
		}
		if inputs[info.Name], err = fromGorgonia(v.tensor); err != nil {
			return fmt.Errorf("input %q: %w", info.Name, err)
		}
	}
	outputs, err := b.model.Run(context.Background(), inputs)
	for name, output := range outputs {
		b.named[name].tensor = toGorgonia(output)
	}
	return err
}
