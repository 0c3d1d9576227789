package kernel

import (
	"math"
	"slices"
)

// PlanMaxPool plans the maximum over each window, which is NaN if any pixel is,
// and -Inf over padding alone. Like Conv.Plan, it may return nil.
func PlanMaxPool(channels int, p Problem) *Layer {
	set := poolingSet(channels, p.Window)
	s := set.laneSlider(set.maximum, "maximum", channels)
	s.filter = &Filter{weights: []float32{0}, bias: slices.Repeat([]float32{float32(math.Inf(-1))}, max(channels, s.width))}
	s.weight = func([]Reach) int { return 0 }
	return s.plan(p)
}

// PlanAveragePool plans the average over each window, as a depthwise convolution
// whose weights are the reciprocal of the Divisor. Like Conv.Plan, it may return nil.
func PlanAveragePool(channels int, countPadding bool, p Problem) *Layer {
	set := poolingSet(channels, p.Window)
	s := set.laneSlider(set.depthwise, "average", channels)
	s.filter = &Filter{bias: make([]float32, max(channels, s.width))}
	offsets := map[int]int{}
	s.weight = func(reaches []Reach) int {
		n := Divisor(reaches, countPadding)
		if _, known := offsets[n]; !known {
			offsets[n] = len(s.filter.weights)
			s.filter.weights = append(s.filter.weights, slices.Repeat([]float32{1 / float32(n)}, s.width)...)
		}
		return offsets[n]
	}
	return s.plan(p)
}

// poolingSet keeps the widest vectors if neighbouring pixels can fill them.
func poolingSet(channels int, w Window) *set {
	if w[len(w)-1].Stride == 1 {
		return active
	}
	return active.forChannels(channels)
}
