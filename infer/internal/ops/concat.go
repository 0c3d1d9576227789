package ops

import (
	"slices"
	"unsafe"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() { register("Concat", buildConcat) }

func buildConcat(n *Node) Planner {
	t := n.alike(n.NumInputs(), Any)
	n.Outputs(t)
	given := RequiredAttr[int](n, "axis")
	return func(p *Plan) Kernel {
		shape := slices.Clone(p.Shape(0))
		axis := p.Axis(given, len(shape))
		shape[axis] = 0
		for i, x := range p.In {
			if len(x.Shape) != len(shape) || !slices.Equal(with(x.Shape, axis, shape[axis]), shape) {
				p.Fail("input %d has shape %v, which cannot join %v on axis %d", i, x.Shape, p.Shape(0), axis)
			}
			shape[axis] += x.Shape[axis]
		}
		if len(p.In) == 1 {
			return p.Return(p.In[0])
		}
		p.Output(0, shape...)
		rows, width := tensor.Count(shape[:axis]), tensor.Count(shape[axis:])
		return spread(rows, width, byWord(t, concat[uint8], concat[uint32], concat[uint64])(rows, width))
	}
}

// concat sees each tensor as a matrix with the given number of rows, and lays them side by side.
func concat[T word](rows, width int) span {
	return func(c *Call, from, to, _ int) {
		y := elements[T](c.Out[0])[from*width:]
		for _, input := range c.In {
			x := elements[T](input)
			if cols := len(x) / rows; cols > 0 {
				copyRows(y, x[from*cols:], to-from, cols, width, cols)
				y = y[cols:]
			}
		}
	}
}

// copyRows copies a matrix between arrays whose rows start yStride and xStride elements apart.
func copyRows[T word](y, x []T, rows, cols, yStride, xStride int) {
	if unsafe.Sizeof(y[0]) == 4 && cols > 1 && cols <= 256 { // Moving floats changes no bit.
		kernel.CopyRows(tensor.Cast[float32](y), tensor.Cast[float32](x), yStride, xStride, rows, cols)
		return
	}
	if cols <= 4 { // Too short to repay a call to copy.
		for col := range cols {
			for row := range rows {
				y[row*yStride+col] = x[row*xStride+col]
			}
		}
		return
	}
	for row := range rows {
		copy(y[row*yStride:][:cols], x[row*xStride:])
	}
}
