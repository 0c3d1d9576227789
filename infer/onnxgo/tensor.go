package onnxgo

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"gorgonia.org/tensor"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
)

// fromGorgonia shares t's elements, unless it is a view or transposed.
func fromGorgonia(t tensor.Tensor) (infer.Tensor, error) {
	if t.DataOrder().IsColMajor() && t.Dims() > 1 {
		return infer.Tensor{}, fmt.Errorf("%w: the tensor is column-major", infer.ErrInput)
	}
	t = tensor.Materialize(t)
	switch t.Dtype() {
	case tensor.Float32:
		return typed[float32](t), nil
	case tensor.Float64:
		return typed[float64](t), nil
	case tensor.Int64:
		return typed[int64](t), nil
	case tensor.Int32:
		return typed[int32](t), nil
	case tensor.Int8:
		return typed[int8](t), nil
	case tensor.Uint8:
		return typed[uint8](t), nil
	case tensor.Bool:
		return typed[bool](t), nil
	}
	return infer.Tensor{}, fmt.Errorf("%w: no model takes a tensor of %v", infer.ErrInput, t.Dtype())
}

func typed[T infer.Element](t tensor.Tensor) infer.Tensor {
	if t.Size() == 0 && t.Dims() > 0 {
		return infer.NewTensor([]T{}, t.Shape()...)
	}
	if scalar, ok := t.Data().(T); ok {
		return infer.NewTensor([]T{scalar}, t.Shape()...)
	}
	return infer.NewTensor(t.Data().([]T), t.Shape()...)
}

func toGorgonia(t infer.Tensor) tensor.Tensor {
	elements := reflect.ValueOf(t.Data())
	switch {
	case len(t.Shape()) == 0:
		return tensor.New(tensor.FromScalar(elements.Index(0).Interface()))
	case elements.Len() == 0:
		return tensor.New(tensor.WithShape(t.Shape()...), tensor.Of(tensor.Dtype{Type: elements.Type().Elem()}))
	}
	return tensor.New(tensor.WithShape(t.Shape()...), tensor.WithBacking(t.Data()))
}

func toConstant(name string, t tensor.Tensor) (*onnx.Tensor, error) {
	dense, err := fromGorgonia(t)
	if err != nil {
		return nil, fmt.Errorf("constant %q: %w", name, err)
	}
	constant := &onnx.Tensor{Name: name, Type: dense.Type()}
	for _, d := range dense.Shape() {
		constant.Dims = append(constant.Dims, int64(d))
	}
	constant.Data, err = binary.Append(nil, binary.LittleEndian, dense.Data())
	return constant, err
}
