package ops_test

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/internal/onnx"
)

// samples returns valid uses of every operator, with data of the given type. An operator's first
// sample is the one that accepts the most types.
func samples(element infer.Type) []node {
	x := func(shape ...int) array { return noise(shape...).as(element) }
	positive := func(shape ...int) array { return x(shape...).mapped(func(v float64) float64 { return v + 3 }) }
	flags := func(shape ...int) array { return noise(shape...).as(infer.Bool) }
	var nodes []node
	add := func(names string, a attrs, in ...array) {
		for name := range strings.FieldsSeq(names) {
			nodes = append(nodes, op(name, a, in...))
		}
	}

	add(`Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish
		LeakyRelu Log Mish Neg Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish
		Tan Tanh ThresholdedRelu IsInf IsNaN Not BitwiseNot Identity Dropout Shape Size NonZero EyeLike`, nil, x(3, 67))
	add("Gelu", attrs{"approximate": "tanh"}, x(67))
	add(`Add Sub Mul Div Max Min Mod PRelu Equal Less LessOrEqual Greater GreaterOrEqual
		And Or Xor BitwiseAnd BitwiseOr BitwiseXor`, nil, x(2, 3, 19), positive(3, 1))
	add("BitShift", attrs{"direction": "LEFT"}, x(5), positive(5))
	add("Pow", nil, positive(3, 19), x(19))
	add("Pow", nil, positive(3, 19), scalar(0.3))
	add("Sum Mean", nil, x(2, 19), x(19), x(2, 1))
	add("Clip", nil, x(67), x(), positive())
	add("Where", nil, flags(3, 19), x(19), x(3, 1))
	add("Cast", attrs{"to": int(infer.Int8)}, x(19))
	add("CastLike", nil, x(19), ints(0))

	add("Reshape", nil, x(2, 3, 4), ints(0, -1, 2))
	add("Flatten", attrs{"axis": 2}, x(2, 3, 4))
	add("Squeeze Unsqueeze", nil, x(2, 1, 4), ints(1))
	add("Transpose", attrs{"perm": []int{2, 0, 1}}, x(2, 19, 5))
	add("Expand Tile", nil, x(2, 1, 4), ints(2, 3, 1))
	add("Slice", nil, x(5, 19), ints(4, 1), ints(0, -1), ints(0, 1), ints(-2, 3))
	add("Concat", attrs{"axis": 1}, x(2, 3), x(2, 19))
	add("DepthToSpace SpaceToDepth", attrs{"blocksize": 2}, x(2, 4, 2, 6))
	for _, mode := range []string{"constant", "reflect", "edge", "wrap"} {
		add("Pad", attrs{"mode": mode}, x(2, 3, 5), ints(1, 2, -1, 1), x(), ints(1, 2))
	}
	add("CenterCropPad", attrs{"axes": []int{0, 1}}, x(3, 8), ints(6, 3))
	add("Trilu", nil, x(2, 4, 5), integer(1))
	add("Range", nil, x(), positive(), scalar(1).as(element))
	add("OneHot", attrs{"axis": 1}, ints(0, 2, -1), integer(3), x(2))
	_, value := x(1).tensors()
	add("Constant", attrs{"value": value})
	add("ConstantOfShape", attrs{"value": value}, ints(2, 3))

	add("Gather", attrs{"axis": 1}, x(2, 3, 4), ints(2, -3))
	add("GatherElements", attrs{"axis": 1}, x(2, 3), ints(2, -3).shaped(2, 1))
	add("GatherND", attrs{"batch_dims": 1}, x(2, 3, 4), ints(2, -3).shaped(2, 1))
	add("Scatter ScatterElements", attrs{"axis": 1}, x(2, 3), ints(2, -3).shaped(2, 1), x(2, 1))
	add("ScatterND", attrs{"reduction": "add"}, x(3, 4), ints(2, -1).shaped(2, 1), x(2, 4))
	add("ReverseSequence", nil, x(4, 2, 3), ints(3, 0))
	add("Compress", attrs{"axis": 1}, x(2, 9), flags(9))

	const reductions = `ReduceSum ReduceMean ReduceProd ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp`
	add(reductions, nil, x(2, 3, 37), ints(0, 2))
	add(reductions, attrs{"keepdims": 0}, x(2, 70, 3), ints(1))
	add("ArgMax ArgMin Softmax LogSoftmax Hardmax LpNormalization", attrs{"axis": 1}, x(2, 37, 3))
	add("Softmax", nil, x(5, 37))
	add("Softmax", nil, x(37, 5))
	add("CumSum CumProd", attrs{"reverse": 1}, x(2, 9, 3), integer(1))
	add("BatchNormalization", nil, x(2, 3, 19), x(3), x(3), x(3), positive(3))
	add("InstanceNormalization", nil, x(2, 3, 19), x(3), x(3))
	add("GroupNormalization", attrs{"num_groups": 2}, x(2, 4, 19), x(4), x(4))
	add("RMSNormalization", attrs{"axis": 1}, x(2, 3, 19), x(19))
	add("MeanVarianceNormalization", attrs{"axes": []int{0, 2}}, x(2, 3, 19))
	add("LRN", attrs{"size": 3}, x(2, 5, 2, 3))
	add("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", attrs{"ignore_index": 1}, x(3, 4), ints(0, 1, 3), positive(4))

	add("Resize", nil, x(1, 2, 4, 5), array{}, floats(1, 1, 2, 0.7))
	add("Resize", attrs{"mode": "linear", "keep_aspect_ratio_policy": "not_larger", "axes": []int{2, 3}}, x(1, 2, 4, 5), array{}, array{}, ints(7, 11))
	add("Resize", attrs{"mode": "cubic", "antialias": 1, "coordinate_transformation_mode": "tf_crop_and_resize"},
		x(9, 11), floats(-0.1, 0.2, 0.8, 0.9), floats(0.6, 1.3))
	add("GridSample", attrs{"mode": "cubic", "padding_mode": "reflection"}, x(2, 3, 4, 5), x(2, 3, 3, 2))
	add("GridSample", nil, x(1, 2, 3, 4, 5), x(1, 2, 3, 3, 3))
	add("AffineGrid", nil, x(2, 2, 3), ints(2, 1, 3, 7))
	add("NonMaxSuppression", nil, x(2, 9, 4), x(2, 3, 9), integer(4), scalar(0.2).as(element), x())
	add("DFT", nil, x(2, 21, 2), integer(20), integer(1))
	add("DFT", attrs{"inverse": 1, "onesided": 1}, x(2, 7, 2))
	add("STFT", nil, x(2, 40, 1), integer(7), x(12), integer(12))
	add("HannWindow HammingWindow BlackmanWindow", attrs{"output_datatype": int(element)}, integer(19))

	add("Einsum", attrs{"equation": "...ij,jjk,k->i..."}, x(2, 3, 4), x(4, 4, 5), x(5))
	add("RotaryEmbedding", attrs{"num_heads": 2, "rotary_embedding_dim": 4}, x(2, 3, 12), x(5, 2), x(5, 2), ints(0, 1, 2, 4, 3, 2).shaped(2, 3))
	add("MatMul Gemm", nil, x(3, 4), x(4, 5))
	add("Conv ConvTranspose", nil, x(1, 2, 5, 5), x(2, 2, 3, 3))
	add("MaxPool AveragePool LpPool", attrs{"kernel_shape": []int{2, 2}}, x(1, 2, 5, 5))
	add("GlobalMaxPool GlobalAveragePool GlobalLpPool", nil, x(1, 2, 5, 5))
	add("MaxUnpool", attrs{"kernel_shape": []int{2}, "strides": []int{2}}, x(1, 1, 2), ints(1, 2).shaped(1, 1, 2))
	branch := &onnx.Graph{Initializers: []*onnx.Tensor{named("c", value)}, Outputs: []onnx.ValueInfo{{Name: "c"}}}
	add("If", attrs{"then_branch": branch, "else_branch": branch}, flags(1))

	both, lengths := attrs{"direction": "bidirectional", "hidden_size": 5}, ints(3, 1).as(infer.Int32)
	return append(nodes,
		op("Upsample", nil, x(1, 2, 4, 5), floats(1, 1, 2, 3)).inOpset(9),
		op("Split", attrs{"axis": 1}, x(2, 7), ints(3, 4)).giving(2),
		op("TopK", attrs{"axis": 0}, x(19, 2), ints(3)).giving(2),
		op("Unique", attrs{"axis": 0}, x(19, 1)).giving(4),
		op("LayerNormalization", nil, x(3, 37), x(37), x(37)).giving(3),
		op("Attention", attrs{"is_causal": 1, "softcap": 2.0}, x(2, 4, 3, 5), x(2, 2, 3, 5), x(2, 2, 3, 6), x(3, 4), x(2, 2, 1, 5), x(2, 2, 1, 6)).giving(4),
		op("RNN", both, x(3, 2, 4), x(2, 5, 4), x(2, 5, 5), x(2, 10), lengths, x(2, 2, 5)).giving(2),
		op("GRU", both, x(3, 2, 4), x(2, 15, 4), x(2, 15, 5), x(2, 30), lengths, x(2, 2, 5)).giving(2),
		op("LSTM", both, x(3, 2, 4), x(2, 20, 4), x(2, 20, 5), x(2, 40), lengths, x(2, 2, 5), x(2, 2, 5), x(2, 15)).giving(3),
		op("Loop", attrs{"body": doublingBody(element, 100)}, integer(3), array{}, x(2)).giving(2),
		op("Scan", attrs{"body": summingBody(element), "num_scan_inputs": 1, "scan_input_axes": []int{1}}, x(2), x(2, 3)).giving(2),
	)
}

