package passes

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/onnx"
)

const plenty = 1 << 30

type attrs = testmodel.Attrs

// optimised applies passes to a file, and fails unless its results stay as they were.
func optimised(t rapid.TB, file []byte, shape []int, passes []pass) (*graph.Graph, []Declined) {
	x := tensor.Of(testmodel.Noise(1, shape...), shape...)
	results := func(g *graph.Graph) []tensor.Tensor {
		outputs := make([]tensor.Tensor, len(g.Outputs))
		program, err := plan.Compile(g, plan.Settings{Threads: 1, MaxMemory: plenty})
		if err == nil {
			err = program.Run(context.Background(), []tensor.Tensor{x}, outputs)
		}
		if err != nil {
			t.Fatalf("%v\n%v", err, g)
		}
		return outputs
	}
	plain, g := testmodel.Graph(file), testmodel.Graph(file)
	want := results(plain)
	declined, err := run(g, plenty, passes)
	if err != nil {
		t.Fatalf("%v\n%v", err, plain)
	}
	for i, got := range results(g) {
		scale := 1.0
		for _, v := range want[i].Floats() {
			scale = max(scale, math.Abs(v))
		}
		near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-4*scale }
		if !slices.Equal(got.Shape, want[i].Shape) || !slices.EqualFunc(got.Floats(), want[i].Floats(), near) {
			t.Fatalf("output %d is %v, want %v\nbefore:\n%vafter:\n%v", i, got, want[i], plain, g)
		}
	}
	return g, declined
}

// Each pass is tried as the last of those before it, so that a failure names the first at fault.
func TestPassesKeepResults(t *testing.T) {
	for i, p := range table {
		t.Run(p.name, func(t *testing.T) {
			rapid.Check(t, func(t *rapid.T) {
				file, example := testmodel.Random(rapid.Uint64().Draw(t, "seed"))
				optimised(t, file, append([]int{rapid.IntRange(1, 3).Draw(t, "rows")}, example...), table[:i+1])
			})
		})
	}
}

func TestWholeModelsKeepResults(t *testing.T) {
	for _, m := range testmodel.Models {
		if m.Name != "functions" { // its results include NaN
			t.Run(m.Name, func(t *testing.T) { optimised(t, m.Bytes(), m.Shape(2), table) })
		}
	}
}

func operators(g *graph.Graph) string {
	var names []string
	for _, n := range g.Nodes {
		names = append(names, n.Op+n.Fused)
	}
	return strings.Join(names, ", ")
}

type rewrite struct {
	name     string
	build    func(n *testmodel.Net, x string) string // x is [2, 16, 8, 8]
	want     string
	declined string
}

func same(n *testmodel.Net, x string, in, out int) string {
	return n.Conv(x, in, out, testmodel.Same(1, 3, 3), 3, 3)
}

