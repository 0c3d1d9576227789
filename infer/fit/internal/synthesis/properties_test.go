package synthesis

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/modelzoo/tablegen"
)

// TestMain makes the property tests quick and repeatable, unless flags say otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.checks": "30", "rapid.seed": "1"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// reordered takes row rows[i], column columns[j] and class c of t to row i, column j and class classes[c].
func reordered(t tablegen.Table, rows, columns, classes []int) tablegen.Table {
	out := tableOf(len(rows), t.Classes, func(i int) (cells []float32, label int) {
		for _, j := range columns {
			cells = append(cells, t.Row(rows[i])[j])
		}
		return cells, classes[t.Labels[rows[i]]]
	})
	for to, from := range columns {
		out.Sources[to] = 100 - t.Sources[from]
		if t.Names != nil {
			out.Names = append(out.Names, t.Names[from])
		}
	}
	return out
}

func TestOrderDoesNotMatter(t *testing.T) {
	// In a table of every combination, columns and classes can be told apart by nothing but their names.
	balance := tableOf(625, 3, func(i int) ([]float32, int) {
		a, b, c, d := 1+i%5, 1+i/5%5, 1+i/25%5, 1+i/125
		return []float32{float32(a), float32(b), float32(c), float32(d)}, classOf(a*b >= c*d) + classOf(a*b > c*d)
	})
	votes := tableOf(128, 2, func(i int) (cells []float32, label int) {
		for bit := range 7 {
			cells = append(cells, float32(i>>bit&1))
		}
		return cells, classOf(cells[0]+cells[1]+cells[2] > 1 != (cells[3] == cells[4]))
	})
	balance.Names = []string{"left weight", "left distance", "right weight", "right distance"}
	cases := map[string][2]tablegen.Table{"balance": {balance, balance}, "votes, unnamed": {votes, votes}}
	for seed, rows := range []int{3, 20, 60, 300, 9000} {
		task := syntheticTask(uint64(seed), rows)
		cases[fmt.Sprint(rows, " rows")] = [2]tablegen.Table{task.InHand, task.Oracle}
	}
	for name, tables := range cases {
		train, test, rng := tables[0], tables[1], random(4)
		columns, classes, testRows := rng.Perm(train.Columns), rng.Perm(train.Classes), rng.Perm(len(test.Labels))
		for _, linear := range []bool{false, true} {
			want := predict(t, fit(t, train, linear), test)
			result := fit(t, reordered(train, rng.Perm(len(train.Labels)), columns, classes), linear)
			got := make([]float32, len(want))
			for i, row := range slices.Collect(slices.Chunk(predict(t, result, reordered(test, testRows, columns, classes)), test.Classes)) {
				for class, place := range classes {
					got[testRows[i]*test.Classes+class] = row[place]
				}
			}
			tolerance := 0.0
			if name == "votes, unnamed" {
				tolerance = 1e-4
			}
			if d := greatestDifference(got, want); !(d <= tolerance) {
				t.Errorf("%s, linear %t: reordering moved a probability by %g", name, linear, d)
			}
		}
	}
}

// awkwardTable draws a table of repeated, rare, huge, tiny and missing values.
func awkwardTable(t *rapid.T) tablegen.Table {
	rng := random(rapid.Uint64().Draw(t, "seed"))
	nan, infinity := float32(math.NaN()), float32(math.Inf(1))
	kinds := []func(i, label int) float32{
		func(int, int) float32 { return float32(rng.NormFloat64()) },
		func(int, int) float32 { return float32(math.Exp(10 * rng.NormFloat64())) },
		func(int, int) float32 { return float32(classOf(rng.IntN(300) == 0)) },
		func(int, int) float32 {
			return []float32{-tablegen.MaxCell, tablegen.MaxCell, infinity, 0}[rng.IntN(4)]
		},
		func(int, int) float32 { return float32(rng.IntN(3)) * math.SmallestNonzeroFloat32 },
		func(int, int) float32 { return 1<<24 + float32(2*classOf(rng.IntN(100) == 0)) },
		func(int, int) float32 { return []float32{nan, nan, nan, 1}[rng.IntN(4)] },
		func(int, int) float32 { return nan },
		func(i, _ int) float32 { return float32(i) },
		func(i, _ int) float32 { return float32(classOf(i == 0)) },
		func(_, label int) float32 { return float32(label) },
	}
	var columns []func(i, label int) float32
	for _, kind := range rapid.SliceOfN(rapid.IntRange(0, len(kinds)-1), 1, 6).Draw(t, "kinds") {
		columns = append(columns, slices.Repeat(kinds[kind:kind+1], rapid.SampledFrom([]int{1, 1, 2, 15}).Draw(t, "copies"))...)
	}
	classes, lopsided := rapid.SampledFrom([]int{2, 3, 30}).Draw(t, "classes"), rapid.Bool().Draw(t, "lopsided")
	return tableOf(rapid.SampledFrom([]int{1, 2, 5, 17, 100, 1500}).Draw(t, "rows"), classes, func(i int) (cells []float32, label int) {
		if !lopsided || i == 0 {
			label = rng.IntN(classes)
		}
		for _, column := range columns {
			cells = append(cells, column(i, label))
		}
		return cells, label
	})
}

func TestAnyTableGivesProbabilities(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := awkwardTable(t)
		p := predict(t, fit(t, table, rapid.Bool().Draw(t, "linear")), table)
		for row := range slices.Chunk(p, table.Classes) {
			total := 0.0
			for _, probability := range row {
				total += float64(probability)
			}
			if !(math.Abs(total-1) < 1e-4) {
				t.Fatalf("probabilities %v", row)
			}
		}
	})
}

func TestTheFileComputesTheFeaturesThatWereFitted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := awkwardTable(t)
		prepared, err := tablegen.Prepare(table, rapid.Bool().Draw(t, "linear"))
		if err != nil {
			t.Fatal(err)
		}
		g := build.New("curves")
		features := writeCurves(g, g.Input("x", onnx.Float32, "batch", table.Columns), prepared.Curves)
		g.Output("features", features, onnx.Float32, "batch", len(prepared.Curves))
		model, err := infer.Parse(onnx.Encode(g.Model()))
		if err != nil {
			t.Fatal(err)
		}
		out, err := model.Run(t.Context(), map[string]infer.Tensor{"x": infer.NewTensor(table.Cells, len(table.Labels), table.Columns)})
		if err != nil {
			t.Fatal(err)
		}
		want, _ := prepared.Encode(table)
		if d := greatestDifference(out["features"].Float32s(), want.Values); !(d < 1e-4) {
			t.Fatalf("the features differ by %g", d)
		}
	})
}

func TestTheFileHoldsNoCell(t *testing.T) {
	for _, rows := range []int{2, 3, 5, 16, 40, 300} {
		rng := random(uint64(rows))
		table := tableOf(rows, 2, func(i int) ([]float32, int) {
			cells := normals(rng, 5)
			for j := range cells {
				cells[j] *= 1000
			}
			return cells, classOf(i == 0) // a class of one row
		})
		for _, linear := range []bool{false, true} {
			file := onnx.Encode(fit(t, table, linear).Model)
			for i, cell := range table.Cells {
				if bytes.Contains(file, binary.LittleEndian.AppendUint32(nil, math.Float32bits(cell))) {
					t.Errorf("%d rows, linear %t: the file holds cell %d", rows, linear, i)
				}
			}
		}
	}
}
