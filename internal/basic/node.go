package basic

import (
	"reflect"
	"slices"

	"github.com/moot/moot/internal/onnx"
)

// node is a node being rewritten. An attribute that its rule does not read is refused.
type node struct {
	*onnx.Node
	read []string
}

func attribute[T any](n *node, name string, absent T) T {
	n.read = append(n.read, name)
	if v, ok := n.Attribute(name).(T); ok {
		return v
	}
	return absent
}

// only requires an attribute to be absent or to have the given value.
func only[T any](n *node, name string, want T) {
	require(reflect.DeepEqual(attribute(n, name, want), want), "%s must be %v", name, want)
}

// ints reads a list attribute that defaults to count copies of fill.
func (n *node) ints(name string, count int, fill int64) []int {
	return toInts(attribute(n, name, slices.Repeat([]int64{fill}, count)))
}

// axis turns an axis of a batched value into one of an example's shape.
func axis(a int, v value) int {
	if a < 0 {
		a += len(v.shape) + 1
	}
	require(a > 0, "it works across the batch")
	return a - 1
}

func (n *node) has(input int) bool { return input < len(n.Inputs) && n.Inputs[input] != "" }

func (l *lowering) value(n *node, input int) value {
	v, ok := l.values[n.Inputs[input]]
	require(ok, "input %d is a constant", input)
	return v
}

func constant[T onnx.Element](l *lowering, n *node, input int) ([]T, []int) {
	require(n.has(input) && l.constants[n.Inputs[input]] != nil, "input %d is not a constant", input)
	t := l.constants[n.Inputs[input]]
	values, err := onnx.Values[T](t)
	require(err == nil, "%v", err)
	return values, toInts(t.Dims)
}

func (l *lowering) ints(n *node, input int) []int {
	values, _ := constant[int64](l, n, input)
	return toInts(values)
}

func (l *lowering) weights(n *node, input int) array {
	values, dims := constant[float32](l, n, input)
	return array{values, dims}
}

func toInts(wide []int64) []int {
	values := make([]int, len(wide))
	for i, v := range wide {
		values[i] = int(v)
	}
	return values
}
