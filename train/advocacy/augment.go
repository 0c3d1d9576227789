//go:build libtorch

package advocacy

import (
	"math/rand/v2"
	"slices"
)

// Augmentation lists the random changes made to each training example.
type Augmentation struct {
	Shift       int     `json:"shift" help:"move each example by up to this many pixels or time steps" min:"0" max:"65536"`
	Mirror      bool    `json:"mirror" help:"flip half the examples left to right"`
	Noise       float64 `json:"noise" help:"deviation of the Gaussian noise added to each value" min:"0"`
	DropChannel float64 `json:"drop-channel" help:"chance that an example's channel is set to 0" min:"0" max:"0.9"`
}

// apply changes a batch of examples of this shape in place.
func (a Augmentation) apply(batch []float32, shape []int, random *rand.Rand) {
	channels, height, width := shape[0], 1, shape[len(shape)-1]
	if len(shape) == 3 {
		height = shape[1]
	}
	source := make([]float32, height*width)
	for example := range slices.Chunk(batch, channels*height*width) {
		m := motion{
			down:   random.IntN(2*a.Shift+1) - a.Shift,
			right:  random.IntN(2*a.Shift+1) - a.Shift,
			mirror: a.Mirror && random.IntN(2) == 0,
		}
		for plane := range slices.Chunk(example, height*width) {
			if random.Float64() < a.DropChannel {
				clear(plane)
			}
			if m != (motion{}) {
				copy(source, plane)
				m.apply(plane, source, width)
			}
		}
	}
	if a.Noise > 0 {
		for i := range batch {
			batch[i] += float32(a.Noise * random.NormFloat64())
		}
	}
}

type motion struct {
	down, right int
	mirror      bool
}

// apply repeats the edge where the source runs out, which suits any background.
func (m motion) apply(dst, src []float32, width int) {
	height := len(src) / width
	for y := range height {
		from, to := src[min(max(y-m.down, 0), height-1)*width:][:width], dst[y*width:][:width]
		for x := range to {
			to[x] = from[min(max(x-m.right, 0), width-1)]
		}
		if m.mirror {
			slices.Reverse(to)
		}
	}
}
