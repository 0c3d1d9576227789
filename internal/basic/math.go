package basic

import (
	"slices"

	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/internal/sizes"
)

func (l *lowering) unary(n *node) value {
	x := l.value(n, 0)
	x.name = l.graph.Op(n.Op, nil, x.name)
	return x
}

// softmax takes a matrix, the only case in which Gorgonia uses the right axis.
func (l *lowering) softmax(n *node) value {
	x := l.value(n, 0)
	require(len(x.shape) == 1 && axis(int(attribute(n, "axis", int64(1))), x) == 0, "its input is not a matrix")
	return value{l.graph.Op(n.Op, build.Attrs{"axis": 1}, l.as(x, x.shape...)), x.shape, x.shape}
}

// gemm avoids Gorgonia's Gemm, which overwrites the bias and so is wrong from its second call.
func (l *lowering) gemm(n *node) value {
	only(n, "alpha", float32(1))
	only(n, "beta", float32(1))
	only(n, "transA", int64(0))
	w := l.weights(n, 1)
	if attribute(n, "transB", int64(0)) != 0 {
		w = w.transposed()
	}
	y := l.multiply(l.value(n, 0), w)
	if n.has(2) {
		return l.withConstant("Add", y, l.weights(n, 2))
	}
	return y
}

func (l *lowering) matMul(n *node) value { return l.multiply(l.value(n, 0), l.weights(n, 1)) }

func (l *lowering) multiply(x value, w array) value {
	require(len(w.dims) == 2, "its weights are not a matrix")
	shape := slices.Clone(x.shape)
	shape[len(shape)-1] = w.dims[1]
	return value{l.graph.Op("MatMul", nil, l.as(x, w.dims[0]), l.add(w)), shape, w.dims[1:]}
}

// mean is a convolution as tall as the axis.
func (l *lowering) mean(n *node) value {
	x, axes := l.value(n, 0), n.ints("axes", 0, 0)
	require(len(axes) == 1, "it does not name one axis")
	along := axis(axes[0], x)
	length := x.shape[along]
	y := l.convolve(x, []int{1, length, sizes.Product(x.shape[along+1:])}, filled(1/float32(length), 1, 1, length, 1), nil, unitStrides, [4]int{})
	kept := slices.Repeat([]int{1}, int(attribute(n, "keepdims", int64(1))))
	return y.view(slices.Concat(x.shape[:along], kept, x.shape[along+1:])...)
}

// binary rewrites Add and Mul, whose operands may change places.
func (l *lowering) binary(n *node) value {
	for i := range 2 {
		if l.constants[n.Inputs[i]] != nil {
			return l.withConstant(n.Op, l.value(n, 1-i), l.weights(n, i))
		}
	}
	a, b := l.value(n, 0), l.value(n, 1)
	require(len(a.shape) == len(b.shape), "its operands differ in rank")
	a, b = l.stretch(a, b.shape), l.stretch(b, a.shape)
	// Gorgonia writes the result over the first operand, even if that is an output, so it gets a copy.
	flat := sizes.Product(a.shape)
	copied := l.withConstant("Mul", b, filled(1, 1))
	return value{l.graph.Op(n.Op, nil, l.as(copied, flat), l.as(a, flat)), a.shape, []int{flat}}
}

// stretch repeats x along the axes on which shape is longer, by a 1×1 convolution of ones.
func (l *lowering) stretch(x value, shape []int) value {
	for along, length := range shape {
		if x.shape[along] == 1 && length > 1 {
			wide := slices.Clone(x.shape)
			wide[along] = length
			x = l.convolve(x, []int{1, 1, sizes.Product(x.shape[along:])}, filled(1, length, 1, 1, 1), nil, unitStrides, [4]int{}).view(wide...)
		}
	}
	return x
}

// withConstant combines each row of a matrix with one row of constants, a broadcast that Gorgonia gets right.
func (l *lowering) withConstant(op string, x value, c array) value {
	for len(c.dims) > 0 && c.dims[0] == 1 {
		c.dims = c.dims[1:]
	}
	require(len(c.dims) <= len(x.shape), "its constant spans the batch")
	trailing := x.shape[len(x.shape)-max(len(c.dims), 1):]
	row := array{c.broadcast(trailing...).data, []int{1, sizes.Product(trailing)}}
	return value{l.graph.Op(op, nil, l.as(x, sizes.Product(trailing)), l.add(row)), x.shape, row.dims[1:]}
}
