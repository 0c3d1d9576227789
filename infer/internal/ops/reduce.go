package ops

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

// A reducer reduces x over axes, which it keeps with length 1.
type reducer func(p *Plan, x *Operand, axes []int) *Operand

func init() {
	const summable = Floats | Indices
	sum := folding("Add")
	sumSquare := func(p *Plan, x *Operand, axes []int) *Operand { return sum(p, p.do("Mul", x, x), axes) }
	register("ReduceSum", sum.builder(13, summable))
	register("ReduceProd", folding("Mul").builder(18, summable))
	register("ReduceMax", folding("Max").builder(18, Any))
	register("ReduceMin", folding("Min").builder(18, Any))
	register("ReduceMean", reducer(reduceMean).builder(18, summable))
	register("ReduceSumSquare", reducer(sumSquare).builder(18, summable))
	register("ReduceL1", reducer(reduceL1).builder(18, summable))
	register("ReduceL2", reducer(sumSquare).then("Sqrt").builder(18, Floats))
	register("ReduceLogSum", sum.then("Log").builder(18, Floats))
	register("ReduceLogSumExp", reducer(reduceLogSumExp).builder(18, Floats))
}

// builder takes the opset in which the axes became an input.
//
//go:noinline
func (r reducer) builder(opset int, allowed Types) Builder {
	return func(n *Node) Planner {
		n.Outputs(n.Input(0, allowed))
		axisList := n.listArgument("axes", 1, opset, false)
		keep, emptyMeansNone := n.Bool("keepdims", true), n.Bool("noop_with_empty_axes", false)
		return func(p *Plan) Kernel {
			axes := axisList(p)
			if len(axes) > 0 || !emptyMeansNone {
				axes = p.axes(axes, len(p.Shape(0)))
			}
			y := r(p, p.In[0], axes)
			if !keep {
				y = p.Reshape(y, without(y.Shape, axes)...)
			}
			return p.Return(y)
		}
	}
}

func (r reducer) then(op string) reducer {
	return func(p *Plan, x *Operand, axes []int) *Operand { return p.do(op, r(p, x, axes)) }
}

func reduceMean(p *Plan, x *Operand, axes []int) *Operand {
	return p.byConstant("Div", p.reduce("ReduceSum", x, axes...), float64(tensor.Count(pick(x.Shape, axes))))
}

func reduceL1(p *Plan, x *Operand, axes []int) *Operand {
	return p.reduce("ReduceSum", p.do("Abs", x), axes...)
}

// reduceLogSumExp shifts by the maximum, kept finite so that infinities do not cancel to NaN.
func reduceLogSumExp(p *Plan, x *Operand, axes []int) *Operand {
	largest := byFloat(x.Type, math.MaxFloat32, math.MaxFloat64)
	shift := p.do("Clip", p.reduce("ReduceMax", x, axes...), p.number(x.Type, -largest), p.number(x.Type, largest))
	return p.do("Add", p.reduce("ReduceLogSum", p.do("Exp", p.do("Sub", x, shift)), axes...), shift)
}

// folding reduces with a binary operator, one run of adjacent axes at a time, the last run first.
// The runs do not depend on any axis's length, so neither does the order of the arithmetic.
//
//go:noinline
func folding(op string) reducer {
	return func(p *Plan, x *Operand, axes []int) *Operand {
		for end := len(x.Shape); end > 0; end-- {
			start := end
			for slices.Contains(axes, start-1) {
				start--
			}
			if start < end {
				x, end = p.fold(op, x, start, end), start+1
			}
		}
		return x
	}
}

// fold reduces the axes from start up to but not including end.
func (p *Plan) fold(op string, x *Operand, start, end int) *Operand {
	shape := slices.Concat(x.Shape[:start], ones(end-start), x.Shape[end:])
	n, inner := tensor.Count(x.Shape[start:end]), tensor.Count(x.Shape[end:])
	switch {
	case n == 1:
		return x
	case n == 0 && x.Type == tensor.Bool:
		return p.expand(Known(tensor.Scalar(op == "Min")), shape)
	case n == 0: // The cast takes an infinity to the end of an integer's range.
		return p.expand(p.number(x.Type, neutral[float64](op)), shape)
	case narrow.Has(x.Type):
		return p.cast(p.fold(op, p.widened(x), start, end), x.Type)
	}
	return p.step(shape, func(q *Plan) Kernel {
		if f := vectorFolds[op]; f != nil && x.Type == tensor.Float32 {
			if end == len(shape) {
				return foldRows(q, f, n)
			}
			return foldColumns(q, f, n, inner)
		}
		return spread(q.Out[0].Len(), n, byWide(x.Type, folder[float32], folder[float64], folder[int64])(op, n, inner))
	}, x)
}

var vectorFolds = map[string]*kernel.Fold{"Add": kernel.FoldSum, "Max": kernel.FoldMax, "Min": kernel.FoldMin}

func foldRows(p *Plan, f *kernel.Fold, n int) Kernel {
	return spread(p.Out[0].Len(), n, func(c *Call, from, to, _ int) {
		f.Rows(Out[float32](c, 0)[from:to], In[float32](c, 0)[from*n:to*n])
	})
}

// foldColumns shares out whole matrices if they are narrow, and strips of them if not.
func foldColumns(p *Plan, f *kernel.Fold, n, inner int) Kernel {
	const strip = 1024
	outer, room := p.Out[0].Len()/inner, WorkerScratch[float32](p, kernel.FoldScratch)
	if inner <= strip {
		return spread(outer, n*inner, func(c *Call, from, to, worker int) {
			f.Columns(Out[float32](c, 0)[from*inner:to*inner], In[float32](c, 0)[from*n*inner:], room.Worker(c, worker), n, inner, inner)
		})
	}
	strips := (inner + strip - 1) / strip
	return spread(outer*strips, n*strip, func(c *Call, from, to, worker int) {
		for i := from; i < to; i++ {
			first, width := i/strips*inner+i%strips*strip, min(strip, inner-i%strips*strip)
			f.Columns(Out[float32](c, 0)[first:][:width], In[float32](c, 0)[lineStart(first, n, inner):], room.Worker(c, worker), n, width, inner)
		}
	})
}

// neutral returns the element that op leaves others unchanged by.
func neutral[T tensor.Number](op string) T {
	least, most := limits[T]()
	switch op {
	case "Mul":
		return 1
	case "Max":
		return least
	case "Min":
		return most
	}
	return 0
}

// folder reduces [outer, n, inner] to [outer, inner].
func folder[T tensor.Number](op string, n, inner int) span {
	f, initial := operation[T](op), neutral[T](op)
	return func(c *Call, from, to, _ int) {
		y, x := elements[T](c.Out[0]), elements[T](c.In[0])
		for i := from; i < to; i++ {
			result, first := initial, lineStart(i, n, inner)
			for k := range n {
				result = f(result, x[first+k*inner])
			}
			y[i] = result
		}
	}
}

// lineStart returns where the ith line along the middle axis of [outer, n, inner] starts.
func lineStart(i, n, inner int) int { return i/inner*n*inner + i%inner }
