package infer_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/testmodel"
)

// hashes are of each model's outputs for hashedRows rows. They hold on every processor
// and with every compiler setting. Changing one changes users' results: say so in the changelog.
var hashes = map[string]string{
	"advocacy":    "d6f659e10f5083e678c683e5",
	"float64":     "e4e5349b5fe1b13f0c06c6a7",
	"functions":   "97f5f234e64c686cca864da0",
	"linear":      "4e880d3e3a644260f886ee32",
	"mobile":      "e2c19aec908209ea91bd3113",
	"recurrent":   "b12ba8846232f2a16b280ec0",
	"series":      "75b75878fab04c802b23b9f8",
	"transformer": "07d42d436c75131161cb5e06",
	"volume":      "36eeda2bec920e2d38f3e121",
}

const hashedRows = 7

// hashInBatches runs the rows so many at a time, and hashes each output's rows in order.
func hashInBatches(t *testing.T, m *infer.Model, model testmodel.Model, batch int) string {
	x := testmodel.Noise(1, model.Shape(hashedRows)...)
	rowLen := len(x) / hashedRows
	outputs := make([][]float32, len(m.Outputs()))
	for first := 0; first < hashedRows; first += batch {
		rows := min(batch, hashedRows-first)
		for i, out := range mustRun(t, m, infer.NewTensor(x[first*rowLen:][:rows*rowLen], model.Shape(rows)...)) {
			outputs[i] = append(outputs[i], out.Float32s()...)
		}
	}
	hash := sha256.New()
	for _, values := range outputs {
		if err := binary.Write(hash, binary.LittleEndian, values); err != nil {
			t.Fatal(err)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12])
}

func TestSameBitsEverywhere(t *testing.T) {
	for _, set := range kernel.Names() {
		t.Run(set, func(t *testing.T) {
			defer kernel.Use(set)()
			for _, model := range testmodel.Models {
				for _, c := range []struct{ threads, batch int }{{1, 1}, {1, hashedRows}, {2, 1}, {2, 4}, {3, hashedRows}, {6, 2}} {
					m := mustParse(t, model.Bytes(), infer.WithThreads(c.threads))
					if got := hashInBatches(t, m, model, c.batch); got != hashes[model.Name] {
						t.Errorf("%s with %+v: hash %s, want %s", model.Name, c, got, hashes[model.Name])
					}
				}
			}
		})
	}
}

// A large batch runs in slices, of which the last is shorter.
func TestSameBitsAtAnyBatchPosition(t *testing.T) {
	const rows = 131
	for _, model := range testmodel.Models {
		x := testmodel.Noise(2, model.Shape(rows)...)
		for _, threads := range []int{1, 2} {
			m := mustParse(t, model.Bytes(), infer.WithThreads(threads))
			whole := mustRun(t, m, infer.NewTensor(x, model.Shape(rows)...))
			row := func(values []float32, i int) []float32 { return values[i*len(values)/rows:][:len(values)/rows] }
			for i := 0; i < rows; i += 13 {
				for j, alone := range mustRun(t, m, infer.NewTensor(row(x, i), model.Shape(1)...)) {
					if !sameBits(alone.Float32s(), row(whole[j].Float32s(), i)) {
						t.Errorf("%s on %d threads: row %d of output %d differs from that row alone", model.Name, threads, i, j)
					}
				}
			}
		}
	}
}

func TestSameBitsAtAnyLength(t *testing.T) {
	const longest = 67
	x := testmodel.Noise(3, longest)
	for _, op := range []string{"Log", "Exp", "Tanh", "Sigmoid", "Erf", "HardSwish"} {
		m := mustParse(t, chain(func(n *testmodel.Net, x string) string { return n.Do(op, x) }, "length"))
		want := mustRun(t, m, infer.NewTensor(x, longest))[0].Float32s()
		for length := 1; length < longest; length++ {
			if got := mustRun(t, m, infer.NewTensor(x[longest-length:], length))[0]; !sameBits(got.Float32s(), want[longest-length:]) {
				t.Errorf("%s differs at length %d", op, length)
			}
		}
	}
}
