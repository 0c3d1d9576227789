package kernel

import "math"

// FMA is x*y + z rounded once to float32, as the vector instructions give it.
func FMA(x, y, z float32) float32 {
	// The product is exact in float64, so it does not matter whether the compiler fuses.
	product, addend := float64(x)*float64(y), float64(z)
	sum := product + addend
	bits := math.Float64bits(sum)

	// Rounding twice goes wrong only if the first rounding lands halfway between
	// two float32 values, which needs the low 28 bits to be zero.
	if bits&(1<<28-1) != 0 {
		return float32(sum)
	}
	// Knuth's two-sum gives what was lost. Stepping towards it rounds to odd,
	// after which the second rounding is right. An infinite sum loses NaN.
	addendPart := sum - product
	lost := (product - (sum - addendPart)) + (addend - addendPart)
	switch {
	case lost > 0 && sum > 0, lost < 0 && sum < 0:
		bits++
	case lost > 0, lost < 0:
		bits--
	}
	return float32(math.Float64frombits(bits))
}
