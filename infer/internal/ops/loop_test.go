package ops_test

import (
	"errors"
	"math"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

// doublingBody doubles a vector of two while its sum is under the limit, and lists each value that it had.
func doublingBody(element infer.Type, limit float32) *onnx.Graph {
	g := build.New("body")
	g.Input("i", onnx.Int64)
	g.Input("running", onnx.Bool)
	x := g.Input("x", element, 2)
	doubled := g.Op("Mul", nil, g.Op("Cast", attrs{"to": int(onnx.Float32)}, x), build.Const(g, []float32{2}))
	g.Output("again", g.Op("Less", nil, g.Op("ReduceSum", attrs{"keepdims": 0}, doubled), build.Const(g, []float32{limit})), onnx.Bool)
	g.Output("next", g.Op("CastLike", nil, doubled, x), element, 2)
	g.Output("seen", x, element, 2)
	return &g.Graph
}

// summingBody keeps a running total, and lists each element that it is given.
func summingBody(element infer.Type) *onnx.Graph {
	g := build.New("body")
	total, x := g.Input("total", element, 2), g.Input("x", element, 2)
	asFloat := func(v string) string { return g.Op("Cast", attrs{"to": int(onnx.Float32)}, v) }
	sum := g.Op("CastLike", nil, g.Op("Add", nil, asFloat(total), asFloat(x)), x)
	g.Output("next", sum, element, 2)
	g.Output("seen", sum, element, 2)
	return &g.Graph
}

func TestLoop(t *testing.T) {
	body, yes, x := attrs{"body": doublingBody(infer.Float32, 10)}, scalar(1).as(infer.Bool), floats(1, 2)
	op("Loop", body, integer(1), yes, x).check(t, floats(2, 4), floats(1, 2).shaped(1, 2))
	op("Loop", body, array{}, yes, x).check(t, floats(4, 8), floats(1, 2, 2, 4).shaped(2, 2))
	op("Loop", body, integer(3), array{}, x).check(t, floats(8, 16), floats(1, 2, 2, 4, 4, 8).shaped(3, 2))
	op("Loop", body, integer(3), scalar(0).as(infer.Bool), x).check(t, x, floats().shaped(0, 2))
}

func TestAnEndlessLoopMeetsTheMemoryLimit(t *testing.T) {
	endless := op("Loop", attrs{"body": doublingBody(infer.Float32, math.MaxFloat32)}, array{}, scalar(1).as(infer.Bool), floats(0, 0))
	for firstConstant := range 4 {
		if _, err := endless.run(firstConstant, infer.WithMaxMemory(1<<20)); !errors.Is(err, infer.ErrLimit) {
			t.Errorf("got %v, want ErrLimit", err)
		}
	}
}

func TestScan(t *testing.T) {
	x := floats(1, 2, 3, 10, 20, 30).shaped(2, 3)
	a := attrs{"body": summingBody(infer.Float32), "num_scan_inputs": 1, "scan_input_axes": []int{-1}}
	op("Scan", a, floats(0, 0), x).check(t, floats(6, 60), floats(1, 10, 3, 30, 6, 60).shaped(3, 2))
	a["scan_input_directions"], a["scan_output_directions"], a["scan_output_axes"] = []int{1}, []int{1}, []int{1}
	op("Scan", a, floats(0, 0), x).check(t, floats(6, 60), floats(6, 5, 3, 60, 50, 30).shaped(2, 3))
}
