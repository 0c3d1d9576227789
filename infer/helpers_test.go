package infer_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/onnx"
)

type (
	attrs  = testmodel.Attrs
	inputs = map[string]infer.Tensor
)

func mustParse(t testing.TB, file []byte, options ...infer.Option) *infer.Model {
	t.Helper()
	m, err := infer.Parse(file, options...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// mustRun returns the outputs for the input "x", in the file's order.
func mustRun(t testing.TB, m *infer.Model, x infer.Tensor) []infer.Tensor {
	t.Helper()
	out, err := m.Run(context.Background(), inputs{"x": x})
	if err != nil {
		t.Fatal(err)
	}
	var list []infer.Tensor
	for _, info := range m.Outputs() {
		list = append(list, out[info.Name])
	}
	return list
}

func noise(shape ...int) infer.Tensor { return infer.NewTensor(testmodel.Noise(1, shape...), shape...) }

// chain returns a file with one float32 input "x" that has the given axes.
func chain(build func(n *testmodel.Net, x string) string, axes ...any) []byte {
	n := testmodel.New()
	return n.Bytes(build(n, n.Input("x", onnx.Float32, axes...)))
}

func sameBits(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
}

func sameTensors(a, b []infer.Tensor) bool {
	return slices.EqualFunc(a, b, func(x, y infer.Tensor) bool {
		return slices.Equal(x.Shape(), y.Shape()) && sameBits(x.Float32s(), y.Float32s())
	})
}

func wantError(t testing.TB, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %q, want %q with %q", err, kind, words)
	}
}
