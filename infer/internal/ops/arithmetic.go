package ops

import (
	"math"

	"github.com/moot/moot/infer/internal/fmath"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	for _, op := range []string{"Add", "Sub", "Mul", "Div"} {
		register(op, widening(func(n *Node) Planner { return binary(n, op).broadcasting }))
	}
	register("Max", buildVariadic("Max"))
	register("Min", buildVariadic("Min"))
	register("Sum", buildVariadic("Add"))
	register("Mean", buildMean)
	register("Mod", widening(buildMod))
	register("Pow", widening(buildPow))
	register("PRelu", widening(buildPRelu))
}

var zips = map[string]kernel.Zip{
	"Add": kernel.ZipAdd, "Sub": kernel.ZipSub, "Mul": kernel.ZipMul, "Div": kernel.ZipDiv,
	"Max": kernel.ZipMax, "Min": kernel.ZipMin, "PRelu": kernel.ZipLeak,
}

// binary declares two inputs and an output of one type, and returns the loop for op on that type.
func binary(n *Node, op string) block {
	t := n.alike(2, Numbers)
	n.Outputs(t)
	if zip := zips[op]; t == tensor.Float32 && zip != nil {
		return zipping(zip)
	}
	return byWide(t, arithmetic[float32], arithmetic[float64], arithmetic[int64])(op)
}

func arithmetic[T tensor.Number](op string) block { return pairwise(operation[T](op)) }

// operation returns a binary operator on single elements. Integers wrap round.
func operation[T tensor.Number](op string) func(a, b T) T {
	switch op {
	case "Add":
		return func(a, b T) T { return a + b }
	case "Sub":
		return func(a, b T) T { return a - b }
	case "Mul":
		return func(a, b T) T { return a * b }
	case "Div":
		return func(a, b T) T { return a / divisor(b) }
	case "Max":
		return func(a, b T) T { return max(a, b) }
	case "Min":
		return func(a, b T) T { return min(a, b) }
	case "Pow":
		return power[T]
	case "PRelu":
		return leak[T]
	case "Rem":
		return remainder[T]
	default:
		return modulo[T]
	}
}

func divisor[T tensor.Number](b T) T {
	if !isFloat[T]() && b == 0 {
		checks{}.Fail("integer division by zero")
	}
	return b
}

// remainder has the sign of a.
func remainder[T tensor.Number](a, b T) T {
	if isFloat[T]() {
		return T(math.Mod(float64(a), float64(b)))
	}
	return T(int64(a) % int64(divisor(b)))
}

// modulo has the sign of b.
func modulo[T tensor.Number](a, b T) T {
	r := remainder(a, b)
	if r != 0 && (r < 0) != (b < 0) {
		return r + b
	}
	return r
}

func power[T tensor.Number](a, b T) T {
	switch {
	case isFloat[T]():
		return T(fmath.Pow(float64(a), float64(b)))
	case b >= 0:
		return fmath.PowInt(a, uint64(b))
	default: // Only 1 and -1 have a reciprocal that is not truncated to 0.
		return fmath.PowInt(1/divisor(a), uint64(-b))
	}
}

func leak[T tensor.Number](x, slope T) T {
	if x < 0 {
		return x * slope
	}
	return x
}

// buildVariadic folds a binary operator over any number of inputs, from the left.
//
//go:noinline
func buildVariadic(op string) Builder {
	return widening(func(n *Node) Planner {
		if n.NumInputs() == 2 {
			return binary(n, op).broadcasting
		}
		n.Outputs(n.alike(n.NumInputs(), Numbers))
		return func(p *Plan) Kernel {
			y := p.In[0]
			for _, x := range p.In[1:] {
				y = p.do(op, y, x)
			}
			return p.Return(y)
		}
	})
}

func buildMean(n *Node) Planner {
	n.Outputs(n.alike(n.NumInputs(), Floats))
	return func(p *Plan) Kernel {
		return p.Return(p.byConstant("Div", p.do("Sum", p.In...), float64(len(p.In))))
	}
}

func buildMod(n *Node) Planner {
	if n.Bool("fmod", false) {
		return binary(n, "Rem").broadcasting
	}
	return binary(n, "Mod").broadcasting
}

func buildPRelu(n *Node) Planner {
	loop := binary(n, "PRelu")
	return func(p *Plan) Kernel {
		p.fitting(p.In[1], p.Shape(0))
		return loop.broadcasting(p)
	}
}

func buildPow(n *Node) Planner {
	t, exponent := n.Input(0, Numbers), n.Input(1, Numbers)
	n.Outputs(t)
	// Only a constant of the model picks a shortcut, so that the bits do not depend on the shapes.
	if k, ok := n.Const(1); ok && k.Len() == 1 && Floats.Has(t) {
		if shortcut := powShortcut(k.Floats()[0]); shortcut != nil {
			return func(p *Plan) Kernel {
				return p.Return(p.Reshape(shortcut(p, p.In[0]), p.broadcast(p.Shape(0), k.Shape)...))
			}
		}
	}
	if t == exponent {
		return binary(n, "Pow").broadcasting
	}
	common := tensor.Float64
	if Ints.Has(t) && Ints.Has(exponent) {
		common = tensor.Int64
	}
	return func(p *Plan) Kernel {
		return p.Return(p.cast(p.do("Pow", p.cast(p.In[0], common), p.cast(p.In[1], common)), t))
	}
}

// powShortcut returns a way to raise floats to the power k with vector kernels, or nil.
func powShortcut(k float64) func(p *Plan, x *Operand) *Operand {
	whole := k == math.Floor(k) && math.Abs(k) <= 8 // Each product adds half a unit in the last place.
	switch {
	case k == 1:
		return func(_ *Plan, x *Operand) *Operand { return x }
	case whole && k > 0:
		return func(p *Plan, x *Operand) *Operand { return p.do("Mul", powShortcut(k-1)(p, x), x) }
	case k == 0.5:
		return func(p *Plan, x *Operand) *Operand { return p.do("Sqrt", x) }
	case k == -0.5 || whole && k < 0:
		return func(p *Plan, x *Operand) *Operand { return p.do("Reciprocal", powShortcut(-k)(p, x)) }
	case math.Abs(k) < 4 && k != math.Floor(k): // Its error grows with |k ln x|, to 1e-5 at the ends of the range.
		return func(p *Plan, x *Operand) *Operand { return p.do("Exp", p.byConstant("Mul", p.do("Log", x), k)) }
	}
	return nil
}
