package main

import (
	"image"
	"testing"
)

// Looking for the four patterns everywhere must find the planted one and no other,
// or the benchmark would count a right answer as wrong.
func TestOnlyThePatchGivesTheClass(t *testing.T) {
	for n, p := range drawPictures(validationSplit, 200) {
		for y := range side - patchSide + 1 {
			for x := range side - patchSide + 1 {
				var lit pattern
				for bit := range patchSide * patchSide {
					lit |= pattern(p.pixels[(y+bit/patchSide)*side+x+bit%patchSide]/128) << bit
				}
				for class, want := range classPatterns {
					if planted := class == p.class && image.Pt(x, y) == p.patch.Min; (lit == want) != planted {
						t.Fatalf("picture %d, class %d at (%d, %d): planted is %t", n, class, x, y, planted)
					}
				}
			}
		}
	}
}

func TestAFlatMapScoresChance(t *testing.T) {
	box, sites := image.Rect(3, 10, 8, 15), make([]float64, side*side)
	if got := peaksWithin(sites, box); got != 25.0/784 {
		t.Errorf("a flat map scores %g", got)
	}
	if sites[10*side+3] = 1; peaksWithin(sites, box) != 1 || peaksWithin(sites, box.Add(image.Pt(1, 0))) != 0 {
		t.Error("a single peak is misplaced")
	}
}
