package ops_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/infer/internal/tensor"
)

// evaluateLayer runs one node on constants. The zero Tensor is an omitted input.
func evaluateLayer(op string, attrs graph.Attrs, inputs ...tensor.Tensor) (tensor.Tensor, error) {
	values := make([]*graph.Value, len(inputs))
	for i, x := range inputs {
		if x.Type != tensor.Undefined {
			values[i] = graph.NewConst("input", x)
		}
	}
	outputs, err := plan.Evaluate(graph.NewNode(op, "layer", attrs, values...), 1<<28)
	if err != nil {
		return tensor.Tensor{}, err
	}
	return outputs[0], nil
}

// counting is 1, 2, 3, … in the given shape.
func counting(shape ...int) tensor.Tensor {
	values := make([]float32, tensor.Count(shape))
	for i := range values {
		values[i] = float32(i + 1)
	}
	return tensor.Of(values, shape...)
}

func nearlyEqual(a, b tensor.Tensor) bool {
	return slices.Equal(a.Shape, b.Shape) && slices.EqualFunc(a.Floats(), b.Floats(), func(x, y float64) bool {
		return x == y || math.Abs(x-y) <= 1e-4
	})
}

// The wanted values are those of ONNX Runtime 1.26.
func TestWindowEdgeCases(t *testing.T) {
	of := func(values ...float32) []float32 { return values }
	square := func(n int) []int { return []int{n, n} }
	for _, c := range []struct {
		name, op string
		attrs    graph.Attrs
		inputs   []tensor.Tensor
		want     tensor.Tensor
	}{
		{
			"ceil_mode adds no window that starts in the padding", "MaxPool",
			graph.Attrs{"kernel_shape": square(3), "strides": square(3), "pads": []int{1, 1, 1, 1}, "ceil_mode": 1},
			[]tensor.Tensor{counting(1, 1, 2, 2)}, tensor.Of(of(4), 1, 1, 1, 1),
		},
		{
			"a window counts padding but not what overhangs it", "AveragePool",
			graph.Attrs{"kernel_shape": []int{3}, "strides": []int{2}, "pads": []int{1, 1}, "ceil_mode": 1, "count_include_pad": 1},
			[]tensor.Tensor{counting(1, 1, 4)}, tensor.Of(of(1, 3, 2), 1, 1, 3),
		},
		{
			"one window overhangs a small image", "MaxPool", graph.Attrs{"kernel_shape": square(2), "strides": square(2)},
			[]tensor.Tensor{counting(1, 1, 1, 4)}, tensor.Of(of(2, 4), 1, 1, 1, 2),
		},
		{
			"SAME_LOWER pads before", "Conv", graph.Attrs{"auto_pad": "SAME_LOWER"},
			[]tensor.Tensor{counting(1, 1, 3), counting(1, 1, 2)}, tensor.Of(of(2, 5, 8), 1, 1, 3),
		},
		{
			"output_padding holds only the bias", "ConvTranspose", graph.Attrs{"strides": []int{2}, "output_padding": []int{1}},
			[]tensor.Tensor{counting(1, 1, 2), counting(1, 1, 2), counting(1)}, tensor.Of(of(2, 3, 3, 5, 1), 1, 1, 5),
		},
		{"an empty batch", "Conv", nil, []tensor.Tensor{counting(0, 1, 3), counting(2, 1, 2)}, counting(0, 2, 2)},
		{"an empty sum", "MatMul", nil, []tensor.Tensor{counting(1, 0), counting(0, 2)}, tensor.Of(of(0, 0), 1, 2)},
		{
			"integers", "MatMul", nil,
			[]tensor.Tensor{tensor.Of([]int64{2, -3}, 2), tensor.Of([]int64{1, 2, 3, 4}, 2, 2)}, tensor.Of([]int64{-7, -8}, 2),
		},
	} {
		if got, err := evaluateLayer(c.op, c.attrs, c.inputs...); err != nil || !nearlyEqual(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}

func TestBadWindowsNameTheirFault(t *testing.T) {
	x, w := counting(1, 2, 4, 4), counting(2, 2, 3, 3)
	for _, c := range []struct {
		op      string
		attrs   graph.Attrs
		inputs  []tensor.Tensor
		message string
	}{
		{"Conv", graph.Attrs{"strides": []int{0, 1}}, []tensor.Tensor{x, w}, "strides has 0"},
		{"Conv", graph.Attrs{"pads": []int{1, 1}}, []tensor.Tensor{x, w}, "pads has 2 values, want 4"},
		{"Conv", graph.Attrs{"group": 3}, []tensor.Tensor{x, w}, "3 groups"},
		{"Conv", graph.Attrs{"kernel_shape": []int{2, 2}}, []tensor.Tensor{x, w}, "kernel_shape"},
		{"Conv", graph.Attrs{"dilations": []int{2, 2}}, []tensor.Tensor{x, w}, "too small"},
		{"Conv", graph.Attrs{"pads": []int{1 << 24, 1 << 24, 0, 0}}, []tensor.Tensor{x, w}, "memory"},
		{"Conv", nil, []tensor.Tensor{counting(1, 3, 4, 4), w}, "3 channels"},
		{"Conv", nil, []tensor.Tensor{x, w, counting(3)}, "bias"},
		{"Conv", nil, []tensor.Tensor{x, counting(2, 2, 3)}, "axes"},
		{"ConvTranspose", graph.Attrs{"output_shape": []int{9, 9}}, []tensor.Tensor{x, w}, "output_shape"},
		{"MaxPool", nil, []tensor.Tensor{x}, "kernel_shape"},
		{"MatMul", nil, []tensor.Tensor{x, w}, "rows of 4 by columns of 3"},
	} {
		if _, err := evaluateLayer(c.op, c.attrs, c.inputs...); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s %v: got %v, want an error with %q", c.op, c.attrs, err, c.message)
		}
	}
}

// checkAgainstFloat64 compares the kernels with the plain loops that float64 takes.
// An input whose shape is nil is omitted.
func checkAgainstFloat64(t *rapid.T, op string, attrs graph.Attrs, shapes ...[]int) (outputShape []int) {
	source := rand.New(rand.NewPCG(1, 2))
	singles, doubles := make([]tensor.Tensor, len(shapes)), make([]tensor.Tensor, len(shapes))
	for i, shape := range shapes {
		if shape == nil {
			continue
		}
		values := make([]float32, tensor.Count(shape))
		for j := range values {
			values[j] = source.Float32() - 0.5
		}
		singles[i] = tensor.Of(values, shape...)
		doubles[i] = tensor.Of(singles[i].Floats(), shape...)
	}
	want, err := evaluateLayer(op, attrs, doubles...)
	if err != nil && strings.Contains(err.Error(), "too small") {
		t.Skip(err)
	}
	got, err32 := evaluateLayer(op, attrs, singles...)
	if err != nil || err32 != nil || !nearlyEqual(got, want) {
		t.Fatalf("%s %v on %v: float32 gives %v, %v; float64 gives %v, %v", op, attrs, shapes, got, err32, want, err)
	}
	return got.Shape
}

func drawInts(t *rapid.T, name string, n, least, most int) []int {
	return rapid.SliceOfN(rapid.IntRange(least, most), n, n).Draw(t, name)
}

// drawImages draws a window's attributes, in any layouts, and an input for it.
func drawImages(t *rapid.T, kernel []int, channels int) (graph.Attrs, []int) {
	rank, flags := len(kernel), drawInts(t, "layouts", 2, 0, 1)
	attrs := graph.Attrs{"kernel_shape": kernel, ops.AttrInputLast: flags[0], ops.AttrOutputLast: flags[1]}
	attrs["strides"] = rapid.SampledFrom([][]int{slices.Repeat([]int{1}, rank), kernel}).Draw(t, "strides")
	if rapid.Bool().Draw(t, "padded") {
		attrs["pads"], attrs["dilations"] = drawInts(t, "pads", 2*rank, 0, 2), drawInts(t, "dilations", rank, 1, 2)
	}
	pixels := drawInts(t, "pixels", rank, 2, 22-6*rank)
	if flags[0] == 1 {
		return attrs, slices.Concat([]int{2}, pixels, []int{channels})
	}
	return attrs, slices.Concat([]int{2, channels}, pixels)
}

func TestFusedConvolutionAgreesWithFloat64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kernel := rapid.SampledFrom([][]int{{3, 3}, {2, 2}, {1, 1}, {3}, {1, 2, 3}}).Draw(t, "kernel")
		size := rapid.SampledFrom([][3]int{{1, 9, 17}, {1, 3, 2}, {2, 4, 6}, {9, 1, 1}}).Draw(t, "groups, in, out")
		groups, in, out := size[0], size[1], size[2]
		attrs, x := drawImages(t, kernel, groups*in)
		attrs["group"], attrs[ops.AttrMin], attrs[ops.AttrMax] = groups, float32(-0.25), float32(0.5)
		op, weights := "Conv", slices.Concat([]int{groups * out, in}, kernel)
		if rapid.Bool().Draw(t, "transposed") {
			op, weights = "ConvTranspose", slices.Concat([]int{groups * in, out}, kernel)
		}
		y := checkAgainstFloat64(t, op, attrs, x, weights, []int{groups * out})
		checkAgainstFloat64(t, op, attrs, x, weights, nil, y)
		if op == "Conv" && len(kernel) == 2 {
			checkAgainstFloat64(t, op, attrs.With(ops.AttrMaxPool, 1), x, weights)
		}
	})
}

