package graph

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/internal/onnx"
)

// tensor reads t's elements. One of an unsupported type comes back with its type alone.
func (d *Decoder) tensor(t *onnx.Tensor) (tensor.Tensor, error) {
	read := readers[t.Type]
	if read == nil {
		d.Unsupported.Add(fmt.Sprintf("constant of type %v", t.Type))
		return tensor.Tensor{Type: t.Type}, nil
	}
	if t.External != nil {
		data, err := d.External(t)
		if err != nil {
			return tensor.Tensor{}, err
		}
		t = &onnx.Tensor{Name: t.Name, Type: t.Type, Dims: t.Dims, Data: data}
	}
	if count, err := t.Len(); err == nil && d.OwnsFile && readsAnyFloat32 && t.Type == tensor.Float32 && count > 0 && len(t.Data) == 4*count {
		return tensor.Tensor{Type: t.Type, Shape: shapeOf(t), Bytes: slices.Clip(t.Data)}, nil
	}
	return read(t)
}

// readsAnyFloat32 says that the processor reads a little-endian float32 at any address, as a file holds them.
const readsAnyFloat32 = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"

func shapeOf(t *onnx.Tensor) []int { return tensor.Of(t.Dims, len(t.Dims)).Ints() }

var readers = map[tensor.Type]func(*onnx.Tensor) (tensor.Tensor, error){
	tensor.Float32: read[float32], tensor.Float64: read[float64], tensor.Int64: read[int64],
	tensor.Int32: read[int32], tensor.Int8: read[int8], tensor.Uint8: read[uint8], tensor.Bool: read[bool],
}

func read[T tensor.Element](t *onnx.Tensor) (tensor.Tensor, error) {
	values, err := onnx.Values[T](t)
	if err != nil {
		return tensor.Tensor{}, err
	}
	shape := shapeOf(t)
	if _, ok := tensor.CheckedCount(shape); !ok {
		return tensor.Tensor{}, fmt.Errorf("tensor %q has impossible dimensions %v", t.Name, shape)
	}
	return tensor.Of(values, shape...), nil
}
