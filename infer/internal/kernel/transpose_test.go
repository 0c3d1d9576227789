package kernel

import (
	"testing"

	"pgregory.net/rapid"
)

func TestTranspose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(0, 50).Draw(t, "rows"), rapid.IntRange(0, 50).Draw(t, "columns")
		src := random(1, rows*columns)
		want := make([]float64, len(src))
		for i, x := range src {
			want[i%columns*rows+i/columns] = float64(x)
		}
		checkEverySet(t, want, 0, func(dst []float32) { Transpose(dst, src, rows, columns) })
	})
}
