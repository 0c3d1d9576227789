package infer

import (
	"fmt"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
)

// Type is the type of a tensor's elements. It prints as the Go type does.
type Type = tensor.Type

// The element types.
const (
	Float32 = tensor.Float32
	Float64 = tensor.Float64
	Int64   = tensor.Int64
	Int32   = tensor.Int32
	Int8    = tensor.Int8
	Uint8   = tensor.Uint8
	Bool    = tensor.Bool
)

// Element is the set of Go types that a tensor can hold.
type Element interface {
	float32 | float64 | int64 | int32 | int8 | uint8 | bool
}

// A Tensor is a dense array in row-major order. Copying a Tensor shares its elements.
type Tensor struct{ t tensor.Tensor }

// NewTensor returns a tensor that shares data, without copying it. No shape makes a scalar.
// If the length of data does not match the shape, [Model.Run] returns an error.
func NewTensor[T Element](data []T, shape ...int) Tensor {
	return Tensor{tensor.Of(data, slices.Clone(shape)...)}
}

// Zeros returns a new tensor of zeros, such as the first state of a recurrent model.
// Like make, it panics if the shape is impossible.
func Zeros(t Type, shape ...int) Tensor {
	if _, ok := tensor.CheckedCount(shape); !ok {
		panic(fmt.Sprintf("infer: impossible shape %v", shape))
	}
	return Tensor{tensor.New(t, slices.Clone(shape)...)}
}

// Type returns the type of the elements.
func (t Tensor) Type() Type { return t.t.Type }

// Shape returns a copy of the size of each axis.
func (t Tensor) Shape() []int { return append([]int{}, t.t.Shape...) }

// Values returns the elements of t without copying them, or nil if they are not Ts.
func Values[T Element](t Tensor) []T {
	if t.t.Type != tensor.TypeOf[T]() {
		return nil
	}
	if len(t.t.Bytes) == 0 {
		return []T{}
	}
	return tensor.Cast[T](t.t.Bytes)
}

// Float32s returns the elements without copying them, or nil if they are of another type.
func (t Tensor) Float32s() []float32 { return Values[float32](t) }

// Int64s returns the elements without copying them, or nil if they are of another type.
func (t Tensor) Int64s() []int64 { return Values[int64](t) }

// Data returns the elements without copying them, as a slice of their own type: []float32, []bool and so on.
func (t Tensor) Data() any {
	switch t.t.Type {
	case Float32:
		return Values[float32](t)
	case Float64:
		return Values[float64](t)
	case Int64:
		return Values[int64](t)
	case Int32:
		return Values[int32](t)
	case Int8:
		return Values[int8](t)
	case Uint8:
		return Values[uint8](t)
	case Bool:
		return Values[bool](t)
	default:
		return nil
	}
}

// String gives the type and shape, and the elements if they are few.
func (t Tensor) String() string { return t.t.String() }
