// Package algebra is the interface for networks that are formulas over matrices
// rather than stacks of layers.
//
// As with package nn, a formula is written once: on the training backend it computes, and on the
// export backend it records ONNX nodes. Every value is a float32 matrix. A formula never sees a
// size, so the graph it records serves every size. Elementwise operations stretch an axis of length 1.
package algebra

import "github.com/moot/moot/modelzoo/nn"

// Op is an operation on matrices. Each is described by the method of [Matrix] with its name.
type Op int

// The operations.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Exp
	Log
	Sqrt
	Tanh
	Relu
	Softmax
	LogSoftmax
	Dot
	TDot
	DotT
	Gram
	T
	RowSums
	ColumnSums
	ColumnMeans
	Beside
	Above
	Top
	Rest
	Diagonal
	BlockDiagonal
	Whiten
)

// Jitter is the share by which [Matrix.Whiten] raises a diagonal. It outweighs the rounding errors
// of [Matrix.Gram], and so bounds the smallest eigenvalue away from zero.
const Jitter = 2e-4

// Backend computes or records operations.
type Backend interface {
	// Param returns a parameter of two axes.
	Param(p nn.Param) nn.Tensor
	// Constant returns a matrix of the given values, in row-major order.
	Constant(values []float32, rows, columns int) nn.Tensor
	// Apply applies op to its operands.
	Apply(op Op, operands ...nn.Tensor) nn.Tensor
	// Column returns one column of x.
	Column(x nn.Tensor, index int) nn.Tensor
}

// Matrix is a backend's tensor, with the operations as methods.
type Matrix struct {
	Backend Backend
	Tensor  nn.Tensor
}

func (m Matrix) with(t nn.Tensor) Matrix { return Matrix{m.Backend, t} }

func (m Matrix) apply(op Op, others ...Matrix) Matrix {
	operands := []nn.Tensor{m.Tensor}
	for _, other := range others {
		operands = append(operands, other.Tensor)
	}
	return m.with(m.Backend.Apply(op, operands...))
}

// Param returns a parameter from m's backend.
func (m Matrix) Param(p nn.Param) Matrix { return m.with(m.Backend.Param(p)) }

// Constant returns a column of values on m's backend.
func (m Matrix) Constant(values ...float32) Matrix {
	return m.with(m.Backend.Constant(values, len(values), 1))
}

// Add returns m + o.
func (m Matrix) Add(o Matrix) Matrix { return m.apply(Add, o) }

// Sub returns m − o.
func (m Matrix) Sub(o Matrix) Matrix { return m.apply(Sub, o) }

// Mul returns the elementwise product.
func (m Matrix) Mul(o Matrix) Matrix { return m.apply(Mul, o) }

// Div returns the elementwise quotient.
func (m Matrix) Div(o Matrix) Matrix { return m.apply(Div, o) }

// Shift adds a number to every element.
func (m Matrix) Shift(v float32) Matrix { return m.Add(m.Constant(v)) }

// Scale multiplies every element by a number.
func (m Matrix) Scale(v float32) Matrix { return m.Mul(m.Constant(v)) }

// Under divides a number by every element.
func (m Matrix) Under(v float32) Matrix { return m.Constant(v).Div(m) }

// From subtracts every element from a number.
func (m Matrix) From(v float32) Matrix { return m.Constant(v).Sub(m) }

// Ones returns ones in m's shape. The elements of m must be finite.
func (m Matrix) Ones() Matrix { return m.Scale(0).Shift(1) }

// Square squares every element.
func (m Matrix) Square() Matrix { return m.Mul(m) }

// Exp raises e to every element.
func (m Matrix) Exp() Matrix { return m.apply(Exp) }

// Log takes the natural logarithm of every element.
func (m Matrix) Log() Matrix { return m.apply(Log) }

// Sqrt takes the square root of every element.
func (m Matrix) Sqrt() Matrix { return m.apply(Sqrt) }

// Tanh takes the hyperbolic tangent of every element.
func (m Matrix) Tanh() Matrix { return m.apply(Tanh) }

// Relu replaces negative elements with 0.
func (m Matrix) Relu() Matrix { return m.apply(Relu) }

// Softmax turns each row into probabilities.
func (m Matrix) Softmax() Matrix { return m.apply(Softmax) }

// LogSoftmax is the logarithm of Softmax, without its rounding.
func (m Matrix) LogSoftmax() Matrix { return m.apply(LogSoftmax) }

// Dot returns the matrix product m·o.
func (m Matrix) Dot(o Matrix) Matrix { return m.apply(Dot, o) }

// TDot returns mᵀ·o.
func (m Matrix) TDot(o Matrix) Matrix { return m.apply(TDot, o) }

// DotT returns m·oᵀ.
func (m Matrix) DotT(o Matrix) Matrix { return m.apply(DotT, o) }

// Gram returns mᵀ·m, summed with enough care that [Matrix.Whiten] can take it.
func (m Matrix) Gram() Matrix { return m.apply(Gram) }

// T returns mᵀ.
func (m Matrix) T() Matrix { return m.apply(T) }

// RowSums returns a column that holds the sum of each row.
func (m Matrix) RowSums() Matrix { return m.apply(RowSums) }

// ColumnSums returns a row that holds the sum of each column.
func (m Matrix) ColumnSums() Matrix { return m.apply(ColumnSums) }

// ColumnMeans returns a row that holds the mean of each column.
func (m Matrix) ColumnMeans() Matrix { return m.apply(ColumnMeans) }

// Total returns the sum of all elements, 1×1.
func (m Matrix) Total() Matrix { return m.ColumnSums().RowSums() }

// Column returns one column.
func (m Matrix) Column(index int) Matrix { return m.with(m.Backend.Column(m.Tensor, index)) }

// Beside appends the columns of the others.
func (m Matrix) Beside(others ...Matrix) Matrix { return m.apply(Beside, others...) }

// Above appends the rows of o.
func (m Matrix) Above(o Matrix) Matrix { return m.apply(Above, o) }

// Top returns as many of m's first rows as like has.
func (m Matrix) Top(like Matrix) Matrix { return m.apply(Top, like) }

// Rest returns the rows that Top leaves.
func (m Matrix) Rest(like Matrix) Matrix { return m.apply(Rest, like) }

// Diagonal returns the square matrix that has the column m on its diagonal.
func (m Matrix) Diagonal() Matrix { return m.apply(Diagonal) }

// BlockDiagonal returns the matrix that has m and then o on its diagonal.
func (m Matrix) BlockDiagonal(o Matrix) Matrix { return m.apply(BlockDiagonal, o) }

// Whiten returns a square W such that W·Wᵀ is the inverse of m, once m's diagonal has been raised by
// [Jitter]. m must be positive semidefinite, with a positive diagonal. W is not unique and backends
// differ, so a formula may depend only on W·Wᵀ.
func (m Matrix) Whiten() Matrix { return m.apply(Whiten) }