func named(name string, t *onnx.Tensor) *onnx.Tensor {
	c := *t
	c.Name = name
	return &c
}

var elementTypes = []infer.Type{infer.Float32, infer.Float64, infer.Int64, infer.Int32, infer.Int8, infer.Uint8, infer.Bool}

// supported returns the samples that load with data of the given type.
func supported(t failer, element infer.Type) []node {
	return slices.DeleteFunc(samples(element), func(n node) bool {
		_, _, err := n.load(len(n.in))
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			t.Fatalf("%s on %v: %v", n.op, element, err)
		}
		return err != nil
	})
}

func TestEveryOperatorHasASample(t *testing.T) {
	for _, name := range ops.Names() {
		if !slices.ContainsFunc(samples(infer.Float32), func(n node) bool { return n.op == name }) {
			t.Errorf("%s has no sample", name)
		}
	}
}

// TestSameBitsEverywhere holds on every machine. Change the hash only with an operator's arithmetic or sample.
func TestSameBitsEverywhere(t *testing.T) {
	const want = 0xc1beee9308da682
	for _, set := range kernel.Names() {
		restore, hash := kernel.Use(set), fnv.New64a()
		for _, element := range elementTypes {
			for _, n := range supported(t, element) {
				outputs, err := n.run(1)
				if err != nil {
					t.Errorf("%s on %v: %v", n.op, element, err)
				}
				fmt.Fprint(hash, outputs)
			}
		}
		restore()
		if got := hash.Sum64(); got != want {
			t.Errorf("the outputs of the %s kernels hash to %#x, want %#x", set, got, uint64(want))
		}
	}
}

