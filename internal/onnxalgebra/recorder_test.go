package onnxalgebra_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/internal/onnxalgebra"
	"github.com/moot/moot/modelzoo/algebra"
)

// record returns a formula of one matrix, of any size, as a function that runs its graph.
func record(t *testing.T, formula func(algebra.Matrix) algebra.Matrix) func(*mat.Dense) *mat.Dense {
	t.Helper()
	g := build.New("formula")
	x := onnxalgebra.New(g, nil).Matrix(g.Input("x", onnx.Float32, "rows", "columns"))
	g.Output("y", onnxalgebra.Name(formula(x)), onnx.Float32, "height", "width")
	model, err := infer.Parse(onnx.Encode(g.Model()))
	if err != nil {
		t.Fatal(err)
	}
	return func(x *mat.Dense) *mat.Dense {
		rows, columns := x.Dims()
		in := infer.NewTensor(convert[float32](x.RawMatrix().Data), rows, columns)
		out, err := model.Run(t.Context(), map[string]infer.Tensor{"x": in})
		if err != nil {
			t.Fatal(err)
		}
		return mat.NewDense(out["y"].Shape()[0], out["y"].Shape()[1], convert[float64](out["y"].Float32s()))
	}
}

func convert[To, From float32 | float64](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}

func TestOperationsThatFollowASize(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6})
	for name, c := range map[string]struct {
		formula func(algebra.Matrix) algebra.Matrix
		want    *mat.Dense
	}{
		"Top":  {func(x algebra.Matrix) algebra.Matrix { return x.Top(x.T()) }, mat.NewDense(2, 2, []float64{1, 2, 3, 4})},
		"Rest": {func(x algebra.Matrix) algebra.Matrix { return x.Rest(x.T()) }, mat.NewDense(1, 2, []float64{5, 6})},
		"Diagonal": {
			func(x algebra.Matrix) algebra.Matrix { return x.T().Column(1).Diagonal() },
			mat.NewDense(2, 2, []float64{3, 0, 0, 4}),
		},
		"BlockDiagonal": {
			func(x algebra.Matrix) algebra.Matrix { return x.Total().BlockDiagonal(x.Gram()) },
			mat.NewDense(3, 3, []float64{21, 0, 0, 0, 35, 44, 0, 44, 56}),
		},
	} {
		if got := record(t, c.formula)(x); !mat.Equal(got, c.want) {
			t.Errorf("%s gave\n%v", name, mat.Formatted(got))
		}
	}
}

// The hard cases have columns that are nearly or exactly dependent, and values that repeat.
func TestWhitenInvertsAGramMatrix(t *testing.T) {
	whiten := record(t, func(x algebra.Matrix) algebra.Matrix { return x.Gram().Whiten() })
	for _, c := range []struct{ rows, columns, rank, distinctRows int }{
		{5, 1, 1, 5}, {5, 2, 2, 5}, {9, 3, 3, 9}, {3, 7, 7, 3}, {257, 50, 50, 257},
		{500, 209, 3, 500}, {500, 120, 1, 500}, {8000, 101, 101, 4},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			normal := func(rows, columns int) *mat.Dense {
				m := mat.NewDense(rows, columns, nil)
				m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
				return m
			}
			var distinct, gram, product mat.Dense
			distinct.Mul(normal(c.distinctRows, c.rank), normal(c.rank, c.columns))
			x := mat.NewDense(c.rows, c.columns, nil)
			x.Apply(func(i, j int, _ float64) float64 {
				return float64(float32(distinct.At(i%c.distinctRows, j) * math.Pow(10, float64(j%5))))
			}, x)

			gram.Mul(x.T(), x)
			for j := range c.columns {
				gram.Set(j, j, gram.At(j, j)*(1+algebra.Jitter))
			}
			w := whiten(x)
			product.Product(w.T(), &gram, w)
			tolerance := 1e-4
			if min(c.rank, c.distinctRows) < c.columns {
				tolerance = 0.1 // Only the jitter holds up some directions, and rounding is a share of it.
			}
			for j := range c.columns {
				product.Set(j, j, product.At(j, j)-1)
			}
			if worst := max(mat.Max(&product), -mat.Min(&product)); !(worst < tolerance) {
				t.Errorf("Wᵀ·A·W is %g from the identity", worst)
			}
		})
	}
}
