package tile

import (
	"image"
	"math"
	"slices"

	"github.com/moot/moot/internal/evidence"
)

const (
	seriesWidth  = 336
	seriesHeight = 144 // shared among the channels, down to leastStrip each
	leastStrip   = 26
	stripMargin  = 4
	// maxChannels is as many strips as can be read in one tile.
	maxChannels = 12
)

// chooseChannels returns, in order, the channels in which the predicted class's map
// lets most through to the Judge.
func chooseChannels(e evidence.Explanation) []int {
	count, steps := e.Shape.Grid()
	passed := make([]float64, count)
	for site, value := range e.Shape.Brightness(e.Input) {
		if len(e.Maps) > 0 {
			value *= e.Map(e.Class())[site]
		}
		passed[site/steps] += value
	}
	return slices.Sorted(slices.Values(evidence.Descending(passed)[:min(count, maxChannels)]))
}

// paintSeries stacks a strip for each channel, with the map as its background.
func (p *Painter) paintSeries(strengths []float64) *image.RGBA {
	count, steps := p.e.Shape.Grid()
	heading := 0
	if count > 1 && len(p.names) == count {
		heading = channelType + 3
	}
	height := heading + max(leastStrip, seriesHeight/len(p.Channels))
	tile := image.NewRGBA(image.Rect(0, 0, seriesWidth, height*len(p.Channels)))
	fill(tile, tile.Rect, image.White)
	for i, c := range p.Channels {
		strip := image.Rect(0, i*height+heading, seriesWidth, (i+1)*height-1)
		for x := range seriesWidth {
			strength := 0.0
			if strengths != nil {
				from, to := stepsAt(x, steps)
				strength = slices.Max(strengths[c*steps:][from:to])
			}
			fill(tile, image.Rect(x, strip.Min.Y, x+1, strip.Max.Y), p.shade(strength))
		}
		drawTrace(tile, strip, p.e.Input[c*steps:][:steps])
		if heading > 0 {
			write(tile, channelType, strip.Sub(image.Pt(0, heading)), p.names[c])
		}
	}
	return tile
}

// stepsAt returns the steps that fall in a column of pixels: at least one.
func stepsAt(x, steps int) (from, to int) {
	from = x * steps / seriesWidth
	return from, max(from+1, (x+1)*steps/seriesWidth)
}

// drawTrace scales the values to fill the strip. Each column of pixels covers the
// whole range of its steps, so a spike survives however long the series is.
func drawTrace(tile *image.RGBA, strip image.Rectangle, values []float32) {
	low, high := float64(slices.Min(values)), float64(slices.Max(values))
	toY := func(value float64) int {
		share := 0.5
		if high > low {
			share = (value - low) / (high - low)
		}
		return strip.Max.Y - stripMargin - int(math.Round(share*float64(strip.Dy()-2*stripMargin)))
	}
	// at interpolates between the middles of the steps.
	at := func(x int) float64 {
		place := min(max(float64(x*len(values))/seriesWidth-0.5, 0), float64(len(values)-1))
		before, share := math.Modf(place)
		return (1-share)*float64(values[int(before)]) + share*float64(values[int(math.Ceil(place))])
	}
	for x := range seriesWidth {
		least, most := min(at(x), at(x+1)), max(at(x), at(x+1))
		if from, to := stepsAt(x, len(values)); len(values) > seriesWidth {
			least, most = min(least, float64(slices.Min(values[from:to]))), max(most, float64(slices.Max(values[from:to])))
		}
		fill(tile, image.Rect(x, toY(most)-1, x+1, toY(least)+1), traceColour)
	}
}
