package ops

import (
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Softmax", buildAlongAxis(softmax))
	register("LogSoftmax", buildAlongAxis(logSoftmax))
	register("Hardmax", buildAlongAxis(hardmax))
}

// buildAlongAxis declares an operator of the softmax kind. Before opset 13 these treat the
// given axis and all later ones as one.
//
//go:noinline
func buildAlongAxis(f func(p *Plan, x *Operand, axis int) *Operand) Builder {
	return func(n *Node) Planner {
		n.Outputs(n.Input(0, Floats))
		flattens, fallback := n.Opset < 13, -1
		if flattens {
			fallback = 1
		}
		given := n.Int("axis", fallback)
		return func(p *Plan) Kernel {
			x := p.In[0]
			axis := p.Axis(given, len(x.Shape))
			if x.Len() == 0 {
				return p.Return(x)
			}
			if flattens {
				x, axis = p.Reshape(x, tensor.Count(x.Shape[:axis]), tensor.Count(x.Shape[axis:])), 1
			}
			return p.Return(p.Reshape(f(p, x, axis), p.Shape(0)...))
		}
	}
}

func softmax(p *Plan, x *Operand, axis int) *Operand {
	if x.Type == tensor.Float32 && axis == len(x.Shape)-1 {
		return p.byRows(x.Shape[axis], func(_ *Call, y, x, scratch []float32, n int) { kernel.Softmax(y, x, scratch, n) }, x)
	}
	e := p.do("Exp", p.do("Sub", x, p.reduce("ReduceMax", x, axis)))
	return p.do("Div", e, p.reduce("ReduceSum", e, axis))
}

func logSoftmax(p *Plan, x *Operand, axis int) *Operand {
	shifted := p.do("Sub", x, p.reduce("ReduceMax", x, axis))
	return p.do("Sub", shifted, p.reduce("ReduceLogSum", p.do("Exp", shifted), axis))
}

func hardmax(p *Plan, x *Operand, axis int) *Operand {
	return p.cast(p.do("Equal", p.along("ArgMax", axis, x), p.coordinate(x.Shape, axis)), x.Type)
}

// byRows applies one of the kernels for float32 rows of length n to the first input.
func (p *Plan) byRows(n int, f func(c *Call, y, x, scratch []float32, n int), inputs ...*Operand) *Operand {
	return p.step(inputs[0].Shape, func(q *Plan) Kernel {
		room := WorkerScratch[float32](q, kernel.RowScratch)
		return spread(q.Out[0].Len()/n, 2*n, func(c *Call, from, to, worker int) {
			f(c, Out[float32](c, 0)[from*n:to*n], In[float32](c, 0)[from*n:to*n], room.Worker(c, worker), n)
		})
	}, inputs...)
}
