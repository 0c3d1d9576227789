package ops_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/onnx"
)

var nan, inf = math.NaN(), math.Inf(1)

// TestDefinedEverywhere holds the results that ONNX leaves open, or on which processors differ.
func TestDefinedEverywhere(t *testing.T) {
	wild := floats(nan, inf, -inf, 3e9, -3e9, 300.7, -1.9)
	to := func(element infer.Type) attrs { return attrs{"to": int(element)} }
	op("Cast", to(infer.Uint8), wild).check(t, ints(0, 255, 0, 255, 0, 255, 0).as(infer.Uint8))
	op("Cast", to(infer.Int8), wild).check(t, ints(0, 127, -128, 127, -128, 127, -1).as(infer.Int8))
	op("Cast", to(infer.Int32), wild).check(t, ints(0, math.MaxInt32, math.MinInt32, math.MaxInt32, math.MinInt32, 300, -1).as(infer.Int32))
	op("Cast", to(infer.Int64), wild).check(t, ints(0, math.MaxInt, math.MinInt, 3e9, -3e9, 300, -1))
	op("Cast", to(infer.Int8), ints(300, -129)).check(t, ints(44, 127).as(infer.Int8))
	op("Cast", to(infer.Bool), floats(nan, 0, -0.1)).check(t, ints(1, 0, 1).as(infer.Bool))
	op("Add", nil, ints(250).as(infer.Uint8), ints(10).as(infer.Uint8)).check(t, ints(4).as(infer.Uint8))
	op("Div", nil, ints(-7, math.MinInt), ints(2, -1)).check(t, ints(-3, math.MinInt))
	op("Mod", nil, ints(-7, 7), ints(3, -3)).check(t, ints(2, -2))
	op("Pow", nil, ints(2, -1, 3), ints(-1, -3, 4)).check(t, ints(0, -1, 81))
	op("Pow", nil, floats(-8, 0, 8, inf), scalar(1.0/3)).check(t, floats(nan, 0, 2, inf))

	for _, element := range []infer.Type{infer.Float32, infer.Float64} {
		v := func(values ...float64) array { return floats(values...).as(element) }
		op("Relu", nil, v(nan, -inf, 1)).check(t, v(nan, 0, 1))
		op("Clip", nil, v(nan, -5, 5), v(2).shaped(), v(1).shaped()).check(t, v(nan, 1, 1))
		op("Max", nil, v(nan, 1), v(1, nan)).check(t, v(nan, nan))
		op("ReduceMin", nil, v(1, nan, 0)).check(t, v(nan))
		op("ReduceLogSumExp", nil, v(-inf, -inf, inf, 1, 1000, 1000).shaped(3, 2), ints(1)).check(t, v(-inf, inf, 1000+math.Ln2).shaped(3, 1))
		op("ArgMin", nil, v(1, nan, 0, nan)).check(t, ints(1))
		op("TopK", nil, v(1, nan, inf), ints(2)).check(t, v(nan, inf), ints(1, 2))
		op("Softmax", nil, v(-inf, 1000, 1000)).check(t, v(0, 0.5, 0.5))
		op("Sigmoid", nil, v(-inf, inf)).check(t, v(0, 1))
	}
}

func TestEmptyInputs(t *testing.T) {
	empty := floats().shaped(2, 0)
	op("ReduceSum", nil, empty, ints(1)).check(t, floats(0, 0).shaped(2, 1))
	op("ReduceMax", nil, empty.as(infer.Int32), ints(1)).check(t, ints(math.MinInt32, math.MinInt32).as(infer.Int32).shaped(2, 1))
	op("ReduceMax", nil, empty, ints(0)).check(t, empty.shaped(1, 0))
	op("Pad", nil, empty, ints(0, 1, 0, 0), scalar(7)).check(t, floats(7, 7).shaped(2, 1))
	op("Concat", attrs{"axis": 1}, empty, floats(1, 2).shaped(2, 1)).check(t, floats(1, 2).shaped(2, 1))
	op("NonZero", nil, floats(0, 0)).check(t, ints().shaped(1, 0))
}

func TestUnique(t *testing.T) {
	x := floats(2, nan, 0, 2, math.Copysign(0, -1), nan, 2)
	op("Unique", nil, x).check(t, floats(0, 2, nan), ints(2, 0, 1), ints(1, 2, 0, 1, 0, 2, 1), ints(2, 3, 2))
	op("Unique", attrs{"sorted": 0}, x).check(t, floats(2, nan, 0), ints(0, 1, 2), ints(0, 1, 2, 0, 2, 1, 0), ints(3, 2, 2))
}

func TestEyeLike(t *testing.T) {
	for k, want := range map[int][]float64{
		1: {0, 1, 0, 0, 0, 1}, -1: {0, 0, 0, 1, 0, 0}, math.MaxInt: make([]float64, 6), math.MinInt: make([]float64, 6),
	} {
		op("EyeLike", attrs{"k": k}, noise(2, 3)).check(t, floats(want...).shaped(2, 3))
	}
}

