// Package infer runs ONNX models in pure Go.
//
//	model, err := infer.Load("model.onnx")
//	x := infer.NewTensor(pixels, 1, 1, 28, 28)
//	out, err := model.Run(ctx, map[string]infer.Tensor{"x": x})
//	p := out["probabilities"].Float32s()
//
// A model that loads is fully supported: whatever is not fails the load, all of it listed at once.
// An input's outputs have the same bits on every processor, at any number of threads, and
// wherever it stands in a batch of any size.
package infer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/infer/internal/tensor"
)

// A Model is a loaded ONNX model. It is safe for concurrent use, and needs no Close.
type Model struct {
	inputs, outputs []TensorInfo
	metadata        map[string]string
	summary         Summary
	program         *plan.Program
	classifier      classifier
}

// Run computes all the model's outputs from all its inputs, both by name.
//
// It never changes or keeps the inputs, and the outputs belong to the caller. The first run with
// each set of input shapes makes a plan; later ones allocate little but their outputs.
// If ctx ends, Run stops and returns an error that wraps ctx.Err().
func (m *Model) Run(ctx context.Context, inputs map[string]Tensor) (map[string]Tensor, error) {
	tensors := make([]tensor.Tensor, len(m.inputs)+len(m.outputs))
	in, out := tensors[:len(m.inputs)], tensors[len(m.inputs):]
	if err := m.order(inputs, in); err != nil {
		return nil, err
	}
	if err := m.program.Run(ctx, in, out); err != nil {
		return nil, blame(ErrInput, err)
	}
	outputs := make(map[string]Tensor, len(out))
	for i, t := range out {
		outputs[m.outputs[i].Name] = Tensor{t}
	}
	return outputs, nil
}

// order checks the inputs and lists them as the graph does.
func (m *Model) order(inputs map[string]Tensor, list []tensor.Tensor) error {
	for i, info := range m.inputs {
		x, ok := inputs[info.Name]
		if !ok {
			return m.wrongNames(inputs)
		}
		if err := info.check(x.t); err != nil {
			return fmt.Errorf("%w: %q %w", ErrInput, info.Name, err)
		}
		list[i] = x.t
	}
	if len(inputs) != len(m.inputs) {
		return m.wrongNames(inputs)
	}
	return nil
}

func (m *Model) wrongNames(inputs map[string]Tensor) error {
	var wanted []string
	for _, info := range m.inputs {
		wanted = append(wanted, info.Name)
	}
	return fmt.Errorf("%w: the model takes %q, and was given %q", ErrInput, wanted, slices.Sorted(maps.Keys(inputs)))
}

func (info TensorInfo) check(x tensor.Tensor) error {
	if x.Type != info.Type {
		return fmt.Errorf("is %v, and the model takes %v", x.Type, info.Type)
	}
	count, ok := tensor.CheckedCount(x.Shape)
	if !ok {
		return fmt.Errorf("has the impossible shape %v", x.Shape)
	}
	if length := len(x.Bytes) / x.Type.Size(); length != count {
		return fmt.Errorf("has %d elements, and its shape %v needs %d", length, x.Shape, count)
	}
	fits := func(d Dim, size int) bool { return d.Size < 0 || d.Size == size }
	if info.Shape != nil && !slices.EqualFunc(info.Shape, x.Shape, fits) {
		return fmt.Errorf("has shape %v, and the model takes %v", x.Shape, info.Shape)
	}
	return nil
}

// Inputs lists what Run takes, in the file's order.
func (m *Model) Inputs() []TensorInfo { return cloneInfos(m.inputs) }

// Outputs lists what Run returns, in the file's order.
func (m *Model) Outputs() []TensorInfo { return cloneInfos(m.outputs) }

// Metadata returns a copy of the file's metadata_props.
func (m *Model) Metadata() map[string]string { return maps.Clone(m.metadata) }

func cloneInfos(infos []TensorInfo) []TensorInfo {
	infos = slices.Clone(infos)
	for i := range infos {
		infos[i].Shape = slices.Clone(infos[i].Shape)
	}
	return infos
}
