package tensor

import "fmt"

// Type is an element type. Its values are those of ONNX's TensorProto.DataType,
// so a Type can also name a type that the engine does not support.
type Type int32

// The supported element types. Undefined is the type of an omitted value.
const (
	Undefined Type = 0
	Float32   Type = 1
	Uint8     Type = 2
	Int8      Type = 3
	Int32     Type = 6
	Int64     Type = 7
	Bool      Type = 9
	Float64   Type = 11
)

// Number is the set of Go types that arithmetic works on.
type Number interface {
	float32 | float64 | int64 | int32 | int8 | uint8
}

// Element is the set of Go types that a tensor can hold.
type Element interface {
	Number | bool
}

// TypeOf returns the Type whose elements are Ts.
func TypeOf[T Element]() Type {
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
	default:
		return Bool
	}
}

// Size returns the bytes in one element, or 0 if t is not supported.
func (t Type) Size() int {
	switch t {
	case Uint8, Int8, Bool:
		return 1
	case Float32, Int32:
		return 4
	case Float64, Int64:
		return 8
	default:
		return 0
	}
}

// Supported reports whether a tensor can hold elements of type t.
func (t Type) Supported() bool { return t.Size() > 0 }

var typeNames = [...]string{
	"undefined", "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool",
	"float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16",
	"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4",
	"float4e2m1", "float8e8m0", "uint2", "int2",
}

func (t Type) String() string {
	if t < 0 || int(t) >= len(typeNames) {
		return fmt.Sprintf("type %d", int32(t))
	}
	return typeNames[t]
}
