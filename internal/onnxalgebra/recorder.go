// Package onnxalgebra implements package algebra by recording standard ONNX nodes. It writes both
// the table generator and the classifiers that the generator emits.
package onnxalgebra

import (
	"fmt"
	"math"

	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/modelzoo/algebra"
	"github.com/moot/moot/modelzoo/nn"
)

// Recorder is an [algebra.Backend] whose tensors are the names of a graph's values.
type Recorder struct {
	graph   *build.Graph
	param   func(nn.Param) string
	nodes   map[string]string
	numbers map[float32]string
	indices map[int]string
}

// New returns a recorder that adds to g. param must add a parameter's weights to g and return their
// name; it may be nil for formulas without parameters.
func New(g *build.Graph, param func(nn.Param) string) *Recorder {
	return &Recorder{graph: g, param: param, nodes: map[string]string{}, numbers: map[float32]string{}, indices: map[int]string{}}
}

// Matrix returns the graph's value of this name.
func (r *Recorder) Matrix(name string) algebra.Matrix {
	return algebra.Matrix{Backend: r, Tensor: name}
}

// Name returns the name of a recorded matrix.
func Name(m algebra.Matrix) string { return m.Tensor.(string) }

// Param implements [algebra.Backend].
func (r *Recorder) Param(p nn.Param) nn.Tensor { return r.param(p) }

// Constant implements [algebra.Backend].
func (r *Recorder) Constant(values []float32, rows, columns int) nn.Tensor {
	if len(values) == 1 {
		return r.number(values[0])
	}
	return build.Const(r.graph, values, rows, columns)
}

// Column implements [algebra.Backend].
func (r *Recorder) Column(x nn.Tensor, index int) nn.Tensor {
	return r.op("Slice", x.(string), r.index(index), r.index(index+1), r.index(1))
}

// Apply implements [algebra.Backend].
func (r *Recorder) Apply(op algebra.Op, operands ...nn.Tensor) nn.Tensor {
	x := make([]string, len(operands))
	for i, operand := range operands {
		x[i] = operand.(string)
	}
	return r.apply(op, x...)
}

// singleNodes are the operations that one node performs on the operands as they are.
var singleNodes = map[algebra.Op]struct {
	op    string
	attrs build.Attrs
}{
	algebra.Add:         {op: "Add"},
	algebra.Sub:         {op: "Sub"},
	algebra.Mul:         {op: "Mul"},
	algebra.Div:         {op: "Div"},
	algebra.Exp:         {op: "Exp"},
	algebra.Log:         {op: "Log"},
	algebra.Sqrt:        {op: "Sqrt"},
	algebra.Tanh:        {op: "Tanh"},
	algebra.Relu:        {op: "Relu"},
	algebra.Softmax:     {op: "Softmax"},
	algebra.LogSoftmax:  {op: "LogSoftmax"},
	algebra.Dot:         {op: "MatMul"},
	algebra.DotT:        {"Gemm", build.Attrs{"transB": 1}},
	algebra.T:           {op: "Transpose"},
	algebra.ColumnMeans: {"ReduceMean", build.Attrs{"axes": []int{0}}},
	algebra.Beside:      {"Concat", build.Attrs{"axis": 1}},
	algebra.Above:       {"Concat", build.Attrs{"axis": 0}},
}

func (r *Recorder) apply(op algebra.Op, x ...string) string {
	switch op {
	case algebra.TDot: // Apart, so that products with the same matrix share its transpose.
		return r.op("MatMul", r.op("Transpose", x[0]), x[1])
	case algebra.RowSums:
		return r.op("ReduceSum", x[0], r.index(1))
	case algebra.ColumnSums:
		return r.op("ReduceSum", x[0], r.index(0))
	case algebra.Top:
		return r.op("Slice", x[0], r.index(0), r.rowCount(x[1]))
	case algebra.Rest:
		return r.op("Slice", x[0], r.rowCount(x[1]), r.index(math.MaxInt32))
	case algebra.Diagonal:
		return r.op("Mul", r.identity(r.rowCount(x[0])), x[0])
	case algebra.BlockDiagonal:
		return r.apply(algebra.Above,
			r.pad(x[0], r.index(0), r.index(0), r.rowCount(x[1])),
			r.pad(x[1], r.rowCount(x[0]), r.index(0), r.index(0)))
	case algebra.Gram:
		return r.gram(x[0])
	case algebra.Whiten:
		return r.whiten(x[0])
	default:
		node, known := singleNodes[op]
		if !known {
			panic(fmt.Sprintf("no operator for %v", op))
		}
		return r.node(node.op, node.attrs, x...)
	}
}

func (r *Recorder) op(op string, inputs ...string) string { return r.node(op, nil, inputs...) }

// node adds a node, unless the same one has been added before.
func (r *Recorder) node(op string, attrs build.Attrs, inputs ...string) string {
	key := fmt.Sprintf("%s %v %q", op, attrs, inputs)
	if r.nodes[key] == "" {
		r.nodes[key] = r.graph.Op(op, attrs, inputs...)
	}
	return r.nodes[key]
}

// number returns a 1×1 constant.
func (r *Recorder) number(v float32) string {
	if r.numbers[v] == "" {
		r.numbers[v] = build.Const(r.graph, []float32{v}, 1, 1)
	}
	return r.numbers[v]
}

// index returns a list of one integer, the form in which this package passes sizes around.
func (r *Recorder) index(i int) string {
	if r.indices[i] == "" {
		r.indices[i] = r.graph.Ints(i)
	}
	return r.indices[i]
}

func (r *Recorder) rowCount(x string) string { return r.node("Shape", build.Attrs{"end": 1}, x) }

func (r *Recorder) identity(size string) string {
	return r.op("EyeLike", r.op("ConstantOfShape", r.apply(algebra.Above, size, size)))
}

// pad puts zeros to the left of x, below it and to its right.
func (r *Recorder) pad(x, left, below, right string) string {
	return r.op("Pad", x, r.apply(algebra.Above, r.index(0), left, below, right))
}
