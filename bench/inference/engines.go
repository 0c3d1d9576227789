//go:build cgo && unix

package main

import (
	"context"
	"errors"
	"fmt"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evaluate"
)

type tensors = map[string]infer.Tensor

// An engine is a loaded model. Each concurrent caller gets a function of its own.
type engine interface {
	caller(inputs tensors) (call func() error, outputs tensors, err error)
}

// goEngine is infer or Gorgonia. Each call allocates its outputs.
type goEngine struct{ evaluate.Runner }

func (e goEngine) caller(inputs tensors) (func() error, tensors, error) {
	outputs, err := e.Run(context.Background(), inputs)
	return func() error {
		_, err := e.Run(context.Background(), inputs)
		return err
	}, outputs, err
}

// onnxRuntime is called in its fastest way: inputs and outputs are allocated once.
type onnxRuntime struct {
	session         *ort.DynamicAdvancedSession
	inputs, outputs []string
}

func names(infos []infer.TensorInfo) (list []string) {
	for _, info := range infos {
		list = append(list, info.Name)
	}
	return list
}

func loadONNXRuntime(c benchCase, model *infer.Model) (*onnxRuntime, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // nothing depends on it
	if err := errors.Join(
		options.SetIntraOpNumThreads(c.threads),
		options.SetInterOpNumThreads(1),
		options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelEnableAll),
	); err != nil {
		return nil, err
	}
	e := &onnxRuntime{inputs: names(model.Inputs()), outputs: names(model.Outputs())}
	e.session, err = ort.NewDynamicAdvancedSessionWithONNXData(c.file, e.inputs, e.outputs, options)
	return e, err
}

func (e *onnxRuntime) caller(inputs tensors) (call func() error, outputs tensors, err error) {
	in, out := make([]ort.Value, len(e.inputs)), make([]ort.Value, len(e.outputs))
	for i, name := range e.inputs {
		if in[i], err = toValue(inputs[name]); err != nil {
			return nil, nil, err
		}
	}
	call = func() error { return e.session.Run(in, out) }
	if err := call(); err != nil { // this fills out
		return nil, nil, err
	}
	outputs = tensors{}
	for i, value := range out {
		if t, ok := value.(*ort.Tensor[float32]); ok {
			var shape []int
			for _, d := range t.GetShape() {
				shape = append(shape, int(d))
			}
			outputs[e.outputs[i]] = infer.NewTensor(t.GetData(), shape...)
		}
	}
	return call, outputs, nil
}

func toValue(t infer.Tensor) (ort.Value, error) {
	switch data := t.Data().(type) {
	case []float32:
		return newValue(data, t.Shape())
	case []int64:
		return newValue(data, t.Shape())
	}
	return nil, fmt.Errorf("the benchmark feeds float32 and int64 only, not %v", t.Type())
}

func newValue[T ort.TensorData](data []T, shape []int) (ort.Value, error) {
	if len(shape) == 0 {
		return ort.NewScalar(data[0])
	}
	var dims ort.Shape
	for _, d := range shape {
		dims = append(dims, int64(d))
	}
	return ort.NewTensor(dims, data)
}
