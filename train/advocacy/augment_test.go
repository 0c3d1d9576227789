//go:build libtorch

package advocacy

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/moot/moot/train"
)

func TestAugmentationGivesEveryVariantAndNoOther(t *testing.T) {
	for _, c := range []struct {
		augmentation Augmentation
		shape        []int
		want         []string
	}{
		{Augmentation{}, []int{1, 2, 2}, []string{"[1 2 3 4]"}},
		{Augmentation{Mirror: true}, []int{1, 2, 2}, []string{"[1 2 3 4]", "[2 1 4 3]"}},
		{Augmentation{Shift: 1}, []int{1, 4}, []string{"[1 1 2 3]", "[1 2 3 4]", "[2 3 4 4]"}},
		{Augmentation{Shift: 1}, []int{2, 2}, []string{"[1 1 3 3]", "[1 2 3 4]", "[2 2 4 4]"}}, // channels move together
		{Augmentation{Shift: 1}, []int{1, 4, 1}, []string{"[1 1 2 3]", "[1 2 3 4]", "[2 3 4 4]"}},
		{Augmentation{DropChannel: 0.5}, []int{2, 2}, []string{"[0 0 0 0]", "[0 0 3 4]", "[1 2 0 0]", "[1 2 3 4]"}},
	} {
		batch := slices.Repeat([]float32{1, 2, 3, 4}, 100)
		c.augmentation.augment(batch, c.shape, train.Random(1, "test", 0))
		seen := map[string]bool{}
		for example := range slices.Chunk(batch, 4) {
			seen[fmt.Sprint(example)] = true
		}
		if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, c.want) {
			t.Errorf("%+v on %v gave %v", c.augmentation, c.shape, got)
		}
	}
}

func TestNoiseHasItsDeviation(t *testing.T) {
	batch := make([]float32, 10_000)
	Augmentation{Noise: 0.5}.augment(batch, []int{2, 50}, train.Random(1, "test", 0))
	variance := 0.0
	for _, value := range batch {
		variance += float64(value*value) / float64(len(batch))
	}
	if math.Abs(math.Sqrt(variance)-0.5) > 0.02 {
		t.Errorf("deviation %v", math.Sqrt(variance))
	}
}

// Linear interpolation is exact on a ramp, so the middle of a turned and zoomed ramp gives away the motion.
func TestRotationAndZoomFillTheirRanges(t *testing.T) {
	ramp := make([]float32, 25)
	for i := range ramp {
		ramp[i] = float32(i % 5)
	}
	measure := func(a Augmentation, of func(across, down float64) float64) (least, most float64) {
		batch := slices.Repeat(ramp, 500)
		a.augment(batch, []int{1, 5, 5}, train.Random(1, "test", 0))
		var values []float64
		for image := range slices.Chunk(batch, 25) {
			values = append(values, of(float64(image[13]-image[12]), float64(image[17]-image[12])))
		}
		return slices.Min(values), slices.Max(values)
	}
	degrees := func(across, down float64) float64 { return math.Atan2(down, across) * 180 / math.Pi }
	if least, most := measure(Augmentation{Rotate: 30}, degrees); math.Round(least) != -30 || math.Round(most) != 30 {
		t.Errorf("turned by %v to %v degrees", least, most)
	}
	if least, most := measure(Augmentation{Zoom: 0.2}, math.Hypot); math.Round(100*least) != 80 || math.Round(100*most) != 120 {
		t.Errorf("zoomed by %v to %v", least, most)
	}
}
