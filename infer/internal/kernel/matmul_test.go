package kernel

import (
	"testing"

	"pgregory.net/rapid"
)

func TestMatMul(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.OneOf(rapid.IntRange(1, 20), rapid.IntRange(blockRows-1, blockRows+2)).Draw(t, "rows")
		k := rapid.IntRange(0, 20).Draw(t, "k")
		if rows < 10 {
			k += rapid.SampledFrom([]int{0, blockDepth - 1, 2*blockDepth - 1}).Draw(t, "blocks")
		}
		n, transposed := rapid.IntRange(1, 140).Draw(t, "n"), rapid.Bool().Draw(t, "transposed")
		b := random(2, k*n)
		p := Product{A: random(1, rows*k), Rows: rows, Clamp: NoClamp}
		if rapid.Bool().Draw(t, "epilogue") {
			p.Bias, p.Clamp = random(4, n), Clamp{0, 3}
		}

		want := make([]float64, rows*n)
		for i := range want {
			if p.Bias != nil {
				want[i] = float64(p.Bias[i%n])
			}
			for j := range k {
				at := j*n + i%n
				if transposed {
					at = i%n*k + j
				}
				want[i] += float64(p.A[i/n*k+j]) * float64(b[at])
			}
			want[i] = min(max(want[i], float64(p.Clamp.Low)), float64(p.Clamp.High))
		}

		parts := 0 // another number on each set
		checkEverySet(t, want, 2e-7*float64(k+10), func(dst []float32) {
			m := NewMatMul(k, n)
			packed, whole := guarded(m.PackedLen())
			m.Pack(packed, b, transposed)
			checkGuards(t, whole)
			p.C, p.B, parts = dst, packed, parts+1
			for part := range parts {
				m.Multiply(p, part, parts)
			}
		})
	})
}
