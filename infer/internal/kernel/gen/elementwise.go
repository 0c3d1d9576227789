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
		threeWay("zipChoose", "a == 0 ? c : b", func(m *vm.Machine, a, b, c vec) vec { return m.IfEqual(a, m.Const(0), c, b) }),
		threeWay("zipAffine", "a·b + c, fused", func(m *vm.Machine, a, b, c vec) vec { return m.AddProduct(c, a, b) }),
	)
}

// A combiner is an operation on two vectors.
type combiner func(m *vm.Machine, a, b vm.Vec) vm.Vec

// larger is the maximum, or NaN if either is.
func larger(m *vm.Machine, best, x vm.Vec) vm.Vec { return m.IfEqual(x, x, m.Max(x, best), x) }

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
			strips(m, m.IntArg("n"), interleaved(m), []vm.Ptr{dst, src}, func(s vm.Span, vectors int) {
				m.Interleave(vectors, func(i int) { s.Store(dst.At(i*m.Lanes), f(with, s.Load(src.At(i*m.Lanes)))) })
			})
		},
	}
}

// interleaved is how many vectors' worth of an elementary function fit in the registers.
func interleaved(m *vm.Machine) int { return m.Registers / 8 }

// strips runs body over n elements: several vectors at a time, to hide the latency of long chains,
// and then one. It advances the pointers past each whole vector.
func strips(m *vm.Machine, n vm.Int, vectors int, pointers []vm.Ptr, body func(s vm.Span, vectors int)) {
	if vectors > 1 {
		m.CountDown(n, vectors*m.Lanes, func() {
			body(m.Whole(), vectors)
			for _, p := range pointers {
				m.Advance(p, vectors*m.Lanes)
			}
		})
	}
	m.Sweep(n, pointers, func(s vm.Span) { body(s, 1) })
}

func zipping(name, formula string, op combiner) vm.Kernel {
	return vm.Kernel{
		Name: "zip" + name,
		Doc: fmt.Sprintf(`zip%s sets dst[r*n+i], for r < rows and i < n, to %s, where
a is left[r*leftStride+i*leftStep] and b likewise. The steps are 0 or 1.`, name, formula),
		Params: "dst, left, right *float32, rows, n, leftStride, rightStride, leftStep, rightStep int",
		Body: func(m *vm.Machine) {
			zip(m, []string{"left", "right"}, nil, func(v []vm.Vec) vm.Vec { return op(m, v[0], v[1]) })
		},
	}
}

// threeWay describes a kernel with three operands, each read as those of zipping are.
func threeWay(name, formula string, op func(m *vm.Machine, a, b, c vm.Vec) vm.Vec) vm.Kernel {
	return vm.Kernel{
		Name: name,
		Doc: fmt.Sprintf(`%s sets dst[r*n+i], for r < rows and i < n, to %s, where
a is first[r*firstStride+i*firstStep], and b and c likewise. The steps are 0 or 1.`, name, formula),
		Params: "dst, first, second, third *float32, rows, n, firstStride, secondStride, thirdStride, firstStep, secondStep, thirdStep int",
		Body: func(m *vm.Machine) {
			zip(m, []string{"first", "second", "third"}, nil, func(v []vm.Vec) vm.Vec { return op(m, v[0], v[1], v[2]) })
		},
	}
}

// zip branches to a loop for each combination of the operands' steps. moves holds those decided so far.
func zip(m *vm.Machine, operands []string, moves []bool, op func([]vm.Vec) vm.Vec) {
	if len(moves) < len(operands) {
		m.IfAtLeastElse(m.IntArg(operands[len(moves)]+"Step"), 1,
			func() { zip(m, operands, append(moves, true), op) }, func() { zip(m, operands, append(moves, false), op) })
		return
	}
	dstRow, rows := m.PtrArg("dst"), make([]vm.Ptr, len(operands))
	for i, name := range operands {
		rows[i] = m.PtrArg(name)
	}
	m.CountDown(m.IntArg("rows"), 1, func() {
		dst, sources, values := m.Address(dstRow.At(0)), make([]vm.Ptr, len(rows)), make([]vm.Vec, len(rows))
		moving := []vm.Ptr{dst}
		for i, row := range rows {
			if moves[i] {
				sources[i] = m.Address(row.At(0))
				moving = append(moving, sources[i])
			} else {
				values[i] = m.Broadcast(row.At(0))
			}
		}
		m.Sweep(m.IntArg("n"), moving, func(s vm.Span) {
			for i, source := range sources {
				if moves[i] {
					values[i] = s.Load(source.At(0))
				}
			}
			s.Store(dst.At(0), op(values))
		})
		m.AdvanceBy(dstRow, m.IntArg("n"))
		for i, name := range operands {
			m.AdvanceBy(rows[i], m.IntArg(name+"Stride"))
		}
	})
}
