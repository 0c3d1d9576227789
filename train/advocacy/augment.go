//go:build libtorch

package advocacy

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Augmentation lists the random changes made to each training example.
type Augmentation struct {
	Shift       int     `json:"shift" help:"move each example by up to this many pixels or time steps" min:"0" max:"65536"`
	Rotate      float64 `json:"rotate" help:"turn each image by up to this many degrees" min:"0" max:"180"`
	Zoom        float64 `json:"zoom" help:"stretch or shrink each side by up to this share" min:"0" max:"0.9"`
	Mirror      bool    `json:"mirror" help:"flip half the examples left to right"`
	Noise       float64 `json:"noise" help:"deviation of the Gaussian noise added to each value" min:"0"`
	DropChannel float64 `json:"drop-channel" help:"chance that an example's channel is set to 0" min:"0" max:"0.9"`
}

// augment changes a batch of examples of this shape in place.
func (a Augmentation) augment(batch []float32, shape []int, random *rand.Rand) {
	channels, height, width := shape[0], 1, shape[len(shape)-1]
	if len(shape) == 3 {
		height = shape[1]
	}
	source := make([]float32, height*width)
	for example := range slices.Chunk(batch, channels*height*width) {
		m := a.draw(random)
		for plane := range slices.Chunk(example, height*width) {
			if random.Float64() < a.DropChannel {
				clear(plane)
			}
			if m != still {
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

// A motion is an affine map from a place in the new plane to one in the old,
// both measured from the centre: (xx·x + xy·y + x0, yx·x + yy·y + y0).
type motion struct{ xx, xy, x0, yx, yy, y0 float64 }

var still = motion{xx: 1, yy: 1}

func (a Augmentation) draw(random *rand.Rand) motion {
	within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
	shift := func() float64 { return float64(random.IntN(2*a.Shift+1) - a.Shift) }
	sin, cos := math.Sincos(within(a.Rotate) * math.Pi / 180)
	across, down := 1+within(a.Zoom), 1+within(a.Zoom)
	if a.Mirror && random.IntN(2) == 0 {
		across = -across
	}
	return motion{xx: across * cos, xy: -down * sin, x0: shift(), yx: across * sin, yy: down * cos, y0: shift()}
}

// apply interpolates linearly. It repeats the edge where the source runs out, which suits any background.
func (m motion) apply(dst, src []float32, width int) {
	height := len(src) / width
	centreX, centreY := float64(width-1)/2, float64(height-1)/2
	for row := range height {
		for column := range width {
			x, y := float64(column)-centreX, float64(row)-centreY
			left, right, across := neighbours(m.xx*x+m.xy*y+m.x0+centreX, width)
			top, bottom, down := neighbours(m.yx*x+m.yy*y+m.y0+centreY, height)
			upper, lower := src[top*width:], src[bottom*width:]
			dst[row*width+column] = lerp(lerp(upper[left], upper[right], across), lerp(lower[left], lower[right], across), down)
		}
	}
}

// neighbours returns the entries either side of a place on an axis, and how far it is from the first.
func neighbours(place float64, length int) (before, after int, share float32) {
	place = min(max(place, 0), float64(length-1))
	before = int(place)
	return before, min(before+1, length-1), float32(place - float64(before))
}

func lerp(from, to, share float32) float32 { return from + share*(to-from) }
