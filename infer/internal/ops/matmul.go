package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/strided"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("MatMul", buildMatMul)
	register("Gemm", buildGemm)
}

// A multiplier multiplies by a node's second input, a matrix or a stack of them.
type multiplier struct {
	transposed     bool // each matrix is N×K
	constantAddend bool // input 2 is a constant of the model

	// Set if the input is a float32 constant.
	matMul    *kernel.MatMul
	packed    []float32
	skipZeros bool
}

func (n *Node) multiplier(transposed bool) *multiplier {
	t := n.alike(2, Floats|Indices)
	n.Optional(2, Only(t))
	n.Outputs(t)
	m := &multiplier{transposed: transposed}
	_, m.constantAddend = n.Const(2)
	if b, constant := n.Const(1); constant && t == tensor.Float32 && len(b.Shape) > 0 && b.Len() > 0 {
		n.Prepare(func() {
			stack, k, columns := m.dims(b.Shape)
			if max(k, columns) > kernel.MaxMatMulSide {
				return
			}
			m.matMul = kernel.NewMatMul(k, columns)
			m.packed = kernel.Aligned(tensor.Count(stack) * m.matMul.PackedLen())
			for i := range tensor.Count(stack) {
				m.matMul.Pack(m.packed[i*m.matMul.PackedLen():], elements[float32](b)[i*k*columns:], transposed)
			}
			m.skipZeros = tensor.Count(stack) == 1 && m.matMul.CanSkipZeros(m.packed)
		})
	}
	return m
}

// dims splits the second input's shape. A vector is a column.
func (m *multiplier) dims(shape []int) (stack []int, k, n int) {
	last := len(shape) - 1
	switch {
	case last == 0:
		return nil, shape[0], 1
	case m.transposed:
		return shape[:last-1], shape[last], shape[last-1]
	}
	return shape[:last-1], shape[last-1], shape[last]
}

// buildMatMul also takes what the passes fuse: a bias as input 2, then a clamp.
func buildMatMul(n *Node) Planner {
	m, clamp := n.multiplier(false), n.clamp()
	return func(p *Plan) Kernel {
		a, rankA, rankB := p.In[0], len(p.ranked(0, 1, maxRank)), len(p.ranked(1, 1, maxRank))
		if rankA == 1 {
			a = p.Reshape(a, 1, a.Len())
		}
		var bias *Operand
		if p.Has(2) {
			bias = p.In[2]
		}
		y := m.multiply(p, a, bias, clamp)
		shape := y.Shape
		if rankA == 1 {
			shape = with(shape, len(shape)-2)
		}
		if rankB == 1 {
			shape = shape[:len(shape)-1]
		}
		return p.Return(p.Reshape(y, shape...))
	}
}

func buildGemm(n *Node) Planner {
	m, clamp := n.multiplier(n.Bool("transB", false)), n.clamp()
	transposeA, alpha, beta := n.Bool("transA", false), float64(n.Float("alpha", 1)), float64(n.Float("beta", 1))
	if t := n.Input(0, Floats|Indices); !Floats.Has(t) && (alpha != float64(int32(alpha)) || beta != float64(int32(beta))) {
		n.Unsupported("a fractional alpha or beta on %v", t)
	}
	return func(p *Plan) Kernel {
		p.ranked(0, 2, 2)
		_, _, columns := m.dims(p.ranked(1, 2, 2))
		a := p.In[0]
		if transposeA {
			a = p.Apply("Transpose", graph.Attrs{}, a)
		}
		var c *Operand
		if p.Has(2) && beta != 0 {
			c = p.fitting(p.In[2], []int{a.Shape[0], columns})
			if beta != 1 {
				c = p.byConstant("Mul", c, beta)
			}
		}
		if alpha == 1 {
			return p.Return(m.multiply(p, a, c, clamp))
		}
		return p.Return(p.finish(p.byConstant("Mul", m.multiply(p, a, nil, kernel.NoClamp), alpha), c, clamp))
	}
}

// finish applies an epilogue that no kernel has. addend may be nil.
func (p *Plan) finish(y, addend *Operand, clamp kernel.Clamp) *Operand {
	if addend != nil {
		y = p.do("Add", y, addend)
	}
	return p.clamped(y, clamp)
}

// A product is the shapes of a stack of matrix products.
type product struct {
	stack              []int
	stridesA, stridesB []int // in matrices, along the stack
	rows, k, n         int
}

// matrices returns which matrices of each input the i-th product takes.
func (s *product) matrices(i int) (a, b int) {
	for axis, size := range slices.Backward(s.stack) {
		a, b, i = a+i%size*s.stridesA[axis], b+i%size*s.stridesB[axis], i/size
	}
	return a, b
}

