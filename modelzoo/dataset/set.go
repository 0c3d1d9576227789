package dataset

import (
	"cmp"
	"fmt"
	"hash"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moot/moot/internal/preprocess"
	"github.com/moot/moot/internal/sizes"
)

// example is one image or series in its stored form.
type example interface {
	// expand writes every value of the example, before normalisation.
	expand(dst []float32)
	// content returns bytes that identify it.
	content() []byte
}

type member struct {
	example
	label int
	name  string
	// group, if not empty, names examples that a split must keep together, such
	// as one patient's stays.
	group string
}

// Set is a list of labelled examples. It is safe for concurrent use, and the
// sets derived from it share its storage.
type Set struct {
	shape   []int
	spec    preprocess.Spec
	members []member
}

// Len returns the number of examples.
func (s *Set) Len() int { return len(s.members) }

// Label returns the class index of example i.
func (s *Set) Label(i int) int { return s.members[i].label }

// Labels returns every example's class index, in a new slice.
func (s *Set) Labels() []int {
	labels := make([]int, s.Len())
	for i := range labels {
		labels[i] = s.Label(i)
	}
	return labels
}

// Name says where example i came from: "path", or "path:3" for the third in a
// file. It is empty for IDX data.
func (s *Set) Name(i int) string { return s.members[i].name }

func (s *Set) exampleSize() int { return sizes.Product(s.shape) }

// Batch returns the given examples, normalised, as [len(indices), shape...].
// It overwrites dst if that has the capacity.
func (s *Set) Batch(dst []float32, indices []int) []float32 {
	size := s.exampleSize()
	dst = slices.Grow(dst[:0], len(indices)*size)[:len(indices)*size]
	for row, i := range indices {
		values := dst[row*size:][:size]
		s.members[i].expand(values)
		s.spec.NormaliseSeries(values)
	}
	return dst
}

// Range is Batch for the examples from, from+1, ..., to-1.
func (s *Set) Range(dst []float32, from, to int) []float32 {
	indices := make([]int, to-from)
	for i := range indices {
		indices[i] = from + i
	}
	return s.Batch(dst, indices)
}

// Split holds out the given fraction of each class, keeping one patient's stays
// on one side. Both parts keep the set's order.
func (s *Set) Split(fraction float64, seed uint64) (rest, held *Set) {
	return s.draw(int(math.Round(fraction*float64(s.Len()))), seed)
}

// Sample returns n examples in the set's class proportions and order, or the
// set itself if n is not between 1 and its length. It takes patients whole, and
// so can exceed n by a few stays.
func (s *Set) Sample(n int, seed uint64) *Set {
	if n <= 0 || n >= s.Len() {
		return s
	}
	_, sample := s.draw(n, seed)
	return sample
}

// draw spaces each class's shuffled units evenly along a line and takes them
// from one end, so that any number taken is in proportion.
func (s *Set) draw(n int, seed uint64) (rest, drawn *Set) {
	units := s.units()
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	total, seen := map[int]float64{}, map[int]float64{}
	for _, u := range units {
		total[u.class]++
	}
	for i, u := range units {
		units[i].place = (seen[u.class] + 0.5) / total[u.class]
		seen[u.class]++
	}
	slices.SortStableFunc(units, func(a, b unit) int { return cmp.Compare(a.place, b.place) })

	taken := make([]bool, s.Len())
	for ; n > 0 && len(units) > 0; units = units[1:] {
		for _, i := range units[0].members {
			taken[i] = true
			n--
		}
	}
	return s.filter(func(i int) bool { return !taken[i] }), s.filter(func(i int) bool { return taken[i] })
}

// unit is a group, or an example that belongs to none.
type unit struct {
	members []int
	class   int // the highest label among them
	place   float64
}

func (s *Set) units() []unit {
	var units []unit
	byGroup := map[string]int{}
	for i, m := range s.members {
		at, known := byGroup[m.group]
		if !known || m.group == "" {
			at = len(units)
			byGroup[m.group] = at
			units = append(units, unit{})
		}
		units[at].members = append(units[at].members, i)
		units[at].class = max(units[at].class, m.label)
	}
	return units
}

// filter calls keep once for each example, in order.
func (s *Set) filter(keep func(i int) bool) *Set {
	kept := &Set{shape: s.shape, spec: s.spec}
	for i, m := range s.members {
		if keep(i) {
			kept.members = append(kept.members, m)
		}
	}
	return kept
}

func (s *Set) hash(digest hash.Hash) {
	digest.Write(fmt.Appendln(nil, s.shape, s.Len()))
	for _, m := range s.members {
		content := m.content()
		digest.Write(fmt.Appendln(nil, m.label, m.group, len(content)))
		digest.Write(content)
	}
}
