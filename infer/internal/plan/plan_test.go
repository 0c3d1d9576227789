package plan_test

import (
	"bytes"
	"context"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/passes"
	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

const plenty = 1 << 30

func compile(t rapid.TB, g *graph.Graph, threads int) *plan.Program {
	p, err := plan.Compile(g, plan.Settings{Threads: threads, MaxMemory: plenty})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

func run(t rapid.TB, p *plan.Program, count int, inputs ...tensor.Tensor) ([]tensor.Tensor, *plan.Profile) {
	outputs := make([]tensor.Tensor, count)
	if err := p.Run(context.Background(), inputs, outputs); err != nil {
		t.Fatalf("%v", err)
	}
	profile, err := p.Profile(context.Background(), inputs, 0)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return outputs, profile
}

func noise(shape ...int) tensor.Tensor { return tensor.Of(testmodel.Noise(1, shape...), shape...) }

func identical(a, b tensor.Tensor) bool {
	return slices.Equal(a.Shape, b.Shape) && bytes.Equal(a.Bytes, b.Bytes)
}

func TestSlicingKeepsEveryBit(t *testing.T) {
	sliced, whole := 0, 0
	for range 4 {
		rapid.Check(t, func(t *rapid.T) {
			file, example := testmodel.Random(rapid.Uint64().Draw(t, "seed"))
			x := noise(append([]int{rapid.IntRange(2, 9).Draw(t, "rows")}, example...)...)
			g := testmodel.Graph(file)
			if rapid.Bool().Draw(t, "optimised") {
				if _, err := passes.Run(g, plenty); err != nil {
					t.Fatal(err)
				}
			}
			restore := plan.SliceEverything(plenty)
			want, profile := run(t, compile(t, g, 1), len(g.Outputs), x)
			restore()
			defer plan.SliceEverything(1 + profile.ArenaBytes/rapid.IntRange(2, 9).Draw(t, "slices"))()
			got, profile := run(t, compile(t, g, rapid.IntRange(1, 3).Draw(t, "threads")), len(g.Outputs), x)
			if !slices.EqualFunc(got, want, identical) {
				t.Fatalf("slices of %d rows differ from the whole:\n%v", profile.SliceRows, g)
			}
			if profile.SliceRows > 0 {
				sliced++
			} else {
				whole++
			}
		})
	}
	if sliced < whole/2 || whole == 0 {
		t.Errorf("%d models ran in slices and %d whole; want plenty of each", sliced, whole)
	}
}

func TestCommonModelsAreSliced(t *testing.T) {
	defer plan.SliceEverything(1)()
	for _, m := range testmodel.Models {
		if slices.Contains([]string{"advocacy", "mobile", "series", "transformer"}, m.Name) {
			g := testmodel.Graph(m.Bytes())
			if _, profile := run(t, compile(t, g, 1), len(g.Outputs), noise(m.Shape(5)...)); profile.SliceRows != 1 {
				t.Errorf("%s runs in slices of %d rows, want 1", m.Name, profile.SliceRows)
			}
		}
	}
}

func TestArenaIsReused(t *testing.T) {
	for op, buffers := range map[string]int{"Neg": 1, "Sin": 2} {
		n := testmodel.New()
		x := n.Input("x", onnx.Float32, 1024)
		for range 50 {
			x = n.Do("Reshape", n.Do(op, x), n.Do("Shape", x))
		}
		_, profile := run(t, compile(t, testmodel.Graph(n.Bytes(x)), 1), 1, noise(1024))
		if len(profile.Steps) != 50 || profile.ArenaBytes != buffers*4096 {
			t.Errorf("%s: %d steps in %d bytes, want 50 in %d buffers", op, len(profile.Steps), profile.ArenaBytes, buffers)
		}
	}
}

// With its inputs known a graph is interpreted, each result in memory of its own.
func TestTheArenaChangesNoBit(t *testing.T) {
	check := func(t rapid.TB, file []byte, x tensor.Tensor) {
		g := testmodel.Graph(file)
		got, _ := run(t, compile(t, g, 1), len(g.Outputs), x)
		g.Inputs[0].Const, g.Inputs = &x, nil
		if want, _ := run(t, compile(t, g, 1), len(g.Outputs)); !slices.EqualFunc(got, want, identical) {
			t.Fatalf("got %v, want %v:\n%v", got, want, g)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		file, example := testmodel.Random(rapid.Uint64().Draw(t, "seed"))
		check(t, file, noise(append([]int{2}, example...)...))
	})

	// Each elementwise operator is offered its input's memory, once beside a view of part of it.
	checked := 0
	for _, op := range ops.Names() {
		for arity := 1; arity <= 2 && (&graph.Node{Op: op}).IsElementwise(); arity++ {
			n := testmodel.New()
			y := n.Do("Neg", n.Input("x", onnx.Float32, 3, 37))
			part := n.Do("Slice", y, n.Ints(0), n.Ints(1))
			file := n.Bytes(n.Op("Cast", testmodel.Attrs{"to": 1}, n.Do("Transpose", n.Do(op, []string{y, part}[:arity]...))))
			if _, err := infer.Parse(file); err == nil && op != "Clip" {
				check(t, file, noise(3, 37))
				checked++
			}
		}
	}
	if checked < 55 {
		t.Errorf("only %d elementwise operators took float32 inputs and were checked", checked)
	}
}

func TestManyLiveValues(t *testing.T) {
	const count = 5000
	n := testmodel.New()
	x := n.Input("x", onnx.Float32, 1)
	var terms []string
	for range count {
		x = n.Do("Add", n.Do("Neg", n.Do("Neg", x)), n.Scalar(1))
		terms = append(terms, x)
	}
	outputs, _ := run(t, compile(t, testmodel.Graph(n.Bytes(n.Op("Concat", testmodel.Attrs{"axis": 0}, terms...))), 1), 1, tensor.New(tensor.Float32, 1))
	for i, v := range outputs[0].Ints() {
		if v != i+1 {
			t.Fatalf("element %d is %d", i, v)
		}
	}
}

func TestOutputsShareNoMemory(t *testing.T) {
	n := testmodel.New()
	x := n.Input("x", onnx.Float32, 4)
	y := n.Do("Neg", x)
	names := []string{x, y, n.Do("Identity", y), n.Do("Slice", y, n.Ints(1), n.Ints(3)), n.Scalar(7), n.Do("Abs", y)}
	p := compile(t, testmodel.Graph(n.Bytes(names...)), 1)
	input := tensor.Of([]float32{1, 2, 3, 4}, 4)
	want := [][]float64{{1, 2, 3, 4}, {-1, -2, -3, -4}, {-1, -2, -3, -4}, {-2, -3}, {7}, {1, 2, 3, 4}}
	for range 2 {
		outputs, _ := run(t, p, len(names), input)
		for i, out := range outputs {
			if !slices.Equal(out.Floats(), want[i]) {
				t.Errorf("output %d is %v, want %v", i, out, want[i])
			}
			clear(out.Bytes)
		}
	}
}

func TestShapesThatDependOnData(t *testing.T) {
	n := testmodel.New()
	positive := n.Do("Relu", n.Input("x", onnx.Float32, "length"))
	kept := n.Do("Gather", positive, n.Do("Reshape", n.Do("NonZero", positive), n.Ints(-1)))
	p := compile(t, testmodel.Graph(n.Bytes(kept, positive)), 2)
	for seed := range uint64(5) {
		x := testmodel.Noise(seed, 40)
		outputs, profile := run(t, p, 2, tensor.Of(x, 40))
		want := slices.DeleteFunc(x, func(v float32) bool { return v <= 0 })
		if !slices.Equal(tensor.Data[float32](outputs[0]), want) || outputs[1].Len() != 40 || len(profile.Steps) != 1 || profile.Interpreted != 3 {
			t.Errorf("got %v with %+v, want %v", outputs, profile, want)
		}
	}
	if p.CachedPlans() != 1 {
		t.Errorf("%d plans, want 1", p.CachedPlans())
	}
}

func TestASettingChoosesAPlan(t *testing.T) {
	n := testmodel.New()
	x, rate := n.Input("x", onnx.Float32, 40), n.Input("rate", onnx.Int64)
	branch := func(op string) *onnx.Graph {
		g := build.New(op)
		g.Output(op, g.Op(op, nil, x), onnx.Float32)
		return &g.Graph
	}
	y := n.Op("If", testmodel.Attrs{"then_branch": branch("Neg"), "else_branch": branch("Abs")}, n.Do("Equal", rate, build.Const(n.Graph, []int64{16000})))
	p := compile(t, testmodel.Graph(n.Bytes(y)), 1)
	setting := []int64{0}
	for _, c := range []struct {
		rate int64
		op   string
	}{{16000, "Neg"}, {8000, "Abs"}, {16000, "Neg"}} {
		setting[0] = c.rate
		if _, profile := run(t, p, 1, noise(40), tensor.Of(setting)); len(profile.Steps) != 1 || profile.Steps[0].Op != c.op || profile.Interpreted != 0 {
			t.Errorf("at %d: %+v, want %s", c.rate, profile, c.op)
		}
	}
	if p.CachedPlans() != 2 {
		t.Errorf("%d plans, want 2", p.CachedPlans())
	}
}

func TestCacheIsBounded(t *testing.T) {
	n := testmodel.New()
	p := compile(t, testmodel.Graph(n.Bytes(n.Do("Neg", n.Input("x", onnx.Float32, "length")))), 1)
	for length := range 3 * plan.CacheSize {
		if outputs, _ := run(t, p, 1, noise(length)); outputs[0].Len() != length {
			t.Fatalf("got %v for length %d", outputs[0], length)
		}
	}
	if p.CachedPlans() != plan.CacheSize {
		t.Errorf("%d plans, want %d", p.CachedPlans(), plan.CacheSize)
	}
}

func TestEveryNaNBecomesTheSame(t *testing.T) {
	for length := 1; length < 70; length++ {
		for at := range length {
			bits := slices.Repeat([]uint32{math.Float32bits(float32(math.Inf(-1)))}, length)
			want := slices.Clone(bits)
			bits[at], want[at] = 0xff800001, 0x7fc00000
			if plan.CanonicalizeNaNs(tensor.Of(tensor.Cast[float32](bits), length)); !slices.Equal(bits, want) {
				t.Fatalf("NaN at %d of %d: got %x", at, length, bits)
			}
		}
	}
}

// The branches have no nodes, so only the condition shows that the whole and a slice differ.
func TestABranchChosenByTheBatchSizeIsNotSliced(t *testing.T) {
	defer plan.SliceEverything(1)()
	n := testmodel.New()
	x := n.Input("x", onnx.Float32, "batch", 40)
	branch := func(op string) *onnx.Graph {
		return &onnx.Graph{Outputs: []onnx.ValueInfo{{Name: n.Do(op, x)}}}
	}
	many := n.Do("Greater", n.Do("Size", x), build.Const(n.Graph, []int64{40}))
	y := n.Do("Sin", n.Op("If", testmodel.Attrs{"then_branch": branch("Neg"), "else_branch": branch("Abs")}, many))
	outputs, _ := run(t, compile(t, testmodel.Graph(n.Bytes(y, n.Do("Sin", n.Do("Neg", x)))), 1), 2, noise(4, 40))
	if !identical(outputs[0], outputs[1]) {
		t.Error("the slices took the other branch")
	}
}

// An addend with a row for each example is known at plan time here, and looks like a bias when there is one example.
func TestAnAddendIsNoBiasAtBatchOne(t *testing.T) {
	n := testmodel.New()
	x := n.Input("x", onnx.Float32, "batch", 40)
	addend := n.Do("Expand", n.Weights(1, 1, 40), n.Do("Shape", x))
	p := compile(t, testmodel.Graph(n.Bytes(n.Do("Gemm", x, n.Weights(1, 40, 40), addend))), 1)
	one, _ := run(t, p, 1, noise(1, 40))
	two, _ := run(t, p, 1, noise(2, 40))
	if !bytes.HasPrefix(two[0].Bytes, one[0].Bytes) {
		t.Error("a row's bits depend on the batch size")
	}
}
