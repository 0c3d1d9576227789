package basic

import (
	"slices"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/sizes"
)

// value is a batch of examples in the new graph. Reshaping is put off until an
// operator needs a particular layout.
type value struct {
	name   string
	shape  []int // one example's, as the old graph sees it
	stored []int // the new graph holds it as [whatever is left, stored...]
}

// view gives v another shape of the same size.
func (v value) view(shape ...int) value {
	require(sizes.Product(shape) == sizes.Product(v.shape), "cannot reshape %v to %v", v.shape, shape)
	v.shape = shape
	return v
}

// as returns the name of v laid out as [whatever is left, dims...].
func (l *lowering) as(v value, dims ...int) string {
	name := v.name
	reshape := func(first int, rest ...int) {
		name = l.graph.Op("Reshape", nil, name, l.graph.Ints(append([]int{first}, rest...)...))
	}
	have := v.stored
	if sizes.Product(dims) != sizes.Product(have) { // Gorgonia infers a -1 correctly only between equal ranks
		if len(have) > 1 {
			reshape(0, sizes.Product(have))
		}
		have = []int{sizes.Product(dims)}
		reshape(-1, have...)
	}
	if !slices.Equal(have, dims) {
		reshape(0, dims...)
	}
	return name
}

// array is a float32 constant.
type array struct {
	data []float32
	dims []int
}

func filled(v float32, dims ...int) array {
	return array{slices.Repeat([]float32{v}, sizes.Product(dims)), dims}
}

func (a array) tensor() *onnx.Tensor { return onnx.NewTensor("", a.data, a.dims...) }

func (a array) transposed() array {
	rows, columns := a.dims[0], a.dims[1]
	t := filled(0, columns, rows)
	for i, v := range a.data {
		t.data[i%columns*rows+i/columns] = v
	}
	return t
}

// broadcast repeats a to the given shape.
func (a array) broadcast(shape ...int) array {
	dims := append(slices.Repeat([]int{1}, len(shape)-len(a.dims)), a.dims...)
	wide := filled(0, shape...)
	for i := range wide.data {
		from, stride := 0, 1
		for axis, rest := len(shape)-1, i; axis >= 0; axis, rest = axis-1, rest/shape[axis] {
			from += rest % shape[axis] % dims[axis] * stride
			stride *= dims[axis]
		}
		wide.data[i] = a.data[from]
	}
	return wide
}

// add puts a in the new graph. Every use gets a copy of its own, since Gorgonia may write to it.
func (l *lowering) add(a array) string { return l.graph.Initializer(a.tensor()) }
