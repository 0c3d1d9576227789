package onnx

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// DataType is a TensorProto.DataType.
type DataType int32

// The element types that have a Go counterpart in [Element].
const (
	Float32 DataType = 1
	Uint8   DataType = 2
	Int8    DataType = 3
	Int32   DataType = 6
	Int64   DataType = 7
	Bool    DataType = 9
	Float64 DataType = 11
)

var typeNames = [...]string{
	"undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
	"float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
	"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
	"uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2",
}

func (t DataType) String() string {
	if t < 0 || int(t) >= len(typeNames) {
		return fmt.Sprintf("type %d", int32(t))
	}
	return typeNames[t]
}

// Size returns the bytes in one element, or 0 for a type outside [Element].
func (t DataType) Size() int {
	switch t {
	case Uint8, Int8, Bool:
		return 1
	case Float32, Int32:
		return 4
	case Int64, Float64:
		return 8
	}
	return 0
}

// Element is the set of Go types that a tensor's data converts to and from.
type Element interface {
	float32 | float64 | int64 | int32 | int8 | uint8 | bool
}

// TypeOf returns the ONNX type of T.
func TypeOf[T Element]() DataType {
	switch any(*new(T)).(type) {
	case float32:
		return Float32
	case float64:
		return Float64
	case int64:
		return Int64
	case int32:
		return Int32
	case int8:
		return Int8
	case uint8:
		return Uint8
	}
	return Bool
}

// Tensor is a TensorProto.
type Tensor struct {
	Name string
	Type DataType
	Dims []int64
	// Data is little-endian, whichever field of the file held it. It may alias
	// the decoded bytes, and is not checked against Dims until [Tensor.Check].
	Data []byte
	// External holds "location", "offset" and "length" if the data is in another file.
	External map[string]string
}

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// NewTensor copies values into a tensor. No dims make a scalar.
func NewTensor[T Element](name string, values []T, dims ...int) *Tensor {
	t := &Tensor{Name: name, Type: TypeOf[T](), Dims: make([]int64, len(dims))}
	for i, d := range dims {
		t.Dims[i] = int64(d)
	}
	t.Data, _ = binary.Append(nil, binary.LittleEndian, values) // every Element has a fixed size
	return t
}

// Len returns the number of elements that Dims describe.
func (t *Tensor) Len() (int, error) {
	count, span := int64(1), int64(1) // span ignores empty axes, so that strides cannot overflow either
	for _, d := range t.Dims {
		if d < 0 || d > math.MaxInt/8/span {
			return 0, fmt.Errorf("tensor %q has impossible dimensions %v", t.Name, t.Dims)
		}
		count *= d
		span *= max(d, 1)
	}
	return int(count), nil
}

// Check reports whether the length of Data suits Dims.
func (t *Tensor) Check() error {
	n, err := t.Len()
	if want := n * t.Type.Size(); err == nil && len(t.Data) != want {
		return fmt.Errorf("tensor %q, %v%v, holds %d bytes instead of %d", t.Name, t.Type, t.Dims, len(t.Data), want)
	}
	return err
}

// CopyTo fills memory, which is as long as Data, with the elements as Go holds them.
func (t *Tensor) CopyTo(memory []byte) {
	copy(memory, t.Data)
	switch size := t.Type.Size(); {
	case t.Type == Bool:
		for i, b := range memory {
			memory[i] = min(b, 1)
		}
	case !littleEndian:
		for element := range slices.Chunk(memory, size) {
			slices.Reverse(element)
		}
	}
}

// Values returns a copy of t's data, after checking its type and length.
func Values[T Element](t *Tensor) ([]T, error) {
	if want := TypeOf[T](); t.Type != want {
		return nil, fmt.Errorf("tensor %q is %v, not %v", t.Name, t.Type, want)
	}
	if err := t.Check(); err != nil {
		return nil, err
	}
	values := make([]T, len(t.Data)/t.Type.Size())
	t.CopyTo(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(t.Data)))
	return values, nil
}
