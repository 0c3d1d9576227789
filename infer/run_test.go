package infer_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/onnx"
)

func TestWrongInputsNameTheirFault(t *testing.T) {
	m := mustParse(t, chain(func(n *testmodel.Net, x string) string { return n.Dense(x, 5, 2) }, "batch", 3, "width"))
	good := noise(1, 3, 5)
	for words, in := range map[string]inputs{
		`takes ["x"], and was given []`:            nil,
		`was given ["y"]`:                          {"y": good},
		`was given ["x" "y"]`:                      {"x": good, "y": good},
		"is undefined":                             {"x": {}},
		"is int64, and the model takes float32":    {"x": infer.Zeros(infer.Int64, 1, 3, 5)},
		"has 4 elements, and its shape [1 3 5]":    {"x": infer.NewTensor(make([]float32, 4), 1, 3, 5)},
		"impossible shape [-1 3 -5]":               {"x": infer.NewTensor(good.Float32s(), -1, 3, -5)},
		"impossible shape [4294967296":             {"x": infer.NewTensor([]float32{}, 1<<32, 3, 1<<32)},
		"[3 5], and the model takes [batch 3 widt": {"x": noise(3, 5)},
		"has shape [1 2 5]":                        {"x": noise(1, 2, 5)},
		`MatMul "test/MatMul_2" on float32[1 3 4]`: {"x": noise(1, 3, 4)},
	} {
		_, err := m.Run(t.Context(), in)
		wantError(t, err, infer.ErrInput, words)
	}
}

func TestAFaultInAKernelLeavesTheModelUsable(t *testing.T) {
	n := testmodel.New()
	m := mustParse(t, n.Bytes(n.Do("Gather", n.Weights(1, 4, 2), n.Input("x", onnx.Int64, 1))))
	before := mustRun(t, m, infer.NewTensor([]int64{3}, 1))
	_, err := m.Run(t.Context(), inputs{"x": infer.NewTensor([]int64{4}, 1)})
	wantError(t, err, infer.ErrInput, "Gather")
	if !sameTensors(mustRun(t, m, infer.NewTensor([]int64{3}, 1)), before) {
		t.Error("the result changed after a failed run")
	}
}

func TestMemoryIsCheckedBeforeItIsAllocated(t *testing.T) {
	grow := func(size int) []byte {
		return chain(func(n *testmodel.Net, x string) string {
			a, b := n.Do("Expand", x, n.Ints(size)), n.Do("Expand", n.Do("Neg", x), n.Ints(size))
			return n.Do("ReduceMax", n.Do("Add", a, b))
		}, 1)
	}
	fromData := chain(func(n *testmodel.Net, x string) string {
		return n.Do("ConstantOfShape", n.Op("Cast", attrs{"to": int(onnx.Int64)}, x))
	}, 1)
	for name, m := range map[string]*infer.Model{
		"one tensor":    mustParse(t, grow(1<<34)),
		"their sum":     mustParse(t, grow(1<<22), infer.WithMaxMemory(24<<20)),
		"from an input": mustParse(t, fromData),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := m.Run(t.Context(), inputs{"x": infer.NewTensor([]float32{1 << 34}, 1)})
		runtime.ReadMemStats(&after)
		wantError(t, err, infer.ErrLimit, "WithMaxMemory")
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 {
			t.Errorf("%s: allocated %d bytes before refusing", name, allocated)
		}
	}
}

func TestRunHonoursItsContext(t *testing.T) {
	// Left alone, each would take many seconds.
	for name, file := range map[string][]byte{
		"many steps": chain(func(n *testmodel.Net, x string) string {
			y := n.Do("Expand", x, n.Ints(1024, 1024))
			for range 5000 {
				y = n.Do("Sin", y)
			}
			return y
		}, 1),
		"one step": chain(func(n *testmodel.Net, x string) string {
			return n.Do("Conv", n.Do("Expand", x, n.Ints(1, 16, 512, 512)), n.Do("Expand", x, n.Ints(64, 16, 64, 64)))
		}, 1),
	} {
		m := mustParse(t, file)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := m.Run(ctx, inputs{"x": noise(1)})
		cancel()
		wantError(t, err, context.DeadlineExceeded, "")
		if _, err = m.Run(ctx, inputs{"x": noise(1)}); err != ctx.Err() { //nolint:errorlint // it is passed on as it is
			t.Errorf("%s: got %v for a context that had ended", name, err)
		}
	}
}

func TestWidthMayChangeBetweenCalls(t *testing.T) {
	file := chain(func(n *testmodel.Net, x string) string { return n.Conv(x, 3, 16, nil, 3, 3) }, 1, 3, 8, "width")
	m := mustParse(t, file)
	widths := []int{100, 300, 100}
	var results [][]infer.Tensor
	for i, width := range widths {
		x := testmodel.Noise(uint64(i), 3, 8, width)
		results = append(results, mustRun(t, m, infer.NewTensor(x, 1, 3, 8, width)))
		if !slices.Equal(x, testmodel.Noise(uint64(i), 3, 8, width)) {
			t.Error("Run changed its input")
		}
	}
	for i, width := range widths {
		x := infer.NewTensor(testmodel.Noise(uint64(i), 3, 8, width), 1, 3, 8, width)
		if !sameTensors(results[i], mustRun(t, mustParse(t, file), x)) {
			t.Errorf("result %d differs from that of a fresh model", i)
		}
	}
}

// ONNX Runtime drops a last window that would start in the padding.
func TestCeilModeShape(t *testing.T) {
	m := mustParse(t, chain(func(n *testmodel.Net, x string) string {
		return n.Op("MaxPool", attrs{"kernel_shape": []int{3, 3}, "strides": []int{3, 3}, "pads": []int{1, 1, 1, 1}, "ceil_mode": 1}, x)
	}, 1, 1, 2, 2))
	if got := mustRun(t, m, infer.NewTensor([]float32{1, 4, 3, 2}, 1, 1, 2, 2))[0]; got.String() != "float32[1 1 1 1]=[4]" {
		t.Errorf("got %v", got)
	}
}

func TestAnEmptyBatchGivesEmptyOutputs(t *testing.T) {
	for _, model := range []testmodel.Model{testmodel.Advocacy, testmodel.Models[1]} {
		for _, out := range mustRun(t, mustParse(t, model.Bytes()), noise(model.Shape(0)...)) {
			if out.Shape()[0] != 0 {
				t.Errorf("%s: got %v", model.Name, out)
			}
		}
	}
}
