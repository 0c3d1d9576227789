package dataset

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func setOf(labels []int, group func(i int) string) *Set {
	set := &Set{shape: []int{1, 1}}
	for i, label := range labels {
		set.members = append(set.members, member{example: trace{float32(i)}, label: label, group: group(i)})
	}
	return set
}

func TestSplitIsAStratifiedSeededPartition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.SliceOfN(rapid.IntRange(0, 3), 1, 200).Draw(t, "labels")
		fraction, seed := rapid.Float64Range(0, 1).Draw(t, "fraction"), rapid.Uint64().Draw(t, "seed")
		set := setOf(labels, func(int) string { return "" })
		rest, held := set.Split(fraction, seed)
		if both := slices.Sorted(slices.Values(append(all(rest), all(held)...))); !slices.Equal(both, all(set)) {
			t.Fatalf("the parts hold %v", both)
		}
		if _, again := set.Split(fraction, seed); !slices.Equal(all(again), all(held)) || held.Len() != int(math.Round(fraction*float64(len(labels)))) {
			t.Fatalf("held out %v, then %v", all(held), all(again))
		}
		var excess [4]float64
		for _, label := range labels {
			excess[label] -= fraction
		}
		for _, label := range held.Labels() {
			excess[label]++
		}
		if slices.Max(excess[:]) > 2 || slices.Min(excess[:]) < -2 {
			t.Fatalf("the classes are off their shares by %v", excess)
		}
	})
}

func TestSplitKeepsPatientsTogether(t *testing.T) {
	set := setOf(slices.Repeat([]int{0, 0, 1, 0}, 30), func(i int) string { return fmt.Sprint(i / 3) })
	rest, held := set.Split(0.25, 1)
	for _, m := range held.members {
		if slices.ContainsFunc(rest.members, func(other member) bool { return other.group == m.group }) {
			t.Errorf("patient %s is on both sides", m.group)
		}
	}
	if _, other := set.Split(0.25, 2); held.Len() != 30 || slices.Equal(all(other), all(held)) {
		t.Errorf("seeds 1 and 2 held out %v and %v", all(held), all(other))
	}
}
