package ops

import (
	"math"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

// A filter weighs a sample by its distance, which is 0 from radius on.
type filter struct {
	radius float64
	weight func(distance float64) float64
}

var linearFilter = filter{1, func(d float64) float64 { return max(1-d, 0) }}

// cubicFilter is Keys's cubic convolution.
func cubicFilter(a float64) filter {
	return filter{2, func(d float64) float64 {
		if d <= 1 {
			return float64((float64((a+2)*d)-(a+3))*d*d) + 1
		}
		return float64(a * (d - 1) * min(d-2, 0) * (d - 2))
	}}
}

// interpolate resizes one axis with a linear or cubic filter.
func (r *resizer) interpolate(p *Plan, x *Operand, axis int, a resizedAxis) *Operand {
	f, squeeze := linearFilter, 1.0
	if r.mode == "cubic" {
		f = cubicFilter(r.cubicA)
	}
	if r.antialias && a.to > 0 {
		squeeze = min(float64(a.scale), 1)
	}
	taps := 2 * int(math.Ceil(f.radius/squeeze))
	sources, weights := tensor.Data[int32](p.zeros(tensor.Int32, a.to, taps)), tensor.Data[float32](p.zeros(tensor.Float32, a.to, taps))
	for i := range a.to {
		at, inside := r.source(a, i)
		if !inside {
			continue
		}
		first, total, row := int(math.Floor(float64(at)))-taps/2+1, 0.0, weights[i*taps:][:taps]
		for k := range row {
			source := min(max(first+k, 0), a.from-1)
			if sources[i*taps+k] = int32(source); source == first+k || !r.excludeOutside {
				row[k] = float32(f.weight(float64(math.Abs(float64(first+k)-float64(at)) * squeeze)))
				total += float64(row[k])
			}
		}
		for k := range row {
			if total != 0 && (r.antialias || r.excludeOutside) {
				row[k] /= float32(total)
			}
		}
	}

	shape := with(x.Shape, axis, a.to)
	outer, _, inner := around(x.Shape, axis)
	if inner < 4 && outer >= 4 && x.Len() <= math.MaxInt32 { // Too narrow for vectors; the sums stay the same.
		y := p.blend(p.Reshape(p.transpose(p.Reshape(x, outer, a.from*inner), 1, 0), 1, a.from, inner*outer), sources, weights, taps)
		return p.Reshape(p.transpose(p.Reshape(y, a.to*inner, outer), 1, 0), shape...)
	}
	return p.Reshape(p.blend(p.Reshape(x, outer, a.from, inner), sources, weights, taps), shape...)
}

// blend replaces the middle axis of x by weighted sums of its positions, taps to each.
// It takes over sources.
func (p *Plan) blend(x *Operand, sources []int32, weights []float32, taps int) *Operand {
	outer, from, inner := around(x.Shape, 1)
	p.Require(from*inner <= math.MaxInt32, "the image is too large to interpolate")
	for i := range sources {
		sources[i] *= int32(inner)
	}
	to := len(sources) / taps
	return p.step([]int{outer, to, inner}, func(*Plan) Kernel {
		return spread(outer*to, inner*taps, func(c *Call, row, end, _ int) {
			for row < end {
				image, first := row/to, row%to
				count := min(to-first, end-row)
				kernel.Blend(Out[float32](c, 0)[row*inner:][:count*inner], In[float32](c, 0)[image*from*inner:],
					weights[first*taps:], sources[first*taps:][:count*taps], inner)
				row += count
			}
		})
	}, x)
}
