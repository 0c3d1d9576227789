package kernel

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSkippingZerosChangesNoBit(t *testing.T) {
	const k, n = blockDepth + 100, 70
	negativeZero := math.Float32frombits(1 << 31)
	m := NewMatMul(k, n)
	packed := Aligned(m.PackedLen())
	m.Pack(packed, random(1, k*n), false)
	rapid.Check(t, func(t *rapid.T) {
		rows, threshold := rapid.IntRange(1, maxSparseRows+1).Draw(t, "rows"), rapid.SampledFrom([]float32{-1, 0, 0.9, 1}).Draw(t, "threshold")
		p := Product{A: random(rapid.Uint64().Draw(t, "seed"), rows*k), B: packed, Rows: rows, Bias: random(2, n), Clamp: NoClamp}
		for i, x := range p.A {
			p.A[i] = max(x-threshold, 0)
		}
		if rapid.Bool().Draw(t, "negative zero") {
			p.Bias[n-1] = negativeZero
		}
		run := func(skip bool, parts int) []float32 {
			p.C, _ = guarded(rows * n)
			p.SkipZeros = skip
			for part := range parts {
				m.Multiply(p, part, parts)
			}
			return p.C
		}
		got, want := run(true, rapid.IntRange(1, 2).Draw(t, "parts")), run(false, 1)
		if !slices.EqualFunc(got, want, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestZerosAreNotSkippedPastAnInfiniteWeight(t *testing.T) {
	const side = 512
	m := NewMatMul(side, side)
	packed, weights := Aligned(m.PackedLen()), random(1, side*side)
	for _, want := range []bool{true, false} {
		if m.Pack(packed, weights, false); m.CanSkipZeros(packed) != want {
			t.Errorf("CanSkipZeros is not %v", want)
		}
		weights[12345] = float32(math.Inf(1))
	}
}
