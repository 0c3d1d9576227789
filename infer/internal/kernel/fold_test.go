package kernel

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawRandom(t *rapid.T, n int) []float32 { return random(rapid.Uint64().Draw(t, "seed"), n) }

func TestFolds(t *testing.T) {
	for name, c := range map[string]struct {
		fold *Fold
		step func(a, b float64) float64
	}{
		"Sum": {FoldSum, func(a, b float64) float64 { return a + b }},
		"Max": {FoldMax, func(a, b float64) float64 { return max(a, b) }},
		"Min": {FoldMin, func(a, b float64) float64 { return min(a, b) }},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			count, rows := rapid.IntRange(1, 3).Draw(t, "count"), rapid.IntRange(1, 2*longColumn).Draw(t, "rows")
			n := rapid.SampledFrom([]int{1, 2, 7, 16, 67, columnTile + 5}).Draw(t, "n")
			stride := n + rapid.IntRange(0, 1).Draw(t, "gap")
			src := drawRandom(t, count*rows*stride)
			shift := rapid.SampledFrom([]float32{-1, 1}).Draw(t, "sign")
			for i := range src { // Of one sign, so that zeros in a vector's unused lanes would show.
				src[i] += shift
			}
			if rapid.Bool().Draw(t, "NaN") {
				src[rapid.IntRange(0, len(src)-1).Draw(t, "at")] = nan
			}
			want, transposed := make([]float64, count*n), []float32(nil)
			for i := range want {
				for r := range rows {
					x := src[(i/n*rows+r)*stride+i%n]
					if transposed = append(transposed, x); r == 0 {
						want[i] = float64(x)
					} else {
						want[i] = c.step(want[i], float64(x))
					}
				}
			}
			scratch, _ := guarded(FoldScratch)
			checkEverySet(t, want, 1e-4, func(dst []float32) { c.fold.Rows(dst, transposed) })
			checkEverySet(t, want, 1e-4, func(dst []float32) { c.fold.Columns(dst, src, scratch, rows, n, stride) })
		}))
	}
}

func TestAColumnsSumDoesNotDependOnItsNeighbours(t *testing.T) {
	scratch := make([]float32, FoldScratch)
	for rows := 1; rows < 2*longColumn; rows++ {
		for _, n := range []int{3, columnTile + 1} {
			src, sums, column, alone := random(1, rows*n), make([]float32, n), make([]float32, rows), make([]float32, 1)
			for r := range column {
				column[r] = src[r*n+n-1]
			}
			FoldSum.Columns(sums, src, scratch, rows, n, n)
			FoldSum.Columns(alone, column, scratch, rows, 1, 1)
			if sums[n-1] != alone[0] {
				t.Fatalf("%d rows sum to %v among %d columns and to %v alone", rows, sums[n-1], n, alone[0])
			}
		}
	}
}

func TestBlend(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, taps, n := rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 5).Draw(t, "taps"), rapid.IntRange(1, 140).Draw(t, "n")
		offsets := rapid.SliceOfN(rapid.Int32Range(0, 50), rows*taps, rows*taps).Draw(t, "offsets")
		src, weights, want := drawRandom(t, int(slices.Max(offsets))+n), drawRandom(t, len(offsets)), make([]float64, rows*n)
		for k, offset := range offsets {
			for i := range n {
				want[k/taps*n+i] += float64(weights[k]) * float64(src[int(offset)+i])
			}
		}
		checkEverySet(t, want, 1e-5, func(dst []float32) { Blend(dst, src, weights, offsets, n) })
	})
}

// checkRowFunction tries lengths on both sides of each change of method.
func checkRowFunction(t *rapid.T, plan func(n int) (apply func(dst, src, scratch []float32, n int), want func(row []float64))) {
	n := rapid.OneOf(rapid.IntRange(1, 67), rapid.IntRange(rowTile-1, rowTile+1)).Draw(t, "n")
	src := drawRandom(t, n*rapid.IntRange(1, 3*rowTile/n).Draw(t, "rows"))
	apply, reference := plan(n)
	want := make([]float64, len(src))
	for i := range src {
		src[i] = float32(src[i]*8) - 20
		want[i] = float64(src[i])
	}
	for row := range slices.Chunk(want, n) {
		reference(row)
	}
	scratch, whole := guarded(RowScratch)
	checkEverySet(t, want, 1e-5, func(dst []float32) { apply(dst, src, scratch, n) })
	checkGuards(t, whole)

	all, last := make([]float32, len(src)), make([]float32, n)
	apply(all, src, scratch, n)
	apply(last, src[len(src)-n:], scratch, n)
	if !slices.Equal(all[len(src)-n:], last) {
		t.Fatalf("the last row differs from the same row alone")
	}
}

func meanOf(row []float64, f func(float64) float64) (mean float64) {
	for _, x := range row {
		mean += f(x) / float64(len(row))
	}
	return mean
}

func TestSoftmax(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkRowFunction(t, func(n int) (func(dst, src, scratch []float32, n int), func([]float64)) {
			return Softmax, func(row []float64) {
				sum := meanOf(row, math.Exp) * float64(n)
				for i, x := range row {
					row[i] = math.Exp(x) / sum
				}
			}
		})
	})
}

func TestNormalization(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkRowFunction(t, func(n int) (func(dst, src, scratch []float32, n int), func([]float64)) {
			o := Normalization{Centred: rapid.Bool().Draw(t, "centred"), Epsilon: 0.5}
			if rapid.Bool().Draw(t, "affine") {
				o.Scale, o.Shift = drawRandom(t, n), drawRandom(t, n)
			}
			return o.Apply, func(row []float64) {
				mean := 0.0
				if o.Centred {
					mean = meanOf(row, func(x float64) float64 { return x })
				}
				size := math.Sqrt(meanOf(row, func(x float64) float64 { return (x - mean) * (x - mean) }) + 0.5)
				for i, x := range row {
					if row[i] = (x - mean) / size; o.Scale != nil {
						row[i] = row[i]*float64(o.Scale[i]) + float64(o.Shift[i])
					}
				}
			}
		})
	})
}
