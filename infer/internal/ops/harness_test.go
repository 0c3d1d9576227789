package ops_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

type attrs = build.Attrs

// An array is a tensor of any type, for naive references. The zero array is an omitted input.
type array struct {
	element infer.Type
	shape   []int
	data    []float64
}

// tabulate returns the float32 array whose element at each index is f of it.
func tabulate(shape []int, f func(index []int) float64) array {
	a := array{infer.Float32, shape, make([]float64, tensor.Count(shape))}
	for i := range a.data {
		index, rest := make([]int, len(shape)), i
		for axis, n := range slices.Backward(shape) {
			index[axis], rest = rest%n, rest/n
		}
		a.data[i] = f(index)
	}
	return a
}

// at returns an element, broadcasting the array to the rank of the index.
func (a array) at(index ...int) float64 {
	offset := 0
	for axis, n := range a.shape {
		offset = offset*n + min(index[len(index)-len(a.shape)+axis], n-1)
	}
	return a.data[offset]
}

func (a array) as(element infer.Type) array { return array{element, a.shape, a.data} }

func (a array) shaped(shape ...int) array { return array{a.element, shape, a.data} }

func (a array) mapped(f func(float64) float64) array {
	return tabulate(a.shape, func(i []int) float64 { return f(a.at(i...)) }).as(a.element)
}

// noise returns multiples of 1/64 in [-2, 2), which depend only on the shape.
func noise(shape ...int) array { return seededNoise(uint64(tensor.Count(shape)), shape) }

func seededNoise(seed uint64, shape []int) array {
	source := rand.New(rand.NewPCG(seed, 1))
	return tabulate(shape, func([]int) float64 { return float64(source.IntN(256)-128) / 64 })
}

func floats(values ...float64) array { return array{infer.Float32, []int{len(values)}, values} }

func scalar(value float64) array { return floats(value).shaped() }

func ints(values ...int) array {
	return tabulate([]int{len(values)}, func(i []int) float64 { return float64(values[i[0]]) }).as(infer.Int64)
}

func integer(value int) array { return ints(value).shaped() }

// replaced returns a copy of s with another value at i.
func replaced(s []int, i, value int) []int {
	s = slices.Clone(s)
	s[i] = value
	return s
}

// drawShape favours short axes, but makes one long enough for vectors and their tails.
func drawShape(t *rapid.T, leastRank int) []int {
	shape := rapid.SliceOfN(rapid.IntRange(1, 4), leastRank, 4).Draw(t, "shape")
	if len(shape) > 0 {
		shape[drawAxis(t, shape)] = rapid.SampledFrom([]int{1, 5, 17, 33, 70, 300}).Draw(t, "length")
	}
	return shape
}

func drawAxis(t *rapid.T, shape []int) int { return rapid.IntRange(0, len(shape)-1).Draw(t, "axis") }

func drawNoise(t *rapid.T, shape ...int) array {
	return seededNoise(rapid.Uint64().Draw(t, "seed"), shape)
}

// drawWhole returns whole numbers from 0 to 8, in a type from each class that has its own loops.
func drawWhole(t *rapid.T, shape []int) array {
	element := rapid.SampledFrom([]infer.Type{infer.Float32, infer.Float64, infer.Int64, infer.Int32, infer.Uint8}).Draw(t, "type")
	return drawNoise(t, shape...).mapped(func(x float64) float64 { return math.Floor(2*x + 4.5) }).as(element)
}

// A node is a model of one operator.
type node struct {
	op      string
	attrs   attrs
	in      []array
	outputs int // 0 means 1
	opset   int // 0 means the latest
}

func op(name string, a attrs, in ...array) node { return node{op: name, attrs: a, in: in} }

func (n node) inOpset(opset int) node {
	n.opset = opset
	return n
}

func (n node) giving(outputs int) node {
	n.outputs = outputs
	return n
}

