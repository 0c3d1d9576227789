package ops

import (
	"math"

	"github.com/moot/moot/infer/internal/fmath"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	for op, f := range map[string]func(float64) float64{
		"Exp": fmath.Exp, "Log": fmath.Log, "Erf": fmath.Erf, "Sqrt": math.Sqrt,
		"Tan":  fmath.Tan,
		"Asin": fmath.Asin, "Acos": fmath.Acos, "Atan": fmath.Atan,
		"Sinh": fmath.Sinh, "Cosh": fmath.Cosh,
		"Asinh": fmath.Asinh, "Acosh": fmath.Acosh, "Atanh": fmath.Atanh,
		"Floor": math.Floor, "Ceil": math.Ceil, "Round": math.RoundToEven,
		"Reciprocal": func(x float64) float64 { return 1 / x },
	} {
		register(op, func(n *Node) Planner { return floatMap(n, f, vectorMap(op, 0, 0)) })
	}
	register("Sin", buildPeriodic(fmath.Sin, kernel.Sin))
	register("Cos", buildPeriodic(fmath.Cos, kernel.Cos))
	register("Abs", buildSigned("Abs", math.Abs, func(x int64) int64 { return max(x, -x) }))
	register("Neg", buildSigned("Neg", func(x float64) float64 { return -x }, func(x int64) int64 { return -x }))
	register("Sign", buildSigned("Sign", sign, func(x int64) int64 { return min(max(x, -1), 1) }))
}

// mapping returns the Planner that applies f to the memory of runs of elements.
//
//go:noinline
func mapping(f func(y, x []byte)) Planner {
	return func(p *Plan) Kernel {
		p.Output(0, p.Shape(0)...)
		p.InPlace = true
		out, in := p.Out[0].Type.Size(), p.In[0].Type.Size()
		return spread(p.In[0].Len(), 1, func(c *Call, from, to, _ int) {
			f(c.Out[0].Bytes[from*out:to*out], c.In[0].Bytes[from*in:to*in])
		})
	}
}

//go:noinline
func mappingFloat32(f func(y, x []float32)) Planner {
	return mapping(func(y, x []byte) { f(tensor.Cast[float32](y), tensor.Cast[float32](x)) })
}

// vectorMap returns the named kernel with its parameters, or nil if there is none.
//
//go:noinline
func vectorMap(name string, alpha, beta float32) func(y, x []float32) {
	m := kernel.Maps[name]
	if m == nil {
		return nil
	}
	return func(y, x []float32) { m.Apply(y, x, alpha, beta) }
}

// floatMap declares an operator on floats. It uses vector, unless that is nil, for float32, and
// otherwise computes in float64.
func floatMap(n *Node, exact func(float64) float64, vector func(y, x []float32)) Planner {
	t := n.Input(0, Floats)
	n.Outputs(t)
	if t == tensor.Float32 && vector != nil {
		return mappingFloat32(vector)
	}
	return byFloat(t, viaFloat64[float32], viaFloat64[float64])(exact)
}

func viaFloat64[T float32 | float64](f func(float64) float64) Planner {
	return each(func(x T) T { return T(f(float64(x))) })
}

// each returns the Planner that applies f to every element.
//
//go:noinline
func each[T tensor.Number](f func(T) T) Planner {
	return mapping(func(yBytes, xBytes []byte) {
		y := tensor.Cast[T](yBytes)
		for i, v := range tensor.Cast[T](xBytes) {
			y[i] = f(v)
		}
	})
}

// buildPeriodic declares an operator whose kernel reads its input twice, and so cannot overwrite it.
func buildPeriodic(exact func(float64) float64, vector func(y, x []float32)) Builder {
	return func(n *Node) Planner {
		planner := floatMap(n, exact, vector)
		return func(p *Plan) Kernel {
			k := planner(p)
			p.InPlace = false
			return k
		}
	}
}

// buildSigned declares an operator that takes integers too.
//
//go:noinline
func buildSigned(op string, ofFloat func(float64) float64, ofInt func(int64) int64) Builder {
	return widening(func(n *Node) Planner {
		t := n.Input(0, Numbers)
		if Floats.Has(t) {
			return floatMap(n, ofFloat, vectorMap(op, 0, 0))
		}
		n.Outputs(t)
		return each(ofInt)
	})
}

// sign keeps zeros and NaN as they are.
func sign(x float64) float64 {
	if x == 0 || x != x {
		return x
	}
	return math.Copysign(1, x)
}