// multiply returns clamp(a×b + addend), where a has at least two axes and addend may be nil.
func (m *multiplier) multiply(p *Plan, a, addend *Operand, clamp kernel.Clamp) *Operand {
	stackA, rows := a.Shape[:len(a.Shape)-2], a.Shape[len(a.Shape)-2]
	stackB, k, n := m.dims(p.Shape(1))
	p.Require(a.Shape[len(a.Shape)-1] == k, "cannot multiply rows of %d by columns of %d", a.Shape[len(a.Shape)-1], k)
	s := &product{stack: p.broadcast(stackA, stackB), rows: rows, k: k, n: n}
	shape := append(slices.Clone(s.stack), rows, n)
	if tensor.Count(stackB) == 1 {
		s.stack, s.rows = nil, p.count(shape[:len(shape)-1])
	} else {
		s.stridesA, s.stridesB = strided.Broadcast(stackA, len(s.stack)), strided.Broadcast(stackB, len(s.stack))
	}

	if a.Type != tensor.Float32 || p.In[1].Len() == 0 || max(k, n) > kernel.MaxMatMulSide {
		loop := byNumber(a.Type, plainMatMul[float32], plainMatMul[float64], plainMatMul[int64], plainMatMul[int32], nil, nil)
		return p.finish(p.step(shape, func(*Plan) Kernel { return loop(s, m.transposed) }, a, p.In[1]), addend, clamp)
	}
	// Only a constant row goes in as the bias: an addend that follows the batch
	// must not be summed in another order when the batch is one row.
	if addend != nil && (addend.Len() != n || len(addend.Shape) > 1 && (!m.constantAddend || addend.Shape[len(addend.Shape)-1] != n)) {
		return p.finish(m.runKernel(p, s, shape, a, nil, kernel.NoClamp), addend, clamp)
	}
	return m.runKernel(p, s, shape, a, addend, clamp)
}

func (m *multiplier) runKernel(p *Plan, s *product, shape []int, a, bias *Operand, clamp kernel.Clamp) *Operand {
	matMul, packed := m.matMul, (*Operand)(nil)
	if matMul == nil {
		matMul = kernel.NewMatMul(s.k, s.n)
		packed = m.packStep(p, matMul)
	}
	planner := func(p *Plan) Kernel {
		count := tensor.Count(s.stack)
		parts := matMul.Parts(count, s.rows, p.Threads())
		p.FLOPs, p.Method = 2*int64(p.Out[0].Len())*int64(s.k), "packed"
		// A multiply-add in a kernel costs about a sixty-fourth of an element of a plain loop.
		return spread(count*parts, s.rows*s.k*max(s.n, 16)/64+taskElements*(parts-1), func(c *Call, from, to, _ int) {
			matrices := m.packed
			if matrices == nil {
				matrices = In[float32](c, 2)
			}
			for task := from; task < to; task++ {
				i := task / parts
				ia, ib := s.matrices(i)
				matMul.Multiply(kernel.Product{
					C: Out[float32](c, 0)[i*s.rows*s.n:], A: In[float32](c, 0)[ia*s.rows*s.k:], B: matrices[ib*matMul.PackedLen():],
					Rows: s.rows, Bias: optional[float32](c, 1), Clamp: clamp, SkipZeros: m.skipZeros,
				}, task%parts, parts)
			}
		})
	}
	return p.step(shape, planner, a, bias, packed)
}

// packStep packs a second input that is not known at load.
func (m *multiplier) packStep(p *Plan, matMul *kernel.MatMul) *Operand {
	size, packedSize := matMul.K*matMul.N, matMul.PackedLen()
	count := p.In[1].Len() / size
	return p.step([]int{count, packedSize}, func(p *Plan) Kernel {
		p.Method = "pack"
		return spread(count, size, func(c *Call, from, to, _ int) {
			for i := from; i < to; i++ {
				matMul.Pack(Out[float32](c, 0)[i*packedSize:], In[float32](c, 0)[i*size:], m.transposed)
			}
		})
	}, p.In[1])
}

func plainMatMul[T tensor.Number](s *product, transposed bool) Kernel {
	down, across := s.n, 1
	if transposed {
		down, across = 1, s.k
	}
	return spread(tensor.Count(s.stack)*s.rows, s.k*s.n, func(c *Call, from, to, _ int) {
		for row := from; row < to; row++ {
			ia, ib := s.matrices(row / s.rows)
			b, y := In[T](c, 1)[ib*s.k*s.n:], Out[T](c, 0)[row*s.n:][:s.n]
			clear(y)
			for k, a := range In[T](c, 0)[(ia*s.rows+row%s.rows)*s.k:][:s.k] {
				for j := range y {
					y[j] += T(a * b[k*down+j*across]) //nolint:unconvert // it stops the compiler from fusing
				}
			}
		}
	})
}
