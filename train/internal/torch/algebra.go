//go:build libtorch

package torch

import (
	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/modelzoo/algebra"
	"github.com/moot/moot/modelzoo/nn"
)

// Algebra returns the backend of package algebra for these weights. Its tensors are *Tensor.
// It reuses the constants that it makes, so it must not outlive the current scope.
func (w *Weights) Algebra() algebra.Backend { return matrices{w, map[float32]*Tensor{}} }

type matrices struct {
	*Weights
	numbers map[float32]*Tensor
}

func (b matrices) Param(p nn.Param) nn.Tensor { return b.Get(p) }

func (b matrices) Constant(values []float32, rows, columns int) nn.Tensor {
	if len(values) != 1 {
		return b.session.Floats(values, rows, columns)
	}
	if b.numbers[values[0]] == nil {
		b.numbers[values[0]] = b.session.Floats(values, 1, 1)
	}
	return b.numbers[values[0]]
}

func (b matrices) Column(x nn.Tensor, index int) nn.Tensor { return x.(*Tensor).Narrow(1, index, 1) }

func (b matrices) Apply(op algebra.Op, operands ...nn.Tensor) nn.Tensor {
	x := make([]*Tensor, len(operands))
	for i, operand := range operands {
		x[i] = operand.(*Tensor)
	}
	return matrixOps[op](x)
}

var matrixOps = map[algebra.Op]func(x []*Tensor) *Tensor{
	algebra.Add:         func(x []*Tensor) *Tensor { return x[0].Add(x[1]) },
	algebra.Sub:         func(x []*Tensor) *Tensor { return x[0].Sub(x[1]) },
	algebra.Mul:         func(x []*Tensor) *Tensor { return x[0].Mul(x[1]) },
	algebra.Div:         func(x []*Tensor) *Tensor { return x[0].Div(x[1]) },
	algebra.Exp:         func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgExp) },
	algebra.Log:         func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgLog) },
	algebra.Sqrt:        func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgSqrt) },
	algebra.Tanh:        func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgTanh) },
	algebra.Relu:        func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgRelu) },
	algebra.Softmax:     func(x []*Tensor) *Tensor { return x[0].Softmax() },
	algebra.LogSoftmax:  func(x []*Tensor) *Tensor { return x[0].LogSoftmax() },
	algebra.Dot:         func(x []*Tensor) *Tensor { return x[0].binary(libtch.AtgMm, x[1]) },
	algebra.TDot:        func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgT).binary(libtch.AtgMm, x[1]) },
	algebra.DotT:        func(x []*Tensor) *Tensor { return x[0].binary(libtch.AtgMm, x[1].unary(libtch.AtgT)) },
	algebra.Gram:        func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgT).binary(libtch.AtgMm, x[0]) },
	algebra.T:           func(x []*Tensor) *Tensor { return x[0].unary(libtch.AtgT) },
	algebra.RowSums:     func(x []*Tensor) *Tensor { return x[0].reduceKeeping(libtch.AtgSumDimIntlist, 1) },
	algebra.ColumnSums:  func(x []*Tensor) *Tensor { return x[0].reduceKeeping(libtch.AtgSumDimIntlist, 0) },
	algebra.ColumnMeans: func(x []*Tensor) *Tensor { return x[0].reduceKeeping(libtch.AtgMeanDim, 0) },
	algebra.Beside:      func(x []*Tensor) *Tensor { return Cat(1, x...) },
	algebra.Above:       func(x []*Tensor) *Tensor { return Cat(0, x...) },
	algebra.Top:         func(x []*Tensor) *Tensor { return x[0].Narrow(0, 0, x[1].Shape()[0]) },
	algebra.Rest: func(x []*Tensor) *Tensor {
		skipped := x[1].Shape()[0]
		return x[0].Narrow(0, skipped, x[0].Shape()[0]-skipped)
	},
	algebra.Diagonal: func(x []*Tensor) *Tensor {
		return x[0].session.op(func(out *handle) { libtch.AtgDiagflat(out, x[0].c(), 0) })
	},
	algebra.BlockDiagonal: func(x []*Tensor) *Tensor {
		return x[0].session.op(func(out *handle) { libtch.AtgBlockDiag(out, handles(x), len(x)) })
	},
	algebra.Whiten: func(x []*Tensor) *Tensor { return x[0].whiten() },
}

// reduceKeeping reduces an axis to length 1.
func (t *Tensor) reduceKeeping(f func(*handle, handle, []int64, int, int32, int32), axis int64) *Tensor {
	return t.session.op(func(out *handle) { f(out, t.c(), []int64{axis}, 1, flag(true), float32Kind) })
}

// whiten inverts the Cholesky factor.
func (t *Tensor) whiten() *Tensor {
	s := t.session
	identity := s.op(func(out *handle) { libtch.AtgEye(out, int64(t.Shape()[0]), float32Kind, s.device) })
	raised := t.Mul(identity.Scale(algebra.Jitter).Shift(1))
	upper := s.op(func(out *handle) { libtch.AtgLinalgCholesky(out, raised.c(), flag(true)) })
	return s.op(func(out *handle) {
		libtch.AtgLinalgSolveTriangular(out, upper.c(), identity.c(), flag(true), flag(true), flag(false))
	})
}
