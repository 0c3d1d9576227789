package tile

import (
	"bytes"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/internal/evidence"
)

func isOrange(c color.RGBA) bool { return int(c.R) > int(c.B)+100 }

func TestAMapColoursItsOwnPixel(t *testing.T) {
	x, maps := make([]float32, 3*2*4), make([]float32, 2*3*2*4)
	x[2*8] = 1                                        // the first pixel is blue
	maps[24+7], maps[24+15], maps[24+23] = .2, .2, .2 // class 1 marks the last pixel
	p := NewPainter(evidence.NewExplanation(evidence.Shape{3, 2, 4}, x, []float32{0.4, 0.6}, maps), nil)
	if got := p.Input().RGBAAt(0, 0); got != (color.RGBA{B: 255, A: 255}) {
		t.Errorf("a blue pixel is drawn as %v", got)
	}
	for class := range 2 {
		tile := p.Map(class)
		for site := range 8 {
			at := image.Pt(site%4*tile.Rect.Dx()/4, site/4*tile.Rect.Dy()/2)
			if got := isOrange(tile.RGBAAt(at.X, at.Y)); got != (class == 1 && site == 7) {
				t.Errorf("class %d, site %d: orange is %t", class, site, got)
			}
		}
	}
}

func TestALongSeriesKeepsItsSpikeAndItsPeak(t *testing.T) {
	const steps, spike = 100 * seriesWidth, 100*200 + 37
	x := make([]float32, steps)
	x[spike] = 1
	tile := NewPainter(evidence.NewExplanation(evidence.Shape{1, steps}, x, []float32{1, 0}, x), nil).Map(0)
	if tile.RGBAAt(200, 20) != traceColour || !isOrange(tile.RGBAAt(200, 0)) || tile.RGBAAt(202, 20) == traceColour || isOrange(tile.RGBAAt(202, 0)) {
		t.Error("the spike and the map's peak are not in column 200 alone")
	}
}

func TestAWideSeriesShowsTheChannelsWithMostEvidence(t *testing.T) {
	x, maps := slices.Repeat([]float32{-1}, 40), make([]float32, 2*40)
	maps[40+35], maps[30] = 1, 1
	p := NewPainter(evidence.NewExplanation(evidence.Shape{40, 1}, x, []float32{0, 1}, maps), nil)
	if len(p.Channels) != maxChannels || !slices.Contains(p.Channels, 35) || slices.Contains(p.Channels, 30) {
		t.Errorf("the channels shown are %v", p.Channels)
	}
}

func written(text string) *image.RGBA {
	line := image.NewRGBA(image.Rect(0, 0, 200, lineHeight))
	write(line, captionType, image.Rect(0, 0, 100, lineHeight), text)
	return line
}

func TestTextStaysInItsBoxAndDistinct(t *testing.T) {
	line := written(strings.Repeat("W", 10_000))
	for y := range lineHeight {
		if slices.Max(line.Pix[line.PixOffset(101, y):line.PixOffset(200, y)]) > 0 {
			t.Fatal("a long name runs out of its box")
		}
	}
	if bytes.Equal(written("猫").Pix, written("犬").Pix) {
		t.Error("two names outside the font look the same")
	}
}

func TestAnyExplanationMakesASheet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := evidence.Shape(rapid.SliceOfN(rapid.IntRange(1, 4), 2, 3).Draw(t, "shape"))
		values := func(n int) []float32 { return rapid.SliceOfN(rapid.Float32(), n, n).Draw(t, "values") }
		advocates := rapid.IntRange(1, 2).Draw(t, "advocates")
		e := evidence.NewExplanation(shape, values(shape.Size()), values(2), values(advocates*shape.Size()))
		names := rapid.SliceOfN(rapid.String(), 2, 2).Draw(t, "names")
		if width := Sheet(e, names, names).Bounds().Dx(); width < (1+advocates)*leastCell {
			t.Errorf("%d maps make a sheet %d wide", advocates, width)
		}
	})
}
