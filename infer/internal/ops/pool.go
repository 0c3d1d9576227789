package ops

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("MaxPool", buildMaxPool)
	register("AveragePool", func(n *Node) Planner {
		pool, countPadding := n.pooling(), n.Bool("count_include_pad", false)
		n.Outputs(n.Input(0, Floats))
		return n.onImages(func(p *Plan, x images) images { return pool.average(p, x, countPadding) })
	})
	register("LpPool", func(n *Node) Planner {
		pool := n.pooling()
		return n.lpPool(func(p *Plan, x images) images {
			return pool.plain(p, x, byFloat(x.Type, plainSum[float32], plainSum[float64]))
		})
	})
	register("GlobalMaxPool", func(n *Node) Planner {
		n.Outputs(n.Input(0, Floats))
		return n.onImages(globally("ReduceMax"))
	})
	register("GlobalAveragePool", func(n *Node) Planner {
		n.Outputs(n.Input(0, Floats))
		return n.onImages(globally("ReduceMean"))
	})
	register("GlobalLpPool", func(n *Node) Planner { return n.lpPool(globally("ReduceSum")) })
	register("MaxUnpool", buildMaxUnpool)
}

// onImages plans an operator that takes and gives either layout.
func (n *Node) onImages(apply func(*Plan, images) images) Planner {
	inputLast, outputLast := n.layouts()
	return func(p *Plan) Kernel { return p.Return(p.inLayout(apply(p, p.images(0, inputLast)), outputLast)) }
}

func globally(reduction string) func(*Plan, images) images {
	return func(p *Plan, x images) images {
		axes := sequence(2, len(x.Shape))
		if x.last {
			axes = sequence(1, len(x.Shape)-1)
		}
		return images{p.reduce(reduction, x.Operand, axes...), x.last}
	}
}

func (n *Node) lpPool(sum func(*Plan, images) images) Planner {
	power := float64(n.Int("p", 2))
	n.Require(power > 0, "p is %v, want a positive number", power)
	n.Outputs(n.Input(0, Floats))
	return n.onImages(func(p *Plan, x images) images {
		y := sum(p, images{p.byConstant("Pow", p.do("Abs", x.Operand), power), x.last})
		return images{p.byConstant("Pow", y.Operand, 1/power), y.last}
	})
}

// pooling is a window with no weights.
type pooling struct{ sliding }

func (n *Node) pooling() pooling {
	pool := pooling{n.sliding()}
	n.Require(len(pool.kernel) > 0, "attribute kernel_shape is missing")
	pool.ceil, pool.overhangs = n.Bool("ceil_mode", false), true
	return pool
}

// A plainPool is a loop over a channels-first input of any type.
type plainPool func(p *Plan, w kernel.Window) Kernel

func (pool pooling) plain(p *Plan, x images, loop plainPool) images {
	batch, channels, pixels := x.dims()
	w := pool.window(p, pixels, pool.kernel)
	y := p.step(imageShape(batch, channels, outputPixels(w), false), func(p *Plan) Kernel { return loop(p, w) }, p.inLayout(x, false))
	return images{y, false}
}

// fast uses a kernel where there is one, and otherwise the plain loop.
func (pool pooling) fast(p *Plan, x images, plan func(channels int, problem kernel.Problem) *kernel.Layer, loop plainPool) images {
	batch, channels, pixels := x.dims()
	w := pool.window(p, pixels, pool.kernel)
	call := layerCall{x: x, channels: channels, pixels: outputPixels(w)}
	p.reserveOutput(imageShape(batch, channels, call.pixels, false))
	if x.Type == tensor.Float32 && x.Len() > 0 {
		call.layer = plan(channels, kernel.Problem{Window: w, Clamp: kernel.NoClamp, Batch: batch, Threads: p.Threads()})
	}
	if call.layer == nil {
		return pool.plain(p, x, loop)
	}
	return call.run(p)
}

func (pool pooling) average(p *Plan, x images, countPadding bool) images {
	plan := func(channels int, problem kernel.Problem) *kernel.Layer {
		return kernel.PlanAveragePool(channels, countPadding, problem)
	}
	return pool.fast(p, x, plan, byFloat(x.Type, plainAverage[float32], plainAverage[float64])(countPadding))
}

func plainAverage[T float32 | float64](countPadding bool) plainPool {
	return dividedSum[T](func(reaches []kernel.Reach) int { return kernel.Divisor(reaches, countPadding) })
}

