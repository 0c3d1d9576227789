package preprocess

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	xdraw "golang.org/x/image/draw"
	"pgregory.net/rapid"
)

func TestPictureScalesAsXImageDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 40)
		from := image.NewGray(image.Rect(3, 5, 3+side.Draw(t, "width"), 5+side.Draw(t, "height")))
		_, _ = rand.NewChaCha8([32]byte{}).Read(from.Pix)
		want := image.NewGray(image.Rect(0, 0, side.Draw(t, "new width"), side.Draw(t, "new height")))
		xdraw.BiLinear.Scale(want, want.Rect, from, from.Rect, draw.Src, nil)
		for i, got := range (Spec{}).Picture(from, []int{1, want.Rect.Dy(), want.Rect.Dx()}) {
			if math.Abs(float64(got)-float64(want.Pix[i])) > 1 {
				t.Fatalf("pixel %d is %d, want %d", i, got, want.Pix[i])
			}
		}
		if same := (Spec{}).Picture(from, []int{1, from.Rect.Dy(), from.Rect.Dx()}); !slices.Equal(same, from.Pix) {
			t.Fatal("a picture of the right size was changed")
		}
	})
}

func TestPictureShowsTheBackground(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 3, 1))
	picture.Set(0, 0, color.NRGBA{255, 0, 0, 255})
	picture.Set(1, 0, color.NRGBA{0, 0, 0, 51})
	spec := Spec{Background: [3]uint8{255, 200, 100}}
	if got := spec.Picture(picture, []int{3, 1, 3}); !slices.Equal(got, []byte{255, 204, 255, 0, 160, 200, 0, 80, 100}) {
		t.Errorf("colours are %v", got)
	}
	if got := spec.Picture(picture, []int{1, 1, 3}); got[0] != 77 {
		t.Errorf("red has the grey level %d", got[0])
	}
}

func TestSeries(t *testing.T) {
	nan := float32(math.NaN())
	spec := Spec{Resample: true, Channels: []Channel{{}, {Mean: 1, Deviation: 2}, {From: []float32{0, 10}, To: []float32{-1, 1}}, {}}}
	got, err := spec.Series([][]float32{{0, 4, nan}, {nan, 1, nan, 5}, {-5, 0, 7.5, 99}, {}}, []int{4, 4})
	if err != nil {
		t.Fatal(err)
	}
	spec.NormaliseSeries(got)
	if want := "[0 1 3 4 0 0 1 2 -1 -1 0.5 1 0 0 0 0]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
