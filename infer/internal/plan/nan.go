package plan

import (
	"math"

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

// mayHoldNaN tests two elements to a word, without a branch: a NaN's magnitude is above
// infinity's, so adding the gap between infinity and the sign bit carries into that bit.
func mayHoldNaN(data []float32) bool {
	const (
		magnitude = 0x7fffffff_7fffffff
		gap       = 0x007fffff_007fffff
		block     = 16
	)
	if len(data) < block {
		return true
	}
	var carries uint64
	scan := func(words []uint64) {
		for ; len(words) >= block/2; words = words[block/2:] {
			carries |= (words[0]&magnitude + gap) | (words[1]&magnitude + gap) | (words[2]&magnitude + gap) |
				(words[3]&magnitude + gap) | (words[4]&magnitude + gap) | (words[5]&magnitude + gap) |
				(words[6]&magnitude + gap) | (words[7]&magnitude + gap)
		}
	}
	scan(tensor.Cast[uint64](data))
	scan(tensor.Cast[uint64](data[len(data)-block:]))
	return carries&^magnitude != 0
}
