package lanes

import "github.com/moot/moot/modelzoo/nn"

// SuitsLinear reports whether [Engine.Linear] should run this layer on this
// many rows: a large one whose widths are whole vectors. MKL, which libtorch
// would call, keeps its fast kernels for Intel's processors.
func SuitsLinear(d nn.Linear, rows int) bool {
	return d.In%lineFloats == 0 && d.Out%lineFloats == 0 && d.In*d.Out >= 1<<16 && rows >= lineFloats
}

// LinearPass is a forward pass of a linear layer.
type LinearPass struct {
	engine    *Engine
	layer     nn.Linear
	x, weight []float32
}

// Linear sets y to x·Weightᵀ + Shift. The pass refers to x and to the weights,
// which must last unchanged until it has gone backwards.
func (e *Engine) Linear(d nn.Linear, p Params, x, y []float32) *LinearPass {
	rows := len(x) / d.In
	e.multiply(y, matrix{x, d.In, 1}, matrix{p.Weight, 1, d.In}, rows, d.In, d.Out)
	for r := range rows {
		e.addScaled(&y[r*d.Out], &p.Shift[0], d.Out, 1)
	}
	return &LinearPass{e, d, x, p.Weight}
}

// Backward is like [Pass.Backward], for one branch of one stage and all of x.
func (p *LinearPass) Backward(dy []float32, r Request) {
	e, in, out := p.engine, p.layer.In, p.layer.Out
	rows, grad := len(dy)/out, r.Params[0][0]
	if r.DX != nil {
		e.multiply(r.DX, matrix{dy, out, 1}, matrix{p.weight, in, 1}, rows, out, in)
	}
	if grad.Weight != nil {
		e.multiply(grad.Weight, matrix{dy, 1, out}, matrix{p.x, in, 1}, out, rows, in)
	}
	clear(grad.Shift)
	for row := 0; grad.Shift != nil && row < rows; row++ {
		e.addScaled(&grad.Shift[0], &dy[row*out], out, 1)
	}
}

// A matrix has element (r, c) at r*rowStride + c*columnStride. One stride is 1.
type matrix struct {
	data                    []float32
	rowStride, columnStride int
}

func (m matrix) transposed() matrix { return matrix{m.data, m.columnStride, m.rowStride} }

// panel copies some columns of a matrix into rows of their own.
func (s set) panel(dst []float32, m matrix, rows, first, columns int) {
	src := m.data[first*m.columnStride:]
	if m.columnStride == 1 {
		s.copyRows(&dst[0], &src[0], columns, m.rowStride, rows, columns)
	} else {
		s.transposeMatrix(dst, src, columns, m.columnStride, columns, rows)
	}
}

// multiply sets c, [rows, columns], to a·b. The columns are whole vectors. Both
// factors go through panels, since their rows would all share a few cache sets.
func (e *Engine) multiply(c []float32, a, b matrix, rows, depth, columns int) {
	defer e.workers[0].mark()()
	height, width := len(e.weigh[0]), len(e.weigh)*e.lanes
	left := e.workers[0].take(rows * depth)
	e.workers.each(ceilDiv(rows, height), func(i, _ int) {
		e.panel(left[i*height*depth:], a.transposed(), depth, i*height, min(height, rows-i*height))
	})
	e.workers.each(ceilDiv(columns, width), func(j, thread int) {
		n := min(width, columns-j*width)
		right := e.workers[thread].take(depth * n)
		e.panel(right, b, depth, j*width, n)
		for r := 0; r < rows; r += height {
			m, out := min(height, rows-r), &c[r*columns+j*width]
			e.weigh[n/e.lanes-1][m-1](out, out, &right[0], &left[r*depth], &e.adjacent[0], &oneTap[0], 1, 1, depth, n, columns, m)
		}
	})
}
