package fmath

import (
	"math"
	"math/bits"
)

// sin(x)/x and cos x in -x², long enough for |x| ≤ π/4.
var (
	sinSeries = newSeries(9, func(i int) float64 { return inverseFactorial(2*i + 1) })
	cosSeries = newSeries(10, func(i int) float64 { return inverseFactorial(2 * i) })
)

// twoOverPi is 2/π in binary, with the point after the first word.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
	0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
	0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
	0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
	0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// quadrant writes a finite x ≥ 0 as (4n+q)·π/2 + r with |r| ≤ π/4, by Payne and Hanek's method:
// it multiplies the mantissa by only those bits of 2/π that affect q and r.
func quadrant(x float64) (q uint64, r float64) {
	if x <= math.Pi/4 {
		return 0, x
	}
	raw := math.Float64bits(x)
	mantissa, exponent := raw&(1<<52-1)|1<<52, uint(raw>>52)-1075
	first := exponent + 62 // Earlier bits only add multiples of 4.
	window := func(i uint) uint64 {
		word, shift := first/64+i, first%64
		return twoOverPi[word]<<shift | twoOverPi[word+1]>>(64-shift)
	}
	// hi and lo are x·2/π modulo 4, with 126 bits after the point.
	spill, _ := bits.Mul64(mantissa, window(2))
	hi, lo := bits.Mul64(mantissa, window(1))
	lo, carry := bits.Add64(lo, spill, 0)
	hi += mantissa*window(0) + carry
	q = (hi + 1<<61) >> 62
	// Shifting q out leaves a signed fraction, which converts exactly in three pieces.
	top, middle, bottom := int64(hi<<2)>>16, int64(hi<<50>>16|lo>>30), int64(lo&(1<<30-1))
	fraction := float64(float64(top)*0x1p-48) + float64(float64(middle)*0x1p-96)
	fraction += float64(float64(bottom) * 0x1p-126)
	return q, float64(fraction * (math.Pi / 2))
}

// Sincos returns the sine and cosine of x.
func Sincos(x float64) (sin, cos float64) {
	if x != x || math.IsInf(x, 0) {
		return math.NaN(), math.NaN()
	}
	q, r := quadrant(math.Abs(x))
	sin, cos = float64(r*sinSeries.at(-r*r)), cosSeries.at(-r*r)
	for range q {
		sin, cos = cos, -sin
	}
	if math.Signbit(x) {
		sin = -sin
	}
	return sin, cos
}

// Sin returns the sine of x.
func Sin(x float64) float64 {
	sin, _ := Sincos(x)
	return sin
}

// Cos returns the cosine of x.
func Cos(x float64) float64 {
	_, cos := Sincos(x)
	return cos
}

// Tan returns the tangent of x.
func Tan(x float64) float64 {
	sin, cos := Sincos(x)
	return sin / cos
}

// Atan returns the inverse tangent of x.
func Atan(x float64) float64 {
	if math.Abs(x) > 1 {
		return math.Copysign(math.Pi/2, x) - Atan(1/x)
	}
	scale := 1.0
	for math.Abs(x) > 0.2 { // Halve the angle.
		x, scale = x/(1+math.Sqrt(1+float64(x*x))), 2*scale
	}
	return float64(scale * x * atanhSeries.at(-x*x))
}

// Asin returns the inverse sine of x.
func Asin(x float64) float64 { return Atan(x / math.Sqrt((1-x)*(1+x))) }

// Acos returns the inverse cosine of x.
func Acos(x float64) float64 { return float64(2 * Atan(math.Sqrt((1-x)/(1+x)))) }
