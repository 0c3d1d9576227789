package ops

import (
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

// This file runs a kernel.Layer, for convolution, pooling and matrix products.

// reserveOutput checks the size of an output against the memory limit before tables are built for it.
func (p *Plan) reserveOutput(shape []int) { p.host.Reserve(p.count(shape) * p.In[0].Type.Size()) }

// A layerCall is a kernel.Layer and its operands.
type layerCall struct {
	layer       *kernel.Layer
	x, residual images
	channels    int   // of the output
	pixels      []int // of the output
	flops       int64
	packed      *Operand                  // weights packed during the run, if any
	filter      func(*Call) kernel.Filter // nil for pooling
}

// run adds the layer as a step, with any change of layout that its inputs need.
func (l layerCall) run(p *Plan) images {
	layer, filter, batch := l.layer, l.filter, l.x.Shape[0]
	planner := func(p *Plan) Kernel {
		p.FLOPs, p.Method = l.flops, layer.Method
		scratch := WorkerScratch[float32](p, layer.Scratch)
		task := func(c *Call, i, worker int) {
			memory := kernel.Images{Out: Out[float32](c, 0), In: In[float32](c, 0), Residual: optional[float32](c, 1)}
			if filter != nil {
				memory.Filter = filter(c)
			}
			layer.Run(i, memory, scratch.Worker(c, worker))
		}
		return func(c *Call) { c.Parallel(batch*layer.Tasks, task) }
	}
	shape := imageShape(batch, l.channels, l.pixels, layer.OutputLast)
	y := p.step(shape, planner, p.inLayout(l.x, layer.InputLast), p.inLayout(l.residual, layer.OutputLast), l.packed)
	return images{y, layer.OutputLast}
}

// optional is In for an input that may be omitted.
func optional[T tensor.Element](c *Call, i int) []T {
	if len(c.In[i].Bytes) == 0 {
		return nil
	}
	return In[T](c, i)
}

// clamp reads the activation that the passes fused into a node.
func (n *Node) clamp() kernel.Clamp {
	return kernel.Clamp{Low: n.Float(AttrMin, kernel.NoClamp.Low), High: n.Float(AttrMax, kernel.NoClamp.High)}
}

// clamped applies a clamp that no kernel has.
func (p *Plan) clamped(x *Operand, c kernel.Clamp) *Operand {
	if c == kernel.NoClamp {
		return x
	}
	return p.do("Clip", x, p.number(x.Type, float64(c.Low)), p.number(x.Type, float64(c.High)))
}
