package fmath

import "math"

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 {
	a := math.Abs(x)
	if a > 20 {
		return math.Copysign(Cosh(a), x)
	}
	e := Expm1(a)
	return math.Copysign((e+e/(e+1))/2, x)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	root := Exp(math.Abs(x) / 2) // Its square may overflow where half of it does not.
	half := float64(root / 2 * root)
	return half + 0.25/half
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	e := Expm1(float64(-2 * math.Abs(x)))
	return math.Copysign(e/(e+2), x)
}

// huge is where x²±1 rounds to x².
const huge = 1 << 28

// Asinh returns the inverse hyperbolic sine of x.
func Asinh(x float64) float64 {
	a := math.Abs(x)
	if a > huge {
		return math.Copysign(Log(a)+math.Ln2, x)
	}
	square := float64(a * a)
	return math.Copysign(Log1p(a+square/(1+math.Sqrt(1+square))), x)
}

// Acosh returns the inverse hyperbolic cosine of x.
func Acosh(x float64) float64 {
	switch {
	case x < 1:
		return math.NaN()
	case x > huge:
		return Log(x) + math.Ln2
	}
	return Log1p(x - 1 + math.Sqrt((x-1)*(x+1)))
}

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh(x float64) float64 {
	a := math.Abs(x)
	return math.Copysign(Log1p((a+a)/(1-a))/2, x)
}