func TestKernelsDoNotAllocate(t *testing.T) {
	allocations := func(n node) float64 {
		model, inputs, err := n.load(len(n.in), infer.WithThreads(1))
		if err != nil {
			t.Fatal(err)
		}
		least := math.Inf(1) // The race detector empties pools at random.
		for range 20 {
			least = min(least, testing.AllocsPerRun(1, func() { _, _ = model.Run(context.Background(), inputs) }))
		}
		return least
	}
	plannedOnEveryRun := []string{"NonZero", "Unique", "NonMaxSuppression"}
	base := allocations(op("Identity", nil, noise(3)))
	for _, n := range supported(t, infer.Float32) {
		if got, want := allocations(n), base+float64(max(n.outputs-1, 0)); got > want && !slices.Contains(plannedOnEveryRun, n.op) {
			t.Errorf("a run of %s makes %v allocations, want %v", n.op, got, want)
		}
	}
}

var hostile = rapid.OneOf(rapid.IntRange(-4, 5), rapid.SampledFrom([]int{math.MinInt, math.MinInt32, -1 << 20, 1 << 20, math.MaxInt32, 1 << 32, math.MaxInt}))

// damage changes one thing about a node: an attribute, or an input's presence, rank, shape or values.
func damage(t *rapid.T, n node) node {
	n.in, n.attrs = slices.Clone(n.in), maps.Clone(n.attrs)
	names := slices.Sorted(maps.Keys(n.attrs))
	i := rapid.IntRange(0, len(n.in)+len(names)-1).Draw(t, "target")
	if i >= len(n.in) {
		switch name := names[i-len(n.in)]; n.attrs[name].(type) {
		case int:
			n.attrs[name] = hostile.Draw(t, name)
		case []int:
			n.attrs[name] = rapid.SliceOfN(hostile, 0, 4).Draw(t, name)
		}
		return n
	}
	a, length := n.in[i], rapid.IntRange(0, 5)
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case kind <= 1 && len(a.data) > 0:
		value := float64(hostile.Draw(t, "value"))
		if a.element == infer.Float32 || a.element == infer.Float64 {
			value = rapid.SampledFrom([]float64{value, 1e-30, 1e30, math.Inf(1), math.Inf(-1), math.NaN()}).Draw(t, "float")
		}
		n.in[i].data = slices.Clone(a.data)
		n.in[i].data[rapid.IntRange(0, len(a.data)-1).Draw(t, "at")] = value
	case kind == 2 && len(a.shape) > 0: // Every axis of one length changes, so that the inputs still agree.
		from, to := a.shape[drawAxis(t, a.shape)], length.Draw(t, "length")
		for k, b := range n.in {
			if axis := slices.Index(b.shape, from); axis >= 0 {
				n.in[k] = noise(replaced(b.shape, axis, to)...).as(b.element)
			}
		}
	case kind == 3 && len(a.shape) > 0:
		n.in[i] = noise(replaced(a.shape, drawAxis(t, a.shape), length.Draw(t, "length"))...).as(a.element)
	case kind == 4:
		n.in[i] = noise(rapid.SliceOfN(length, 0, 5).Draw(t, "shape")...).as(a.element)
	default:
		n.in[i] = array{}
	}
	return n
}

func TestBadArgumentsGiveErrorsNotPanics(t *testing.T) {
	nodes := slices.Concat(supported(t, infer.Float32), supported(t, infer.Int32))
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, 7).Draw(t, "start")
		for i := start; i < len(nodes); i += 8 {
			n := nodes[i]
			for range rapid.IntRange(1, 2).Draw(t, "changes") {
				n = damage(t, n)
			}
			if _, err := n.run(rapid.IntRange(0, len(n.in)).Draw(t, "constants"), infer.WithMaxMemory(1<<20)); errors.Is(err, infer.ErrInternal) {
				t.Fatalf("%v: %v", n.attrs, err)
			}
		}
	})
}