func TestOlderOpsets(t *testing.T) {
	x := floats(1, 2, 3, 4).shaped(1, 2, 2)
	zeros := x.mapped(func(float64) float64 { return 0 })
	op("Softmax", nil, zeros).inOpset(12).check(t, floats(0.25, 0.25, 0.25, 0.25).shaped(1, 2, 2))
	op("Softmax", nil, zeros).inOpset(13).check(t, floats(0.5, 0.5, 0.5, 0.5).shaped(1, 2, 2))
	op("Clip", attrs{"max": 2.0}, x).inOpset(10).check(t, floats(1, 2, 2, 2).shaped(1, 2, 2))
	op("Pad", attrs{"pads": []int{1, -1}, "value": 9.0}, floats(1, 2)).inOpset(10).check(t, floats(9, 1))
	op("Slice", attrs{"starts": []int{1}, "ends": []int{9}, "axes": []int{2}}, x).inOpset(9).check(t, floats(2, 4).shaped(1, 2, 1))
	op("Unsqueeze", attrs{"axes": []int{-1, 0}}, floats(1, 2)).inOpset(12).check(t, floats(1, 2).shaped(1, 2, 1))
	op("Split", attrs{"split": []int{1, 2}}, floats(1, 2, 3)).inOpset(12).check(t, floats(1), floats(2, 3))
	op("TopK", attrs{"k": 1}, floats(1, 3, 2)).inOpset(9).check(t, floats(3), ints(1))
	op("Upsample", attrs{"mode": "linear", "scales": []float32{2}}, floats(1, 3)).inOpset(7).check(t, floats(1, 2, 3, 3))
	op("Resize", nil, floats(1, 2, 3, 4, 5), floats(0.6)).inOpset(10).check(t, floats(1, 3, 5))
	op("GroupNormalization", attrs{"num_groups": 1, "epsilon": 0.0}, floats(1, 3).shaped(1, 2), floats(2), floats(5)).inOpset(18).
		check(t, floats(3, 7).shaped(1, 2))
}

func TestErrorsNameTheirCause(t *testing.T) {
	x, none := noise(2, 3), array{}
	for want, n := range map[string]node{
		"index 3 is out of range":  op("Gather", attrs{"axis": 1}, x, ints(0, 3)),
		"index -3 is out of range": op("ScatterND", nil, x, ints(-3).shaped(1, 1), noise(1, 3)),
		"integer division by zero": op("Div", nil, ints(1), ints(0)),
		"do not broadcast":         op("Add", nil, x, noise(2)),
		"cannot reshape":           op("Reshape", nil, x, ints(-1, 4)),
		"a step is 0":              op("Slice", nil, x, ints(0), ints(1), none, ints(0)),
		"axis 1 is given twice":    op("ReduceSum", nil, x, ints(1, -1)),
		"sequence length 3":        op("RNN", nil, noise(2, 1, 1), noise(1, 1, 1), noise(1, 1, 1), none, ints(3)),
		"cannot read equation":     op("Einsum", attrs{"equation": "i.j"}, x),
		"WithMaxMemory":            op("Expand", nil, x, ints(1<<20, 1<<20, 1, 1)),
		"must have length 1 or 2":  op("DFT", nil, x),
	} {
		if _, err := n.run(1); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, infer.ErrInternal) {
			t.Errorf("%s: got %v, want an error with %q", n.op, err, want)
		}
	}
}

func TestPartialSupportIsRefusedAtLoad(t *testing.T) {
	x, one := noise(1, 1, 1), noise(1)
	for want, n := range map[string]node{
		"Resize with input 0 of type uint8":     op("Resize", attrs{"mode": "linear"}, x.as(infer.Uint8), array{}, floats(1, 1, 2)),
		"Cast with output of type float16":      op("Cast", attrs{"to": 10}, x),
		`RNN with activation "ScaledTanh"`:      op("RNN", attrs{"activations": []string{"ScaledTanh"}}, x, x, x),
		"Dropout with training_mode":            op("Dropout", nil, x, scalar(0.5), scalar(1).as(infer.Bool)),
		"BatchNormalization with training_mode": op("BatchNormalization", attrs{"training_mode": 1}, x, one, one, one, one),
		"BatchNormalization with output 1":      op("BatchNormalization", nil, x, one, one, one, one).inOpset(9).giving(2),
		"DFT with a two-sided inverse":          op("DFT", attrs{"inverse": 1}, x),
		"MaxUnpool with input 2":                op("MaxUnpool", attrs{"kernel_shape": []int{1}}, x, x.as(infer.Int64), ints(1, 1, 1)),
		"Relu with attribute alpha":             op("Relu", attrs{"alpha": 0.1}, x),
	} {
		_, _, err := n.load(1)
		if unsupported, ok := errors.AsType[*infer.UnsupportedError](err); !ok || !slices.Contains(unsupported.Features, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAlignedCorners(t *testing.T) {
	resize := func(scale float64) node {
		a := attrs{"mode": "linear", "coordinate_transformation_mode": "align_corners"}
		return op("Resize", a, floats(0, 1, 2, 3, 4, 5, 6), array{}, floats(scale))
	}
	if got, err := resize(0.5).run(1); err != nil || !slices.Equal(got[0].data, []float64{0, 3, 6}) {
		t.Errorf("got %v, %v; want ONNX Runtime's 0, 3, 6", got, err)
	}
	for firstConstant, scale := range map[int]float64{1: 0.6, 3: 2} {
		if _, _, err := resize(scale).load(firstConstant); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("a scale of %v, with constants from input %d on, loads with %v", scale, firstConstant, err)
		}
	}
}

// Exporters spell constants as nodes, which are only folded after the model has been checked.
func TestAConstantMayBeComputed(t *testing.T) {
	n := testmodel.New()
	training := n.Op("Cast", attrs{"to": int(infer.Bool)}, n.Op("Constant", attrs{"value_int": 0}))
	y := n.Do("Dropout", n.Input("x", onnx.Float32, 3), n.Scalar(0.5), training)
	scales := n.Op("Constant", attrs{"value_floats": []float32{2}})
	y = n.Op("Resize", attrs{"coordinate_transformation_mode": "align_corners"}, y, "", scales)
	if _, err := infer.Parse(n.Bytes(y)); err != nil {
		t.Error(err)
	}
}
