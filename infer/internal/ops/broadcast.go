package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/strided"
)

// broadcast returns the shape to which the given ones broadcast, by NumPy's rule.
func (p *Plan) broadcast(shapes ...[]int) []int {
	var result []int
	for _, shape := range shapes {
		result = slices.Concat(ones(max(len(shape)-len(result), 0)), result)
		tail := result[len(result)-len(shape):]
		for i, n := range shape {
			if n != tail[i] && n != 1 && tail[i] != 1 {
				p.Fail("shapes %v do not broadcast", shapes)
			}
			if n != 1 {
				tail[i] = n
			}
		}
	}
	return result
}

// fitting returns x, which must broadcast to the given shape without enlarging it.
func (p *Plan) fitting(x *Operand, shape []int) *Operand {
	p.Require(slices.Equal(p.broadcast(x.Shape, shape), shape), "shape %v does not broadcast to %v", x.Shape, shape)
	return x
}

// A block computes rows × cols elements of a strided loop. Operand 0 is the output, and the inputs follow.
type block func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int)

// over returns the Kernel that runs b over all of a loop.
func (b block) over(loop *strided.Loop) Kernel {
	return spread(loop.Len(), 1, func(c *Call, from, to, _ int) {
		loop.Each(from, to, func(at strided.Offsets, rows, cols int) { b(c, loop, at, rows, cols) })
	})
}

// broadcasting is the Planner of an elementwise operator. Along a row of b, the output has
// step 1 and each input has step 0 or 1.
func (b block) broadcasting(p *Plan) Kernel {
	shapes := make([][]int, 0, 3)
	for _, x := range p.In {
		if x != nil {
			shapes = append(shapes, x.Shape)
		}
	}
	shape := p.broadcast(shapes...)
	p.Output(0, shape...)
	strides := [][]int{strided.Dense(shape)}
	for _, s := range shapes {
		strides = append(strides, strided.Broadcast(s, len(shape)))
	}
	loop := strided.New(shape, strides...)
	// In place, a short row's partial last vector would hold up the next row's first load.
	p.InPlace = loop.Cols.Len%16 == 0 || loop.Cols.Len >= 256 || loop.Rows.Len == 1
	return b.over(loop)
}

// pairwise returns the block that applies f to each pair of elements.
//
//go:noinline
func pairwise[T, R any](f func(a, b T) R) block {
	return func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
		y, a, b := elements[R](c.Out[0]), elements[T](c.In[0]), elements[T](c.In[1])
		for range rows {
			i, j, row := at[1], at[2], y[at[0]:][:cols]
			for k := range row {
				row[k] = f(a[i], b[j])
				i, j = i+loop.Cols.Step[1], j+loop.Cols.Step[2]
			}
			at.Advance(&loop.Rows, 1)
		}
	}
}

// matrix returns a block of float32 input i.
func matrix(c *Call, i int, loop *strided.Loop, at *strided.Offsets) kernel.Matrix {
	return kernel.Matrix{Data: elements[float32](c.In[i])[at[1+i]:], Stride: loop.Rows.Step[1+i], Step: loop.Cols.Step[1+i]}
}

// zipping is pairwise for a vector kernel.
func zipping(zip kernel.Zip) block {
	return func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
		zip.Broadcast(elements[float32](c.Out[0])[at[0]:], matrix(c, 0, loop, &at), matrix(c, 1, loop, &at), rows, cols)
	}
}

// zipThree applies a vector kernel to three float32 operands, which broadcast.
func (p *Plan) zipThree(f func(dst []float32, a, b, c kernel.Matrix, rows, n int), inputs ...*Operand) *Operand {
	b := block(func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
		f(elements[float32](c.Out[0])[at[0]:], matrix(c, 0, loop, &at), matrix(c, 1, loop, &at), matrix(c, 2, loop, &at), rows, cols)
	})
	return p.step(p.broadcast(inputs[0].Shape, inputs[1].Shape, inputs[2].Shape), b.broadcasting, inputs...)
}