func TestPoolingAgreesWithFloat64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		attrs, x := drawImages(t, drawInts(t, "kernel", rapid.IntRange(1, 3).Draw(t, "rank"), 1, 3), rapid.IntRange(1, 18).Draw(t, "channels"))
		flags := drawInts(t, "flags", 2, 0, 1)
		attrs["ceil_mode"] = flags[0]
		checkAgainstFloat64(t, "MaxPool", attrs, x)
		checkAgainstFloat64(t, "AveragePool", attrs.With("count_include_pad", flags[1]), x)
	})
}

func TestMatrixProductsAgreeWithFloat64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := drawInts(t, "m, k, n", 3, 1, 20)
		m, k, n := size[0], size[1], size[2]
		stack := rapid.SampledFrom([][]int{{}, {1}, {3}, {2, 1}, {2, 3}})
		relu := graph.Attrs{ops.AttrMin: float32(0)}
		checkAgainstFloat64(t, "MatMul", relu, slices.Concat(stack.Draw(t, "a"), []int{m, k}), slices.Concat(stack.Draw(t, "b"), []int{k, n}), []int{n})
		addend := rapid.SampledFrom([][]int{nil, {}, {n}, {1, n}, {m, 1}, {m, n}}).Draw(t, "addend")
		scale := rapid.SampledFrom([]float32{1, 0.5})
		attrs := relu.With("transB", 1).With("alpha", scale.Draw(t, "alpha")).With("beta", scale.Draw(t, "beta"))
		checkAgainstFloat64(t, "Gemm", attrs, []int{m, k}, []int{n, k}, addend)
	})
}
