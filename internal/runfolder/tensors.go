package runfolder

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/moot/moot/internal/sizes"
)

// Tensor is a row-major float32 array.
type Tensor struct {
	Shape []int
	Data  []float32
}

// Tensors is a set of tensors by name.
type Tensors map[string]Tensor

// Add puts every tensor of group into t, with prefix before its name.
func (t Tensors) Add(prefix string, group Tensors) {
	for name, tensor := range group {
		t[prefix+name] = tensor
	}
}

// Under returns the tensors whose names start with prefix, without it.
func (t Tensors) Under(prefix string) Tensors {
	group := Tensors{}
	for name, tensor := range t {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			group[rest] = tensor
		}
	}
	return group
}

// CheckFinite returns an error that names the first tensor holding a NaN or an infinity.
func (t Tensors) CheckFinite() error {
	notFinite := func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) }
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if slices.ContainsFunc(t[name].Data, notFinite) {
			return fmt.Errorf("%s is not finite", name)
		}
	}
	return nil
}

// view presents a Tensor to the safetensors writer, whose own view type refuses scalars.
type view struct{ tensor Tensor }

func (view) DType() safetensors.DType { return safetensors.F32 }

func (v view) DataLen() uint64 { return 4 * uint64(len(v.tensor.Data)) }

func (v view) Shape() []uint64 {
	shape := make([]uint64, len(v.tensor.Shape))
	for axis, size := range v.tensor.Shape {
		shape[axis] = uint64(size)
	}
	return shape
}

func (v view) Data() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, v.tensor.Data) // it fails only for other types
	return data
}

// encode returns a safetensors file. Equal arguments give equal bytes.
func (t Tensors) encode(metadata map[string]string) ([]byte, error) {
	views := make(map[string]view, len(t))
	for name, tensor := range t {
		if sizes.Product(tensor.Shape) != len(tensor.Data) {
			return nil, fmt.Errorf("tensor %s has shape %v but %d values", name, tensor.Shape, len(tensor.Data))
		}
		views[name] = view{tensor}
	}
	return safetensors.Serialize(views, metadata)
}

// decodeTensors parses a safetensors file into its tensors and its metadata.
func decodeTensors(file []byte) (Tensors, map[string]string, error) {
	headerSize, header, err := safetensors.ReadMetadata(file)
	if err != nil {
		return nil, nil, err
	}
	body := file[8+headerSize:]
	tensors := Tensors{}
	for name, info := range header.Tensors() {
		if info.DType != safetensors.F32 {
			return nil, nil, fmt.Errorf("tensor %s is %v, not F32", name, info.DType)
		}
		data := body[info.DataOffsets[0]:info.DataOffsets[1]]
		tensor := Tensor{Shape: make([]int, len(info.Shape)), Data: make([]float32, len(data)/4)}
		for axis, size := range info.Shape {
			tensor.Shape[axis] = int(size)
		}
		if _, err := binary.Decode(data, binary.LittleEndian, tensor.Data); err != nil {
			return nil, nil, err
		}
		tensors[name] = tensor
	}
	return tensors, header.Metadata(), nil
}