func plainSum[T float32 | float64](p *Plan, w kernel.Window) Kernel {
	return dividedSum[T](func([]kernel.Reach) int { return 1 })(p, w)
}

func dividedSum[T float32 | float64](divisor func([]kernel.Reach) int) plainPool {
	return func(p *Plan, w kernel.Window) Kernel {
		inPixels, outPixels, taps := w.Sizes()
		return eachWindow(p, w, taps, func(c *Call, plane, pixel int, reaches []kernel.Reach) {
			x, sum := In[T](c, 0)[plane*inPixels:], T(0)
			w.EachTap(reaches, func(_, input int) { sum += x[input] })
			Out[T](c, 0)[plane*outPixels+pixel] = sum / T(max(divisor(reaches), 1))
		})
	}
}

func buildMaxPool(n *Node) Planner {
	pool, columnMajor := n.pooling(), n.Bool("storage_order", false)
	t := n.Input(0, Floats|Only(tensor.Int8, tensor.Uint8))
	n.Outputs(t, tensor.Int64)
	if !n.Wants(1) {
		return n.onImages(pool.maximum)
	}
	return func(p *Plan) Kernel {
		batch, channels, pixels := p.images(0, false).dims()
		w := pool.window(p, pixels, pool.kernel)
		shape := imageShape(batch, channels, outputPixels(w), false)
		p.Output(0, shape...)
		p.Output(1, shape...)
		return plainMaximumOf(t, columnMajor)(p, w)
	}
}

func (pool pooling) maximum(p *Plan, x images) images {
	return pool.fast(p, x, kernel.PlanMaxPool, plainMaximumOf(x.Type, false))
}

func plainMaximumOf(t tensor.Type, columnMajor bool) plainPool {
	return byNumber(t, plainMaximum(float32(math.Inf(-1)), columnMajor), plainMaximum(math.Inf(-1), columnMajor), nil, nil,
		plainMaximum[int8](math.MinInt8, columnMajor), plainMaximum[uint8](0, columnMajor))
}

// plainMaximum also writes, if there is a second output, where in the whole input each maximum first is.
func plainMaximum[T tensor.Number](lowest T, columnMajor bool) plainPool {
	return func(p *Plan, w kernel.Window) Kernel {
		inPixels, outPixels, taps := w.Sizes()
		indexed := len(p.Out) > 1 && p.Out[1] != nil
		return eachWindow(p, w, taps, func(c *Call, plane, pixel int, reaches []kernel.Reach) {
			x, best, at := In[T](c, 0)[plane*inPixels:], lowest, -1
			w.EachTap(reaches, func(_, input int) {
				if v := x[input]; at < 0 || v > best || math.IsNaN(float64(v)) {
					best, at = v, input
				}
			})
			Out[T](c, 0)[plane*outPixels+pixel] = best
			if !indexed {
				return
			}
			if at >= 0 {
				at = plane*inPixels + pixelIndex(w, at, columnMajor)
			}
			Out[int64](c, 1)[plane*outPixels+pixel] = int64(at)
		})
	}
}

// pixelIndex renumbers a row-major input pixel.
func pixelIndex(w kernel.Window, pixel int, columnMajor bool) int {
	if !columnMajor {
		return pixel
	}
	index := 0
	for _, a := range slices.Backward(w) {
		index, pixel = index*a.In+pixel%a.In, pixel/a.In
	}
	return index
}

// buildMaxUnpool scatters into the shape that pooling would have come from. It does not take
// output_shape, since ONNX's tests and ONNX Runtime then read the indices in different ways.
func buildMaxUnpool(n *Node) Planner {
	pool := n.pooling()
	pool.transposed = true
	n.Outputs(n.Input(0, Floats))
	n.Input(1, Only(tensor.Int64))
	return func(p *Plan) Kernel {
		x := p.images(0, false)
		batch, channels, pixels := x.dims()
		p.requireShape(1, x.Shape...)
		shape := imageShape(batch, channels, outputPixels(pool.window(p, pixels, pool.kernel)), false)
		zeros := p.do("Expand", p.number(x.Type, 0), list(p.count(shape)))
		y := p.do("ScatterElements", zeros, p.Reshape(p.In[1], x.Len()), p.Reshape(x.Operand, x.Len()))
		return p.Return(p.Reshape(y, shape...))
	}
}
