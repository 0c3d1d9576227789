package tensor

import "github.com/moot/moot/internal/onnx"

// Type is an element type. It can also name one that the engine does not support, whose Size is 0.
type Type = onnx.DataType

// The supported element types. Undefined is the type of an omitted value.
const (
	Undefined Type = 0
	Float32        = onnx.Float32
	Float64        = onnx.Float64
	Int64          = onnx.Int64
	Int32          = onnx.Int32
	Int8           = onnx.Int8
	Uint8          = onnx.Uint8
	Bool           = onnx.Bool
)

// Number is the set of Go types that arithmetic works on.
type Number interface {
	float32 | float64 | int64 | int32 | int8 | uint8
}

// Element is the set of Go types that a tensor can hold.
type Element = onnx.Element

// TypeOf returns the Type whose elements are Ts.
func TypeOf[T Element]() Type { return onnx.TypeOf[T]() }
