package figure

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"testing"

	"github.com/moot/moot/modelzoo/generator"
)

func render(t *testing.T, task generator.Task, b generator.Boundary) image.Image {
	t.Helper()
	file, err := PNG([]generator.Task{task}, []Series{{"generated", []generator.Boundary{b}}})
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// ink returns the box round the pixels that b's line adds above the legend.
func ink(t *testing.T, task generator.Task, blank image.Image, b generator.Boundary) image.Rectangle {
	t.Helper()
	picture := render(t, task, b)
	var box image.Rectangle
	for y := range picture.Bounds().Dx() - 10 {
		for x := range picture.Bounds().Dx() {
			if picture.At(x, y) != blank.At(x, y) {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func TestLinesOfAnyDirectionAreDrawnInPlace(t *testing.T) {
	task := generator.Gaussian.Validation().Task(0)
	p := task.InHand[0]
	blank := render(t, task, generator.Boundary{})
	upright := ink(t, task, blank, generator.Boundary{1, 0, -p.X1})
	right := ink(t, task, blank, generator.Boundary{-5, 0, 5 * (p.X1 + 2)})
	level := ink(t, task, blank, generator.Boundary{0, 1, -p.X2})
	above := ink(t, task, blank, generator.Boundary{0, 0.1, -0.1 * (p.X2 + 2)})
	if upright.Dx() > 5 || upright.Dy() < 250 || level.Dy() > 5 || level.Dx() < 250 {
		t.Errorf("an upright line covers %v and a level one %v", upright, level)
	}
	across, up := right.Min.X-upright.Min.X, level.Min.Y-above.Min.Y
	if across < 10 || math.Abs(float64(across-up)) > 3 {
		t.Errorf("two units are %d pixels across and %d up", across, up)
	}
}

func TestRefusesWhatCannotBeDrawn(t *testing.T) {
	if _, err := PNG(nil, nil); err == nil {
		t.Error("a figure without tasks was drawn")
	}
	if _, err := PNG(generator.Line.Validation().Tasks(0, 1), make([]Series, MaxSeries+1)); err == nil {
		t.Error("more series than styles were drawn")
	}
}
