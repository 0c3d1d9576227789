package strided

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestEachVisitsTheOffsetsOfNestedLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(0, 4), 0, 5).Draw(t, "shape")
		strides := [][]int{Dense(shape), Dense(shape)}
		for axis := range shape {
			strides[1][axis] *= rapid.SampledFrom([]int{1, 1, 1, 0, -1, 3}).Draw(t, "factor")
		}
		want := []Offsets{{}}
		for axis, n := range shape {
			var inner []Offsets
			for _, at := range want {
				for i := range n {
					inner = append(inner, Offsets{at[0] + i*strides[0][axis], at[1] + i*strides[1][axis]})
				}
			}
			want = inner
		}

		loop := New(shape, strides...)
		var got []Offsets
		record := func(at Offsets, rows, cols int) {
			for i := range rows * cols {
				element := at
				element.Advance(&loop.Rows, i/cols)
				element.Advance(&loop.Cols, i%cols)
				got = append(got, element)
			}
		}
		split := rapid.IntRange(0, loop.Len()).Draw(t, "split")
		loop.Each(0, split, record)
		loop.Each(split, loop.Len(), record)
		if !slices.Equal(got, want) {
			t.Fatalf("visited %v, want %v", got, want)
		}
	})
}

func TestNewMergesAxes(t *testing.T) {
	shape := []int{1, 8, 5, 7}
	loop := New(shape, Dense(shape), Broadcast([]int{8, 1, 1}, 4))
	if len(loop.Outer) != 0 || loop.Rows != (Axis{8, Offsets{35, 1}}) || loop.Cols != (Axis{35, Offsets{1, 0}}) {
		t.Errorf("adding a bias per channel loops over %+v, want 8 rows of 35", *loop)
	}
}