// load makes initializers of the inputs from the given one on, and returns the others.
func (n node) load(firstConstant int, options ...infer.Option) (*infer.Model, map[string]infer.Tensor, error) {
	g, inputs, names := build.New("test"), map[string]infer.Tensor{}, make([]string, len(n.in))
	if g.Opset = int64(n.opset); n.opset == 0 {
		g.Opset = graph.LatestOpset
	}
	for i, a := range n.in {
		if a.element == tensor.Undefined {
			continue
		}
		x, constant := a.tensors()
		if i >= firstConstant {
			names[i] = g.Initializer(constant)
		} else {
			names[i] = fmt.Sprint("x", i)
			inputs[names[i]], g.Inputs = x, append(g.Inputs, onnx.ValueInfo{Name: names[i], Type: a.element})
		}
	}
	for _, name := range g.OpN(n.op, max(n.outputs, 1), n.attrs, names...) {
		g.Outputs = append(g.Outputs, onnx.ValueInfo{Name: name})
	}
	model, err := infer.Parse(onnx.Encode(g.Model()), options...)
	return model, inputs, err
}

func (a array) tensors() (infer.Tensor, *onnx.Tensor) {
	switch a.element {
	case infer.Float32:
		return convert(a, func(v float64) float32 { return float32(v) })
	case infer.Float64:
		return convert(a, func(v float64) float64 { return v })
	case infer.Int32:
		return convert(a, func(v float64) int32 { return int32(saturate(v)) })
	case infer.Int8:
		return convert(a, func(v float64) int8 { return int8(saturate(v)) })
	case infer.Uint8:
		return convert(a, func(v float64) uint8 { return uint8(saturate(v)) })
	case infer.Bool:
		return convert(a, func(v float64) bool { return v > 0 })
	default:
		return convert(a, saturate)
	}
}

func saturate(v float64) int64 {
	if v >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(v, math.MinInt64))
}

func convert[T infer.Element](a array, f func(float64) T) (infer.Tensor, *onnx.Tensor) {
	values := make([]T, len(a.data))
	for i, v := range a.data {
		values[i] = f(v)
	}
	return infer.NewTensor(values, a.shape...), onnx.NewTensor("", values, a.shape...)
}

func toArray(x infer.Tensor) array {
	values := reflect.ValueOf(x.Data())
	a := array{x.Type(), x.Shape(), make([]float64, values.Len())}
	for i := range a.data {
		if v := values.Index(i); x.Type() != infer.Bool {
			a.data[i] = v.Convert(reflect.TypeFor[float64]()).Float()
		} else if v.Bool() {
			a.data[i] = 1
		}
	}
	return a
}

func (n node) run(firstConstant int, options ...infer.Option) ([]array, error) {
	model, inputs, err := n.load(firstConstant, options...)
	if err != nil {
		return nil, err
	}
	outputs, err := model.Run(context.Background(), inputs)
	if err != nil {
		return nil, err
	}
	var arrays []array
	for _, info := range model.Outputs() {
		arrays = append(arrays, toArray(outputs[info.Name]))
	}
	return arrays, nil
}

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// check compares the node's outputs with want, both with its later inputs constant and with none.
func (n node) check(t failer, want ...array) {
	t.Helper()
	for threads, firstConstant := range []int{1, len(n.in)} {
		got, err := n.giving(len(want)).run(firstConstant, infer.WithThreads(threads+1))
		if err != nil {
			t.Fatalf("%s: %v", n.op, err)
		}
		for i, w := range want {
			if got[i].element != w.element || !slices.Equal(got[i].shape, w.shape) {
				t.Fatalf("%s: output %d is %v%v, want %v%v", n.op, i, got[i].element, got[i].shape, w.element, w.shape)
			}
			for k, v := range w.data {
				g := got[i].data[k]
				if g != v && !(math.Abs(g-v)/(1+math.Abs(v)) <= 2e-5) && (!math.IsNaN(g) || !math.IsNaN(v)) {
					t.Fatalf("%s %v: element %d of output %d is %v, want %v", n.op, n.attrs, k, i, g, v)
				}
			}
		}
	}
}
