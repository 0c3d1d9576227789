package ops

import (
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("CumSum", widening(buildCumulative("Add")))
	register("CumProd", widening(buildCumulative("Mul")))
}

//go:noinline
func buildCumulative(op string) Builder {
	return func(n *Node) Planner {
		t := n.Input(0, Numbers)
		n.Input(1, Indices)
		n.Outputs(t)
		exclusive, reverse := n.Bool("exclusive", false), n.Bool("reverse", false)
		accumulator := byWide(t, accumulator[float32], accumulator[float64], accumulator[int64])
		return func(p *Plan) Kernel {
			outer, length, inner := around(p.Shape(0), p.Axis(p.intOr(1, 0), len(p.Shape(0))))
			p.Output(0, p.Shape(0)...)
			if t == tensor.Float32 && inner >= 4 && !exclusive && !reverse {
				return spread(outer, length*inner, accumulateRows(zips[op], length, inner, neutral[float32](op)))
			}
			return spread(outer*inner, length, accumulator(op, length, inner, exclusive, reverse))
		}
	}
}

func accumulator[T tensor.Number](op string, n, inner int, exclusive, reverse bool) span {
	f, initial := operation[T](op), neutral[T](op)
	return func(c *Call, from, to, _ int) {
		y, x := elements[T](c.Out[0]), elements[T](c.In[0])
		for i := from; i < to; i++ {
			at, step, total := lineStart(i, n, inner), inner, initial
			if reverse {
				at, step = at+(n-1)*inner, -inner
			}
			for range n {
				y[at] = total
				if total = f(total, x[at]); !exclusive {
					y[at] = total
				}
				at += step
			}
		}
	}
}

// accumulateRows gives accumulator's bits, a row of each [n, inner] matrix at a time.
func accumulateRows(zip kernel.Zip, n, inner int, initial float32) span {
	first := []float32{initial}
	return func(c *Call, from, to, _ int) {
		for i := from; i < to; i++ {
			y, x := Out[float32](c, 0)[i*n*inner:], In[float32](c, 0)[i*n*inner:]
			zip.PerRow(y, x[:inner], first, inner)
			for row := inner; row < n*inner; row += inner {
				zip.Apply(y[row:][:inner], y[row-inner:], x[row:])
			}
		}
	}
}
