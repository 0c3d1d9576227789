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
		c.augmentation.apply(batch, c.shape, train.Random(1, "test", 0))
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
	Augmentation{Noise: 0.5}.apply(batch, []int{2, 50}, train.Random(1, "test", 0))
	variance := 0.0
	for _, value := range batch {
		variance += float64(value*value) / float64(len(batch))
	}
	if math.Abs(math.Sqrt(variance)-0.5) > 0.02 {
		t.Errorf("deviation %v", math.Sqrt(variance))
	}
}
