// Package tile draws one example, plain or under one of its maps, and sets such tiles on a sheet.
package tile

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/moot/moot/internal/evidence"
)

// A Painter draws the tiles of one explanation, all of one size and on one scale.
type Painter struct {
	// Top is the map value that gets the full colour: the highest of any class.
	Top float64
	// Channels lists the channels that a series' tiles show, from the top down.
	Channels []int

	e     evidence.Explanation
	names []string
}

// NewPainter takes the names of a series' channels, if it has any.
func NewPainter(e evidence.Explanation, channelNames []string) *Painter {
	p := &Painter{e: e, names: channelNames}
	for _, sites := range e.Maps {
		p.Top = max(p.Top, slices.Max(sites))
	}
	if !e.Shape.IsImage() {
		p.Channels = chooseChannels(e)
	}
	return p
}

// Input draws the example as the model saw it.
func (p *Painter) Input() *image.RGBA { return p.paint(nil) }

// Map draws the example under a class's map.
func (p *Painter) Map(class int) *image.RGBA {
	strengths := slices.Clone(p.e.Map(class))
	for i := range strengths {
		strengths[i] /= max(p.Top, math.SmallestNonzeroFloat64)
	}
	return p.paint(strengths)
}

func (p *Painter) paint(strengths []float64) *image.RGBA {
	if p.e.Shape.IsImage() {
		return p.paintImage(strengths)
	}
	return p.paintSeries(strengths)
}

// shade returns the colour that a map of this strength, from 0 to 1, gives to mid-grey
// in an image or to a series' background.
func (p *Painter) shade(strength float64) color.RGBA {
	if p.e.Shape.IsImage() {
		return tint(0.5, strength)
	}
	return mix(paper, heat, strength)
}

type rgb [3]float64

var (
	heat  = rgb{1, 0.6, 0.2}
	paper = rgb{0.96, 0.96, 0.97}
)

// mix goes from a to b as share goes from 0 to 1.
func mix(a, b rgb, share float64) color.RGBA {
	level := func(i int) uint8 { return uint8(math.Round(255 * min(max(a[i]+share*(b[i]-a[i]), 0), 1))) }
	return color.RGBA{level(0), level(1), level(2), 255}
}

// tint shows the map as colour and the pixel as lightness, so that both can be
// read on dark ground and on light.
func tint(brightness, strength float64) color.RGBA {
	grey := 0.1 + 0.6*brightness
	return mix(rgb{grey, grey, grey}, rgb{0.85 + 0.15*brightness, 0.25 + 0.5*brightness, 0}, strength)
}

// imageSide is the size to which small images are enlarged, by a whole factor.
const imageSide = 168

func (p *Painter) paintImage(strengths []float64) *image.RGBA {
	rows, columns := p.e.Shape.Grid()
	zoom := max(1, int(math.Round(imageSide/float64(max(rows, columns)))))
	brightness := p.e.Shape.Brightness(p.e.Input)
	colour := func(site int) color.RGBA {
		if strengths != nil {
			return tint(brightness[site], strengths[site])
		}
		pixel := rgb{brightness[site], brightness[site], brightness[site]}
		if p.e.Shape[0] == len(pixel) {
			for c := range pixel {
				pixel[c] = float64(p.e.Input[c*rows*columns+site])
			}
		}
		return mix(pixel, pixel, 0)
	}
	tile := image.NewRGBA(image.Rect(0, 0, columns*zoom, rows*zoom))
	for y := range rows * zoom {
		for x := range columns * zoom {
			tile.SetRGBA(x, y, colour(y/zoom*columns+x/zoom))
		}
	}
	return tile
}