var rewrites = []rewrite{
	{name: "constants and dead code", want: "Add", build: func(n *testmodel.Net, x string) string {
		n.Do("Exp", n.Do("Neg", x))
		return n.Do("Add", n.Do("Identity", x), n.Do("Sqrt", n.Scalar(4)))
	}},
	{name: "a huge constant waits for the plan", want: "ConstantOfShape, Slice, Add", declined: "over the limit", build: func(n *testmodel.Net, x string) string {
		return n.Do("Add", x, n.Do("Slice", n.Do("ConstantOfShape", n.Ints(5<<20)), n.Ints(0), n.Ints(8)))
	}},
	{name: "the whole epilogue", want: "Conv+Relu+MaxPool", build: func(n *testmodel.Net, x string) string {
		y := n.Conv(n.Do("Pad", x, n.Ints(0, 0, 1, 1, 0, 0, 1, 1)), 16, 20, nil, 3, 3)
		return n.Pool("MaxPool", n.Do("Relu", n.Do("Mul", n.BatchNorm(y, 20), n.Weights(1, 20, 1, 1))), 2, 2)
	}},
	{name: "a pool that overhangs its image", want: "Conv+MaxPool", build: func(n *testmodel.Net, x string) string {
		return n.Pool("MaxPool", n.Conv(x, 16, 20, nil, 8, 3), 2, 2)
	}},
	{name: "residual", want: "Conv+Relu, Conv+Add+Relu, Transpose", build: func(n *testmodel.Net, x string) string {
		y := n.Do("Relu", same(n, x, 16, 16))
		return n.Do("Relu", n.Do("Add", y, same(n, y, 16, 16)))
	}},
	{name: "dense", want: "Flatten, MatMul+Relu", build: func(n *testmodel.Net, x string) string {
		return n.Do("Relu", n.BatchNorm(n.Dense(n.Do("Flatten", x), 1024, 5), 5))
	}},
	{name: "input scale", want: "Reshape, Gemm", build: func(n *testmodel.Net, x string) string {
		return n.Linear(n.Do("Mul", n.Do("Reshape", x, n.Ints(-1, 1024)), n.Weights(1, 1, 1024)), 1024, 5)
	}},
	{name: "a scale that broadcasts", want: "Reshape, Mul, MatMul", declined: "for each column", build: func(n *testmodel.Net, x string) string {
		return n.Dense(n.Do("Mul", n.Do("Reshape", x, n.Ints(-1, 1)), n.Weights(1, 6)), 6, 5)
	}},
	{name: "input scale and shift", want: "Conv, Tanh, Add, Conv", build: func(n *testmodel.Net, x string) string {
		affine := func(x string) string { return n.Do("Add", n.Do("Mul", n.Scalar(0.9), x), n.Scalar(0.25)) }
		return same(n, affine(n.Do("Tanh", n.Conv(affine(x), 16, 16, nil, 1, 1))), 16, 16)
	}},
	{name: "shared weights", want: "MatMul, MatMul, MatMul, MatMul, Add", build: func(n *testmodel.Net, x string) string {
		shared, viewed, half := n.Weights(1, 8, 8), n.Weights(1, 8, 8), n.Scalar(0.5)
		for _, weights := range []string{shared, n.Do("Identity", shared), n.Do("Reshape", viewed, n.Ints(8, 8)), viewed} {
			x = n.Do("Mul", n.Do("MatMul", x, weights), half)
		}
		return n.Do("Add", x, x)
	}},
	{name: "pointwise", want: "Conv+Conv", build: func(n *testmodel.Net, x string) string {
		return n.Conv(same(n, x, 16, 2), 2, 1, nil, 1, 1)
	}},
	{name: "layer normalization", want: "LayerNormalization", build: func(n *testmodel.Net, x string) string { return n.LayerNorm(x, 8) }},
	{name: "not quite GELU", want: "Erf, Add, Mul, Mul", build: func(n *testmodel.Net, x string) string {
		return n.Do("Mul", n.Do("Mul", x, n.Do("Add", n.Do("Erf", x), n.Scalar(1))), n.Scalar(0.5))
	}},
	{name: "a shared result", want: "Conv, Relu, Sub, Transpose", declined: "also read elsewhere", build: func(n *testmodel.Net, x string) string {
		y := same(n, x, 16, 16)
		return n.Do("Sub", n.Do("Relu", y), y)
	}},
	{name: "a constant for each column", want: "Conv, Add, Transpose", declined: "not one number for each channel", build: func(n *testmodel.Net, x string) string {
		return n.Do("Add", n.Conv(x, 16, 24, nil, 1, 1), n.Weights(1, 8))
	}},
	{name: "siblings with residuals", want: "Conv ×3, Tanh ×3, Conv+Add ×3, Conv ×3", build: func(n *testmodel.Net, x string) string {
		var branches []string
		for range 3 {
			y := n.Do("Tanh", same(n, x, 16, 16))
			branches = append(branches, same(n, n.Do("Add", y, same(n, y, 16, 16)), 16, 2))
		}
		return n.Op("Concat", attrs{"axis": 1}, branches[2], branches[0], branches[1])
	}},
	{name: "narrow heads", want: "Conv ×2, Conv ×2, Split, Mul, Transpose", build: func(n *testmodel.Net, x string) string {
		head := func(width int) string {
			return n.Conv(n.Conv(x, 16, width, nil, 1, 1), width, width, testmodel.Same(width, 3, 3), 3, 3)
		}
		return n.Do("Mul", head(1), head(12))
	}},
	{name: "channels-last throughout", want: "Conv, GlobalAveragePool, Mul, Resize, Conv", build: func(n *testmodel.Net, x string) string {
		y := n.Conv(n.Op("Transpose", attrs{"perm": []int{0, 3, 1, 2}}, x), 8, 16, nil, 1, 1)
		y = n.Resize(n.Do("Mul", y, n.Do("GlobalAveragePool", y)), "nearest", 1, 1, 2, 2)
		return n.Op("Transpose", attrs{"perm": []int{0, 2, 3, 1}}, same(n, y, 16, 16))
	}},
}

func TestRewrites(t *testing.T) {
	cases := slices.Clone(rewrites)
	for _, spelling := range testmodel.Spellings {
		cases = append(cases, rewrite{name: spelling.Op, build: spelling.Apply, want: spelling.Op})
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			n := testmodel.New()
			file := n.Bytes(c.build(n, n.Input("x", onnx.Float32, "batch", "channels", "height", "width")))
			g, declined := optimised(t, file, []int{2, 16, 8, 8}, table)
			if got := operators(g); got != c.want {
				t.Errorf("got %s, want %s\n%v", got, c.want, g)
			}
			if c.declined == "" && declined != nil || c.declined != "" && (len(declined) != 1 || !strings.Contains(declined[0].Reason, c.declined)) {
				t.Errorf("declined %v, want %q", declined, c.declined)
			}
		})
	}
}

func TestABrokenPassIsNamed(t *testing.T) {
	for name, rule := range map[string]func(*editor, *graph.Node){
		"loses a node": func(e *editor, n *graph.Node) { e.dropped[n] = n.Op == "Gemm" },
		"invents an attribute": func(e *editor, n *graph.Node) {
			e.replace(n, graph.NewNode(n.Op, n.Name, n.Attrs.With("colour", 1), n.In...))
		},
	} {
		_, err := run(testmodel.Graph(testmodel.Advocacy.Bytes()), plenty, []pass{{name, rule}})
		if !errors.Is(err, ops.ErrInternal) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
