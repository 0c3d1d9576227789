package synthesis

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/modelzoo/tablegen"
	"github.com/moot/moot/modelzoo/tablegen/synthetic"
)

func fit(t rapid.TB, table tablegen.Table, linear bool) *Result {
	t.Helper()
	result, err := Classifier(context.Background(), table, linear)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// predict runs the classifier from its file.
func predict(t rapid.TB, result *Result, table tablegen.Table) []float32 {
	t.Helper()
	model, err := infer.Parse(onnx.Encode(result.Model))
	if err != nil {
		t.Fatal(err)
	}
	out, err := model.Run(context.Background(), map[string]infer.Tensor{"x": infer.NewTensor(table.Cells, len(table.Labels), table.Columns)})
	if err != nil {
		t.Fatal(err)
	}
	return out["probabilities"].Float32s()
}

// tableOf returns a table of the rows that row gives, each column from a source of its own.
func tableOf(rows, classes int, row func(i int) (cells []float32, label int)) tablegen.Table {
	t := tablegen.Table{Classes: classes}
	for i := range rows {
		cells, label := row(i)
		t.Cells, t.Labels, t.Columns = append(t.Cells, cells...), append(t.Labels, label), len(cells)
	}
	for j := range t.Columns {
		t.Sources = append(t.Sources, j)
	}
	return t
}

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func normals(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

func syntheticTask(seed uint64, rows int) synthetic.Task {
	return synthetic.Draw(random(seed), synthetic.Size{Rows: rows, OracleRows: 200, Sources: 8, Classes: 2 + int(seed%3)})
}

func classOf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func greatestDifference(a, b []float32) float64 {
	differences := make([]float64, len(a))
	for i := range a {
		differences[i] = math.Abs(float64(a[i] - b[i]))
	}
	return slices.Max(differences) // NaN if any is
}
