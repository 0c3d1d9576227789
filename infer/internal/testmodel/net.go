// Package testmodel builds the models that the engine's tests run. Their weights come from
// integer arithmetic, so a model has the same bytes on every machine.
package testmodel

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

// Attrs are a node's attributes.
type Attrs = build.Attrs

// A Net is a graph under construction, with a source of weights.
type Net struct {
	*build.Graph
	source *rand.PCG
}

// New returns an empty Net.
func New() *Net { return &Net{build.New("test"), rand.NewPCG(1, 2)} }

// Bytes returns the model's file, with the given float32 values as outputs under their own names.
func (n *Net) Bytes(outputs ...string) []byte {
	for _, name := range outputs {
		n.Outputs = append(n.Outputs, onnx.ValueInfo{Name: name, Type: onnx.Float32})
	}
	return onnx.Encode(n.Model())
}

// Noise returns values spread evenly over [-1, 1).
func Noise(seed uint64, shape ...int) []float32 { return noise(rand.NewPCG(seed, 0), 1, shape) }

func noise(source *rand.PCG, scale float32, shape []int) []float32 {
	values := make([]float32, tensor.Count(shape))
	for i := range values {
		values[i] = float32(int32(source.Uint64())>>8) / (1 << 23) * scale
	}
	return values
}

// Weights adds a constant with values in [-scale, scale).
func (n *Net) Weights(scale float32, shape ...int) string {
	return build.Const(n.Graph, noise(n.source, scale, shape), shape...)
}

// Scalar adds a float32 constant of rank 0.
func (n *Net) Scalar(v float32) string { return build.Const(n.Graph, []float32{v}) }

// Do adds a node without attributes.
func (n *Net) Do(op string, inputs ...string) string { return n.Op(op, nil, inputs...) }

// gain keeps the results of a sum over so many terms near the size of its inputs.
func gain(terms int) float32 { return float32(math.Sqrt(3 / float64(terms))) }

// Conv adds a convolution with a bias. The attributes may give its group.
func (n *Net) Conv(x string, in, out int, attrs Attrs, kernel ...int) string {
	shape := append([]int{out, in / groupOf(attrs)}, kernel...)
	return n.Op("Conv", attrs, x, n.Weights(gain(tensor.Count(shape[1:])), shape...), n.Weights(0.3, out))
}

// ConvTranspose is Conv for a transposed convolution.
func (n *Net) ConvTranspose(x string, in, out int, attrs Attrs, kernel ...int) string {
	shape := append([]int{in, out / groupOf(attrs)}, kernel...)
	return n.Op("ConvTranspose", attrs, x, n.Weights(gain(in*tensor.Count(kernel)), shape...), n.Weights(0.3, out))
}

func groupOf(attrs Attrs) int {
	if group, ok := attrs["group"].(int); ok {
		return group
	}
	return 1
}

// Linear adds a Gemm, as PyTorch writes one.
func (n *Net) Linear(x string, in, out int) string {
	return n.Op("Gemm", Attrs{"transB": 1}, x, n.Weights(gain(in), out, in), n.Weights(0.3, out))
}

// Dense adds a MatMul and an Add, as TensorFlow writes them.
func (n *Net) Dense(x string, in, out int) string {
	return n.Do("Add", n.Do("MatMul", x, n.Weights(gain(in), in, out)), n.Weights(0.3, out))
}

// BatchNorm adds a BatchNormalization.
func (n *Net) BatchNorm(x string, channels int) string {
	variance := noise(n.source, 0.5, []int{channels})
	for i := range variance {
		variance[i]++
	}
	return n.Do("BatchNormalization", x, n.Weights(1, channels), n.Weights(0.3, channels), n.Weights(0.3, channels),
		build.Const(n.Graph, variance, channels))
}

// Pool adds a pooling whose stride is its window.
func (n *Net) Pool(op, x string, window ...int) string {
	return n.Op(op, Attrs{"kernel_shape": window, "strides": window}, x)
}

// Resize adds a Resize by the given scale for each axis.
func (n *Net) Resize(x, mode string, scales ...float32) string {
	return n.Op("Resize", Attrs{"mode": mode}, x, "", build.Const(n.Graph, scales, len(scales)))
}

// LayerNorm spells layer normalization as exporters did before opset 17.
func (n *Net) LayerNorm(x string, width int) string {
	last := Attrs{"axes": []int{-1}}
	centred := n.Do("Sub", x, n.Op("ReduceMean", last, x))
	variance := n.Op("ReduceMean", last, n.Do("Pow", centred, n.Scalar(2)))
	unit := n.Do("Div", centred, n.Do("Sqrt", n.Do("Add", variance, n.Scalar(0.01))))
	return n.Do("Add", n.Do("Mul", unit, n.Weights(1, width)), n.Weights(0.3, width))
}

// A Spelling is an activation written with simpler operators, and the operator that it equals.
type Spelling struct {
	Op    string
	Apply func(n *Net, x string) string
}

// Spellings are those of PyTorch, Paddle and tf2onnx.
var Spellings = []Spelling{
	{"Swish", func(n *Net, x string) string { return n.Do("Mul", x, n.Do("Sigmoid", x)) }},
	{"HardSwish", func(n *Net, x string) string {
		return n.Do("Mul", n.Op("HardSigmoid", Attrs{"alpha": 1.0 / 6}, x), x)
	}},
	{"HardSwish", func(n *Net, x string) string { return n.Do("Div", n.Do("Mul", x, n.relu6Of(x)), n.Scalar(6)) }},
	{"HardSwish", func(n *Net, x string) string {
		return n.Do("Mul", x, n.Do("Mul", n.relu6Of(x), n.Scalar(0.16666667)))
	}},
	{"Gelu", func(n *Net, x string) string {
		gate := n.Do("Add", n.Do("Erf", n.Do("Div", x, n.Scalar(math.Sqrt2))), n.Scalar(1))
		return n.Do("Mul", n.Do("Mul", x, gate), n.Scalar(0.5))
	}},
	{"Gelu", func(n *Net, x string) string {
		inner := n.Do("Add", x, n.Do("Mul", n.Scalar(0.044715), n.Do("Pow", x, n.Scalar(3))))
		gate := n.Do("Add", n.Scalar(1), n.Do("Tanh", n.Do("Mul", inner, n.Scalar(0.7978846))))
		return n.Do("Mul", n.Do("Mul", n.Scalar(0.5), x), gate)
	}},
}

func (n *Net) relu6Of(x string) string {
	return n.Do("Clip", n.Do("Add", x, n.Scalar(3)), n.Scalar(0), n.Scalar(6))
}

// Same returns the attributes of a convolution that keeps the size of its input.
func Same(group int, kernel ...int) Attrs {
	var pads []int
	for _, k := range kernel {
		pads = append(pads, k/2)
	}
	return Attrs{"group": group, "pads": slices.Concat(pads, pads)}
}
