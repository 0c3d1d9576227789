package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestFMARoundsOnce(t *testing.T) {
	if got := FMA(4097, 4097, 0x1p-30); got != 16785410 {
		t.Errorf("got %v, want 16785410", got)
	}
	// Short mantissas make products that lie halfway between two float32 values,
	// and the exponents reach the subnormal and the overflowing ones.
	source := rand.New(rand.NewPCG(1, 2))
	draw := func(exponent int) float32 {
		return float32(math.Ldexp(float64(source.IntN(1<<14)-1<<13), exponent-13))
	}
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(1000) }
	for range 100_000 {
		exponent := source.IntN(145) - 78
		x, y, z := draw(exponent), draw(exponent), draw(min(2*exponent-source.IntN(80), 127))
		sum := exact(x)
		want, _ := sum.Mul(sum, exact(y)).Add(sum, exact(z)).Float32()
		if got := FMA(x, y, z); math.Float32bits(got) != math.Float32bits(want) {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", x, y, z, got, want)
		}
	}
}

func TestFMAOfInfinities(t *testing.T) {
	inf := float32(math.Inf(1))
	if got := FMA(inf, 2, 1); got != inf {
		t.Errorf("Inf×2 + 1 = %v", got)
	}
	if got := FMA(inf, 1, -inf); !math.IsNaN(float64(got)) {
		t.Errorf("Inf - Inf = %v", got)
	}
}
