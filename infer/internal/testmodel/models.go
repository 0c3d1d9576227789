package testmodel

import (
	"slices"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

// A Model has one float32 input, "x", whose first axis is a batch of independent rows, as each output's is.
type Model struct {
	Name    string
	Example []int // the shape of one row
	build   func(n *Net, x string) []string
}

// Bytes returns the model's file.
func (m Model) Bytes() []byte {
	n := New()
	axes := []any{"batch"}
	for _, size := range m.Example {
		axes = append(axes, size)
	}
	return n.Bytes(m.build(n, n.Input("x", onnx.Float32, axes...))...)
}

// Shape returns the shape of an input with so many rows.
func (m Model) Shape(rows int) []int { return append([]int{rows}, m.Example...) }

// Advocacy is a small net of the advocacy kind, with branches and transposed convolutions.
var Advocacy = Model{"advocacy", []int{1, 12, 12}, advocacy}

// Models are small, and between them use every family of kernels.
var Models = []Model{
	Advocacy,
	{"mobile", []int{3, 18, 22}, mobile},
	{"series", []int{5, 37}, series},
	{"volume", []int{2, 4, 5, 6}, volume},
	{"transformer", []int{7, 24}, transformer},
	{"recurrent", []int{6, 10}, recurrent},
	{"linear", []int{56}, func(n *Net, x string) []string { return []string{n.Linear(x, 56, 444)} }},
	{"functions", []int{67}, functions},
	{"float64", []int{2, 9}, double},
}

func advocacy(n *Net, x string) []string {
	code := n.Do("Relu", n.Conv(x, 1, 16, nil, 3, 3))
	code = n.Pool("MaxPool", n.Do("Relu", n.BatchNorm(n.Conv(code, 16, 24, nil, 3, 3), 24)), 2, 2) // [24, 4, 4]
	var branches []string
	for range 3 {
		y := n.Do("Relu", n.BatchNorm(n.ConvTranspose(code, 24, 16, nil, 2, 2), 16))
		y = n.Do("Relu", n.BatchNorm(n.ConvTranspose(y, 16, 8, Attrs{"strides": []int{2, 2}}, 2, 2), 8))
		y = n.Do("Relu", n.BatchNorm(n.ConvTranspose(y, 8, 4, nil, 3, 3), 4)) // [4, 12, 12]
		branches = append(branches, n.Conv(n.Conv(y, 4, 2, Same(1, 3, 3), 3, 3), 2, 1, nil, 1, 1))
	}
	maps := n.Do("Sigmoid", n.Op("Concat", Attrs{"axis": 1}, branches...))
	y := n.Pool("MaxPool", n.Do("Relu", n.Conv(n.Do("Mul", maps, x), 3, 18, nil, 3, 3)), 2, 2)
	y = n.Do("Relu", n.BatchNorm(n.Linear(n.Do("Flatten", y), 18*5*5, 33), 33))
	return []string{n.Do("Softmax", n.Linear(y, 33, 3)), maps}
}

func mobile(n *Net, x string) []string {
	stem := n.Do("HardSwish", n.Conv(x, 3, 12, Attrs{"strides": []int{2, 2}, "pads": []int{1, 1, 1, 1}}, 3, 3))
	y := n.Do("Clip", n.Conv(stem, 12, 40, nil, 1, 1), n.Scalar(0), n.Scalar(6))
	y = Spellings[0].Apply(n, n.Conv(y, 40, 40, Same(40, 5, 5), 5, 5))
	gate := n.Do("Relu", n.Conv(n.Do("GlobalAveragePool", y), 40, 10, nil, 1, 1))
	y = n.Do("Mul", y, n.Do("HardSigmoid", n.Conv(gate, 10, 40, nil, 1, 1)))
	y = n.Do("Add", stem, n.Conv(y, 40, 12, nil, 1, 1))
	coarse := n.Op("AveragePool", Attrs{"kernel_shape": []int{3, 3}, "strides": []int{2, 2}}, y)
	both := n.Op("Concat", Attrs{"axis": 1}, n.Resize(coarse, "nearest", 1, 1, 2, 2), n.Resize(coarse, "linear", 1, 1, 2, 2))
	both = n.Do("PRelu", n.Conv(both, 24, 20, Attrs{"group": 2, "dilations": []int{2, 1}}, 3, 3), n.Weights(1, 20, 1, 1))
	return []string{n.Do("InstanceNormalization", both, n.Weights(1, 20), n.Weights(1, 20)), n.Do("GlobalMaxPool", y)}
}

func series(n *Net, x string) []string {
	y := n.Do("LeakyRelu", n.Conv(n.Op("Pad", Attrs{"mode": "reflect"}, x, n.Ints(0, 0, 2, 0, 0, 2)), 5, 19, nil, 5))
	y = n.Do("Tanh", n.ConvTranspose(n.Pool("MaxPool", y, 2), 19, 6, Attrs{"strides": []int{3}}, 4))
	y = n.Conv(y, 6, 3, Same(1, 7), 7)
	return []string{y, n.Op("ReduceMean", Attrs{"axes": []int{2}}, y)}
}

func volume(n *Net, x string) []string {
	return []string{n.Pool("AveragePool", n.Do("Elu", n.Conv(x, 2, 9, Same(1, 3, 3, 3), 3, 3, 3)), 2, 2, 2)}
}

func transformer(n *Net, x string) []string {
	heads := func(x string, perm ...int) string {
		return n.Op("Transpose", Attrs{"perm": perm}, n.Do("Reshape", n.Dense(x, 24, 24), n.Ints(0, 7, 3, 8)))
	}
	y := n.LayerNorm(x, 24)
	scores := n.Do("Div", n.Do("MatMul", heads(y, 0, 2, 1, 3), heads(y, 0, 2, 3, 1)), n.Scalar(2.828427))
	y = n.Do("MatMul", n.Do("Softmax", scores), heads(y, 0, 2, 1, 3))
	x = n.Do("Add", x, n.Do("Reshape", n.Op("Transpose", Attrs{"perm": []int{0, 2, 1, 3}}, y), n.Ints(-1, 7, 24)))
	y = Spellings[5].Apply(n, n.Dense(Spellings[4].Apply(n, n.Dense(x, 24, 50)), 50, 24))
	return []string{n.Do("LogSoftmax", y)}
}

func recurrent(n *Net, x string) []string {
	swap := Attrs{"perm": []int{1, 0, 2}}
	y := n.Op("LSTM", Attrs{"hidden_size": 13}, n.Op("Transpose", swap, x), n.Weights(0.5, 1, 52, 10), n.Weights(0.5, 1, 52, 13), n.Weights(0.5, 1, 104))
	y = n.OpN("GRU", 2, Attrs{"hidden_size": 9, "direction": "bidirectional"},
		n.Do("Squeeze", y, n.Ints(1)), n.Weights(0.5, 2, 27, 13), n.Weights(0.5, 2, 27, 9))[1]
	return []string{n.Op("Transpose", swap, y)}
}

// functions includes arguments outside each domain, so that NaNs are among its results.
func functions(n *Net, x string) []string {
	x = n.Do("Mul", x, n.Scalar(5))
	var outputs []string
	for _, op := range []string{
		"Exp", "Log", "Sqrt", "Reciprocal", "Sigmoid", "Tanh", "Erf", "Sin", "Cos", "Atan", "Asinh", "Softplus", "Selu", "Round",
		"Softmax",
	} {
		outputs = append(outputs, n.Do(op, x))
	}
	for _, op := range []string{"ReduceL2", "ReduceMax", "ReduceLogSumExp", "ReduceMean"} {
		outputs = append(outputs, n.Op(op, Attrs{"axes": []int{1}}, x))
	}
	return slices.Concat(outputs, []string{
		n.Do("Pow", x, n.Weights(3, 67)),
		n.Do("Relu", n.Do("Log", x)),
		n.Do("CumSum", x, build.Const(n.Graph, []int64{1})),
		n.Op("Cast", Attrs{"to": int(onnx.Float32)}, n.Op("Cast", Attrs{"to": int(onnx.Int32)}, n.Do("Log", x))),
	})
}

func double(n *Net, x string) []string {
	wide := func(x string) string { return n.Op("Cast", Attrs{"to": int(onnx.Float64)}, x) }
	y := n.Do("Tanh", n.Do("MatMul", wide(x), wide(n.Weights(1, 9, 11))))
	y = n.Do("Softmax", n.Do("Add", n.Do("Mul", y, y), n.Do("Exp", y)))
	// The part that float32 drops shows the low bits.
	high := n.Op("Cast", Attrs{"to": int(onnx.Float32)}, y)
	return []string{high, n.Op("Cast", Attrs{"to": int(onnx.Float32)}, n.Do("Sub", y, wide(high)))}
}
