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
	if t.Type.Size() == 0 {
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
	if err := t.Check(); err != nil {
		return tensor.Tensor{}, err
	}
	shape := tensor.Of(t.Dims, len(t.Dims)).Ints()
	if _, ok := tensor.CheckedCount(shape); !ok {
		return tensor.Tensor{}, fmt.Errorf("tensor %q has impossible dimensions %v", t.Name, shape)
	}
	if d.OwnsFile && readsAnyFloat32 && t.Type == tensor.Float32 && len(t.Data) > 0 {
		return tensor.Tensor{Type: t.Type, Shape: shape, Bytes: slices.Clip(t.Data)}, nil
	}
	constant := tensor.New(t.Type, shape...)
	t.CopyTo(constant.Bytes)
	return constant, nil
}

// readsAnyFloat32 says that the processor reads a little-endian float32 at any address, as a file holds them.
const readsAnyFloat32 = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"
