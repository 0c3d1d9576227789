// Package tensor holds the engine's one array type: dense, row-major and untyped in Go's eyes.
package tensor

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/moot/moot/internal/sizes"
)

// A Tensor is a dense row-major array. Copying a Tensor shares its elements.
// The zero Tensor stands for an omitted value.
type Tensor struct {
	Type  Type
	Shape []int  // empty for a scalar; shared, so never changed in place
	Bytes []byte // the elements
}

// New returns a tensor of zeros.
//
//go:noinline
func New(t Type, shape ...int) Tensor {
	return Tensor{t, shape, Alloc(Count(shape) * t.Size())}
}

// Of returns a tensor that shares data.
func Of[T Element](data []T, shape ...int) Tensor {
	return Tensor{TypeOf[T](), shape, Cast[byte](data)}
}

// Scalar returns a tensor of rank 0.
//
//go:noinline
func Scalar[T Element](v T) Tensor { return Of([]T{v}) }

// FromInts returns a one-dimensional int64 tensor, as ONNX spells shapes and axes.
//
//go:noinline
func FromInts(values ...int) Tensor {
	data := make([]int64, len(values))
	for i, v := range values {
		data[i] = int64(v)
	}
	return Of(data, len(data))
}

// Data returns the elements of t without copying. It panics unless they are Ts.
func Data[T Element](t Tensor) []T {
	if t.Type != TypeOf[T]() && t.Type != Undefined {
		panic(fmt.Sprintf("tensor: %v read as %v", t.Type, TypeOf[T]()))
	}
	return Cast[T](t.Bytes)
}

// Cast views the memory of a slice as elements of another type. Neither may hold pointers.
// Inlined at its hundreds of calls, it would add tens of kilobytes to every service.
//
//go:noinline
func Cast[To, From any](from []From) []To {
	size := len(from) * int(unsafe.Sizeof(*new(From)))
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size/int(unsafe.Sizeof(*new(To))))
}

// Alloc returns size zero bytes, aligned for every Type.
func Alloc(size int) []byte {
	return Cast[byte](make([]uint64, (size+7)/8))[:size]
}

// Count returns the number of elements in a shape that is known to be sane.
func Count(shape []int) int { return sizes.Product(shape) }

// maxCount keeps byte sizes and their sums clear of overflow.
const maxCount = math.MaxInt >> 7

// CheckedCount is Count for a shape from outside. It reports false if a dimension
// is negative or if the product of the non-zero dimensions is absurdly large.
func CheckedCount(shape []int) (int, bool) {
	n := 1
	for _, d := range shape {
		if d < 0 || d > maxCount/n {
			return 0, false
		}
		n *= max(d, 1)
	}
	return Count(shape), true
}

// Len returns the number of elements.
func (t Tensor) Len() int { return Count(t.Shape) }

// Reshape returns a tensor of another shape that shares t's elements.
func (t Tensor) Reshape(shape ...int) Tensor { return Tensor{t.Type, shape, t.Bytes} }

// Clone returns a tensor that shares no elements with t.
func (t Tensor) Clone() Tensor {
	c := Tensor{t.Type, t.Shape, Alloc(len(t.Bytes))}
	copy(c.Bytes, t.Bytes)
	return c
}

// Ints returns a copy of the elements as ints, whatever their type.
func (t Tensor) Ints() []int { return convert[int](t) }

// Floats returns a copy of the elements as float64s, whatever their type.
func (t Tensor) Floats() []float64 { return convert[float64](t) }

func convert[To int | float64](t Tensor) []To {
	switch t.Type {
	case Float32:
		return convertSlice[To](Cast[float32](t.Bytes))
	case Float64:
		return convertSlice[To](Cast[float64](t.Bytes))
	case Int64:
		return convertSlice[To](Cast[int64](t.Bytes))
	case Int32:
		return convertSlice[To](Cast[int32](t.Bytes))
	case Int8:
		return convertSlice[To](Cast[int8](t.Bytes))
	default:
		return convertSlice[To](t.Bytes)
	}
}

func convertSlice[To int | float64, From Number](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}

// String gives the type and shape, and the elements if they are few.
func (t Tensor) String() string {
	if len(t.Bytes) == 0 || t.Len() > 8 {
		return fmt.Sprintf("%v%v", t.Type, t.Shape)
	}
	return fmt.Sprintf("%v%v=%v", t.Type, t.Shape, t.Floats())
}
