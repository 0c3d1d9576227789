// Package fmath holds float64 elementary functions that return the same bits on every machine.
//
// Those of package math do not: some have assembly on one architecture only, and the compiler
// fuses x*y+z in the others on arm64 and with GOAMD64=v3. Here every product that feeds a sum is
// rounded by an explicit conversion, which forbids the fusion, and the only functions borrowed from
// package math are those whose result is defined exactly (Sqrt, Floor, Ldexp and the like).
//
// Results are within a few units in the last place, except where a function says otherwise.
package fmath

import "math"

// ln 2 in two parts. The first has 32 bits, so its product with a binary exponent is exact.
const (
	ln2Hi = 0x1.62e42feep-1
	ln2Lo = math.Ln2 - ln2Hi
)

// series holds the coefficients of a polynomial, the constant term first.
type series []float64

// newSeries returns the first n coefficients of a power series.
func newSeries(n int, coefficient func(i int) float64) series {
	s := make(series, n)
	for i := range s {
		s[i] = coefficient(i)
	}
	return s
}

func (s series) at(x float64) float64 {
	sum := 0.0
	for i := len(s) - 1; i >= 0; i-- {
		sum = float64(sum*x) + s[i]
	}
	return sum
}

func inverseFactorial(n int) float64 {
	product := 1.0
	for i := 2; i <= n; i++ {
		product *= float64(i)
	}
	return 1 / product
}

var (
	// expm1Series is (eˣ-1)/x, long enough for |x| ≤ ½ ln 2.
	expm1Series = newSeries(13, func(i int) float64 { return inverseFactorial(i + 1) })
	// atanhSeries is atanh(x)/x in x², and atan(x)/x in -x², long enough for |x| ≤ 0.2.
	atanhSeries = newSeries(12, func(i int) float64 { return 1 / float64(2*i+1) })
)

// Exp returns eˣ.
func Exp(x float64) float64 {
	if x != x {
		return x
	}
	x = min(max(x, -750), 750) // The result is 0 or +Inf beyond.
	k := math.RoundToEven(x * math.Log2E)
	r := x - float64(k*ln2Hi) - float64(k*ln2Lo)
	return math.Ldexp(1+float64(r*expm1Series.at(r)), int(k))
}

// Expm1 returns eˣ-1, accurately for x near 0.
func Expm1(x float64) float64 {
	if math.Abs(x) <= math.Ln2/2 {
		return float64(x * expm1Series.at(x))
	}
	return Exp(x) - 1
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	case x != x || x > math.MaxFloat64:
		return x
	}
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = m+m, exponent-1
	}
	k, s := float64(exponent), (m-1)/(m+1) // ln m = 2 atanh s
	return float64(k*ln2Hi) + (float64(2*s*atanhSeries.at(s*s)) + float64(k*ln2Lo))
}

// Log1p returns ln(1+x), accurately for x near 0.
func Log1p(x float64) float64 {
	u := 1 + x
	if u == 1 || u > math.MaxFloat64 {
		return x
	}
	return float64(Log(u) * (x / (u - 1))) // The quotient cancels the rounding error of u.
}

// Pow returns xʸ, with the special cases of C's pow. Its relative error grows to 2e-13 at the
// ends of the range.
func Pow(x, y float64) float64 {
	whole := y == math.Floor(y)
	switch {
	case x == 1 || x == -1 && math.IsInf(y, 0):
		return 1
	case whole && y >= 0 && y <= 64:
		return PowInt(x, uint64(y))
	case !whole && x < 0 && !math.IsInf(x, 0):
		return math.NaN()
	case y == 0.5 && x > 0:
		return math.Sqrt(x)
	case y == -1:
		return 1 / x
	}
	magnitude := Exp(float64(y * Log(math.Abs(x))))
	if whole && math.Abs(math.Mod(y, 2)) == 1 {
		return math.Copysign(magnitude, x)
	}
	return magnitude
}

// PowInt returns xⁿ by repeated squaring. Integers wrap round.
func PowInt[T ~int8 | ~uint8 | ~int32 | ~int64 | ~float32 | ~float64](x T, n uint64) T {
	result := T(1)
	for ; n > 0; n >>= 1 {
		if n&1 == 1 {
			result *= x
		}
		x *= x
	}
	return result
}

// Erf returns the error function of x. Its relative error is below 1e-14.
func Erf(x float64) float64 {
	if x != x {
		return x
	}
	if math.Abs(x) >= 6 {
		return math.Copysign(1, x)
	}
	// erf x = 2/√π · exp(-x²) · Σ 2ⁿx²ⁿ⁺¹/(2n+1)!!, whose terms all have one sign.
	square := float64(x * x)
	sum := x
	for term, n := x, 3.0; sum+term != sum; n += 2 {
		term = 2 * square * term / n
		sum += term
	}
	return min(max(2/math.SqrtPi*Exp(-square)*sum, -1), 1)
}
