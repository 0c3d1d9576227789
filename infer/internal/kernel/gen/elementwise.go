package main

import (
	"fmt"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

func init() {
	type (
		fn  = functions
		vec = vm.Vec
	)
	register("map",
		mapping("Abs", "|x|", fn.abs),
		mapping("Neg", "-x", func(f fn, x vec) vec { return f.Xor(x, f.Bits(signBit)) }),
		mapping("Floor", "⌊x⌋", fn.Floor),
		mapping("Ceil", "⌈x⌉", fn.Ceil),
		mapping("Round", "the nearest integer, ties to even", fn.Round),
		mapping("Sqrt", "√x", fn.Sqrt),
		mapping("Reciprocal", "1/x", func(f fn, x vec) vec { return f.Div(f.Const(1), x) }),
		mapping("InverseRoot", "1/√(alpha·x + beta)", func(f fn, x vec) vec {
			return f.Div(f.Const(1), f.Sqrt(f.AddProduct(f.beta, f.alpha, x)))
		}),
		mapping("Clip", "min(max(x, alpha), beta)", func(f fn, x vec) vec { return clamp(f.Machine, x, f.alpha, f.beta) }),
		mapping("Exp", "eˣ", fn.exp),
		mapping("Decay", "eˣ, for x ≤ 0; 0 below the normal numbers", fn.decay),
		mapping("Log", "ln x", fn.log),
		mapping("Sin", "sin x, for |x| ≤ 2¹⁵", func(f fn, x vec) vec { return f.sine(x, 0) }),
		mapping("Cos", "cos x, for |x| ≤ 2¹⁵", func(f fn, x vec) vec { return f.sine(x, 0.5) }),
		mapping("Tanh", "tanh x", fn.tanh),
		mapping("Erf", "erf x", fn.erf),
		mapping("Sigmoid", "1/(1+e⁻ˣ)", fn.sigmoid),
		mapping("Swish", "x·sigmoid(alpha·x)", func(f fn, x vec) vec { return f.timesSigmoid(x, f.Mul(x, f.alpha)) }),
		mapping("Softplus", "ln(1+eˣ)", fn.softplus),
		mapping("Gelu", "x·(1 + erf(x/√2))/2", fn.gelu),
		mapping("GeluTanh", "GELU's approximation by tanh", fn.geluTanh),
		mapping("Selu", "beta·(x < 0 ? alpha·(eˣ-1) : x)", fn.selu),
		mapping("LeakyRelu", "x < 0 ? alpha·x : x", func(f fn, x vec) vec { return leak(f.Machine, x, f.alpha) }),
		mapping("HardSigmoid", "min(max(alpha·x + beta, 0), 1)", fn.hardSigmoid),
		mapping("HardSwish", "x·min(max(alpha·x + beta, 0), 1)", func(f fn, x vec) vec { return f.Mul(f.hardSigmoid(x), x) }),
	)
	register("zip",
		zipping("Add", "a + b", (*vm.Machine).Add),
		zipping("Sub", "a - b", (*vm.Machine).Sub),
		zipping("Mul", "a·b", (*vm.Machine).Mul),
		zipping("Div", "a/b", (*vm.Machine).Div),
		zipping("Max", "max(a, b), or NaN if either is", larger),
		zipping("Min", "min(a, b), or NaN if either is", smaller),
		zipping("Leak", "a < 0 ? a·b : a", leak),
	)
}

// A combiner is an operation on two vectors.
type combiner func(m *vm.Machine, a, b vm.Vec) vm.Vec

func smaller(m *vm.Machine, best, x vm.Vec) vm.Vec { return m.IfEqual(x, x, m.Min(x, best), x) }

func leak(m *vm.Machine, a, b vm.Vec) vm.Vec { return m.IfLess(a, m.Const(0), m.Mul(a, b), a) }

func mapping(name, formula string, f func(functions, vm.Vec) vm.Vec) vm.Kernel {
	return vm.Kernel{
		Name:   "map" + name,
		Doc:    fmt.Sprintf("map%s sets dst[i] to a function of x = src[i], for i < n: %s.", name, formula),
		Params: "dst, src *float32, n int, alpha, beta float32",
		Body: func(m *vm.Machine) {
			dst, src := m.PtrArg("dst"), m.PtrArg("src")
			with := functions{m, m.FloatArg("alpha"), m.FloatArg("beta")}
			m.Sweep(m.IntArg("n"), []vm.Ptr{dst, src}, func(s vm.Span) { s.Store(dst.At(0), f(with, s.Load(src.At(0)))) })
		},
	}
}

func zipping(name, formula string, op combiner) vm.Kernel {
	return vm.Kernel{
		Name: "zip" + name,
		Doc: fmt.Sprintf(`zip%s sets dst[r*n+i], for r < rows and i < n, to %s, where
a is left[r*leftStride+i*leftStep] and b likewise. The steps are 1, or one of them is 0.`, name, formula),
		Params: "dst, left, right *float32, rows, n, leftStride, rightStride, leftStep, rightStep int",
		Body: func(m *vm.Machine) {
			m.IfAtLeastElse(m.IntArg("leftStep"), 1, func() {
				m.IfAtLeastElse(m.IntArg("rightStep"), 1, func() { zipRows(m, op, true, true) }, func() { zipRows(m, op, true, false) })
			}, func() { zipRows(m, op, false, true) })
		},
	}
}

func zipRows(m *vm.Machine, op combiner, leftMoves, rightMoves bool) {
	dstRow, leftRow, rightRow := m.PtrArg("dst"), m.PtrArg("left"), m.PtrArg("right")
	m.CountDown(m.IntArg("rows"), 1, func() {
		dst := m.Address(dstRow.At(0))
		moving := []vm.Ptr{dst}
		operand := func(row vm.Ptr, moves bool) func(vm.Span) vm.Vec {
			if !moves {
				v := m.Broadcast(row.At(0))
				return func(vm.Span) vm.Vec { return v }
			}
			p := m.Address(row.At(0))
			moving = append(moving, p)
			return func(s vm.Span) vm.Vec { return s.Load(p.At(0)) }
		}
		a, b := operand(leftRow, leftMoves), operand(rightRow, rightMoves)
		m.Sweep(m.IntArg("n"), moving, func(s vm.Span) { s.Store(dst.At(0), op(m, a(s), b(s))) })
		m.AdvanceBy(dstRow, m.IntArg("n"))
		m.AdvanceBy(leftRow, m.IntArg("leftStride"))
		m.AdvanceBy(rightRow, m.IntArg("rightStride"))
	})
}
