package main

import (
	"math"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

// functions builds the float32 elementary functions out of a Machine's operations. Each takes NaN
// to NaN. The polynomials are minimax fits, with errors below a tenth of float32's precision.
type functions struct {
	*vm.Machine
	alpha, beta vm.Vec // the kernel's parameters
}

const signBit = 1 << 31

func (f functions) abs(x vm.Vec) vm.Vec    { return f.And(x, f.Bits(signBit-1)) }
func (f functions) negAbs(x vm.Vec) vm.Vec { return f.Or(x, f.Bits(signBit)) }

func (f functions) copySign(magnitude, sign vm.Vec) vm.Vec {
	return f.Or(f.abs(magnitude), f.And(sign, f.Bits(signBit)))
}

func (f functions) atLeast(low float32, x vm.Vec) vm.Vec { return f.Max(f.Const(low), x) }
func (f functions) atMost(high float32, x vm.Vec) vm.Vec { return f.Min(f.Const(high), x) }

// polynomial takes the constant term first.
func (f functions) polynomial(x vm.Vec, coefficients ...float32) vm.Vec {
	if len(coefficients) == 1 {
		return f.Const(coefficients[0])
	}
	rest := f.polynomial(x, coefficients[1:]...)
	return f.AddProduct(f.Const(coefficients[0]), rest, x)
}

// minusMultiple is x - k·c, with c in as many float32 parts as asked for.
func (f functions) minusMultiple(x, k vm.Vec, c float64, parts int) vm.Vec {
	for range parts {
		x = f.SubProduct(x, k, f.Const(float32(c)))
		c -= float64(float32(c))
	}
	return x
}

// rounder, added to a small number, rounds it to an integer and leaves that in the low bits.
const rounder = 3 << 22

// expParts splits eˣ into 2ᵏ·(1+q). The low bits of biased are k+127.
func (f functions) expParts(x vm.Vec) (biased, q vm.Vec) {
	offset := f.Const(rounder + 127)
	biased = f.AddProduct(f.Const(rounder+127), x, f.Const(math.Log2E))
	r := f.minusMultiple(x, f.Sub(biased, offset), math.Ln2, 2)
	return biased, f.Mul(f.polynomial(r, 1, 0.49999997, 0.16666543, 0.0416672, 0.008366553, 0.0013882547), r)
}

// exp applies 2ᵏ in two halves, to reach both infinity and the subnormal numbers.
func (f functions) exp(x vm.Vec) vm.Vec {
	biased, q := f.expParts(f.atMost(89, f.atLeast(-104, x)))
	twice := f.AddInt32(biased, f.Bits(127))
	first := f.ShiftRight(twice, 1)
	second := f.ShiftLeft(f.SubInt32(twice, first), 23)
	first = f.ShiftLeft(first, 23)
	return f.Mul(f.AddProduct(first, first, q), second)
}

// decayParts splits eˣ into scale·(1+q), for x ≤ 0. Below the normal numbers, scale is 0.
func (f functions) decayParts(x vm.Vec) (scale, q vm.Vec) {
	biased, q := f.expParts(f.atLeast(-88, x))
	return f.ShiftLeft(biased, 23), q
}

// decay is eˣ for x ≤ 0.
func (f functions) decay(x vm.Vec) vm.Vec {
	scale, q := f.decayParts(x)
	return f.AddProduct(scale, scale, q)
}

// decayMinusOne is eˣ-1 for x ≤ 0, accurate near 0.
func (f functions) decayMinusOne(x vm.Vec) vm.Vec {
	scale, q := f.decayParts(x)
	return f.AddProduct(f.Sub(scale, f.Const(1)), scale, q)
}

// logOnePlus is ln(1+x) for x from -0.5 to 1, as 2 atanh(x/(2+x)).
func (f functions) logOnePlus(x vm.Vec) vm.Vec {
	s := f.Div(x, f.Add(x, f.Const(2)))
	square := f.Mul(s, s)
	rest := f.Mul(f.polynomial(square, 0.6666641, 0.4002171, 0.27998972, 0.28025383), square)
	return f.SubProduct(x, s, f.Sub(x, rest)) // 2s = x - s·x, and x is exact.
}

func (f functions) log(x vm.Vec) vm.Vec {
	const leastNormal = 0x1p-126
	scaled := f.IfLess(x, f.Const(leastNormal), f.Mul(x, f.Const(1<<23)), x)
	exponent := f.ShiftRightSigned(f.SubInt32(scaled, f.Const(math.Sqrt2/2)), 23)
	mantissa := f.SubInt32(scaled, f.ShiftLeft(exponent, 23)) // from √½ to √2
	k := f.Add(f.ToFloat(exponent), f.IfLess(x, f.Const(leastNormal), f.Const(-23), f.Const(0)))
	y := f.AddProduct(f.logOnePlus(f.Sub(mantissa, f.Const(1))), k, f.Const(math.Ln2))
	infinity, zero := float32(math.Inf(1)), f.Const(0)
	y = f.IfLess(zero, x, y, f.IfEqual(x, zero, f.Const(-infinity), f.Bits(0x7fc00000)))
	return f.IfEqual(x, f.Const(infinity), x, y)
}

func (f functions) sigmoid(x vm.Vec) vm.Vec { return f.timesSigmoid(f.Const(1), x) }

// timesSigmoid is a/(1+e⁻ˣ). Past 88, expParts gives the exponent of infinity, so the result is 0.
func (f functions) timesSigmoid(a, x vm.Vec) vm.Vec {
	biased, q := f.expParts(f.atMost(88.9, f.atLeast(-80, f.Sub(f.Const(0), x))))
	return f.Div(a, f.AddProduct(f.Const(1), f.ShiftLeft(biased, 23), f.Add(q, f.Const(1))))
}

func (f functions) tanh(x vm.Vec) vm.Vec {
	e := f.decayMinusOne(f.negAbs(f.Add(x, x)))
	return f.copySign(f.Div(e, f.Add(e, f.Const(2))), x)
}

func (f functions) softplus(x vm.Vec) vm.Vec {
	return f.Add(f.logOnePlus(f.decay(f.negAbs(x))), f.atLeast(0, x))
}

// logErfc is ln(1 - erf a) for a ≥ 0. Past 4, where erf a rounds to 1, it is only a straight line.
func (f functions) logErfc(a vm.Vec) vm.Vec {
	return f.Mul(f.polynomial(f.atMost(4, a), -1.1283792, -0.63661957, -0.10277442, 0.01913265, 0.00021853005,
		-0.0017561874, 0.00071022374, -0.0001554724, 1.8914483e-05, -9.963827e-07), a)
}

func (f functions) erf(x vm.Vec) vm.Vec { return f.copySign(f.decayMinusOne(f.logErfc(f.abs(x))), x) }

// gelu is x·Φ(x) = max(x, 0) - |x|·Φ(-|x|), which does not cancel for negative x.
func (f functions) gelu(x vm.Vec) vm.Vec {
	a := f.atMost(30, f.Mul(f.abs(x), f.Const(math.Sqrt2/2)))
	tail := f.decay(f.logErfc(a))
	return f.SubProduct(f.atLeast(0, x), f.Mul(a, f.Const(math.Sqrt2/2)), tail)
}

// geluTanh uses (1 + tanh u)/2 = sigmoid 2u.
func (f functions) geluTanh(x vm.Vec) vm.Vec {
	const c = 2 * math.Sqrt2 / math.SqrtPi
	return f.timesSigmoid(x, f.Mul(f.polynomial(f.Mul(x, x), c, c*0.044715), x))
}

func (f functions) hardSigmoid(x vm.Vec) vm.Vec {
	return f.atMost(1, f.atLeast(0, f.AddProduct(f.beta, f.alpha, x)))
}

func (f functions) selu(x vm.Vec) vm.Vec {
	return f.Mul(f.IfLess(x, f.Const(0), f.Mul(f.decayMinusOne(f.negAbs(x)), f.alpha), x), f.beta)
}

// sine is sin(x + phase·π), for a phase of 0 or ½ and |x| ≤ 2¹⁵.
func (f functions) sine(x vm.Vec, phase float32) vm.Vec {
	const piRest = math.Pi - 0x1.921fb6p1
	turns := f.Add(f.AddProduct(f.Const(phase), x, f.Const(1/math.Pi)), f.Const(rounder))
	k := f.Sub(f.Sub(turns, f.Const(rounder)), f.Const(phase))
	r := f.minusMultiple(f.minusMultiple(x, k, math.Pi, 1), k, piRest, 2)
	square := f.Mul(r, r)
	y := f.AddProduct(r, f.Mul(r, square), f.polynomial(square, -0.1666666, 0.008333055, -0.00019808773, 2.6038522e-06))
	return f.Xor(y, f.ShiftLeft(turns, 31))
}
