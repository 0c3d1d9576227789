package plan

import (
	"math"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

// canonicalizeNaNs gives every NaN in t the same bits. Processors differ in the sign
// and payload of the NaNs that they make, and no operator reads either.
func canonicalizeNaNs(t tensor.Tensor) {
	switch t.Type {
	case tensor.Float32:
		if data := tensor.Cast[float32](t.Bytes); mayHoldNaN(data) {
			replaceNaNs(data, math.Float32frombits(0x7fc00000))
		}
	case tensor.Float64:
		replaceNaNs(tensor.Cast[float64](t.Bytes), math.Float64frombits(0x7ff8000000000000))
	}
}

func replaceNaNs[T float32 | float64](data []T, nan T) {
	for i, v := range data {
		if math.IsNaN(float64(v)) {
			data[i] = nan
		}
	}
}

// mayHoldNaN uses the vector kernels: a sum is NaN if any of its terms is.
func mayHoldNaN(data []float32) bool {
	const short = 32 // below which looking at each element is as fast
	if len(data) < short {
		return true
	}
	// The sum passes through the first element, since a variable would escape to the heap.
	first := data[0]
	kernel.FoldSum.Rows(data[:1], data[1:])
	sum := data[0] + first
	data[0] = first
	return math.IsNaN(float64(sum))
}
