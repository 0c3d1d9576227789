package dataset

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/moot/moot/internal/preprocess"
)

const (
	testShare   = 0.2
	mostHeldOut = 10_000
	traces      = 16
	traceDigits = 12
)

// byContent orders a set by its examples' digests, so that names and places do not
// matter, and groups copies of one example.
func byContent(set *Set) (sorted *Set, sum string) {
	sorted = &Set{shape: set.shape, members: slices.Clone(set.members)}
	for i, m := range sorted.members {
		sorted.members[i].group = cmp.Or(m.group, digestOf(m))
	}
	slices.SortStableFunc(sorted.members, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.label, b.label))
	})
	digest := sha256.New()
	sorted.hash(digest)
	return sorted, fmt.Sprintf("%x", digest.Sum(nil))
}

func digestOf(m member) string { return fmt.Sprintf("%x", sha256.Sum256(m.content())) }

// holdOut splits data that has no test set, the same way for every run.
func holdOut(all *Set) (train, test *Set, record *preprocess.HeldOut) {
	all, sum := byContent(all)
	train, test = all.Split(min(testShare, mostHeldOut/float64(all.Len())), 0)
	record = &preprocess.HeldOut{SHA256: sum}
	for _, m := range train.members[:min(traces, train.Len())] {
		record.Traces = append(record.Traces, digestOf(m)[:traceDigits])
	}
	return train, test, record
}

// splitAsTrained returns the examples of unsplit data that a model was trained on,
// if any, and those that are fair to test it on.
func splitAsTrained(all *Set, record *preprocess.HeldOut) (train, test *Set, err error) {
	if record == nil {
		return nil, all, nil
	}
	if train, test, again := holdOut(all); again.SHA256 == record.SHA256 {
		return train, test, nil
	}
	if slices.ContainsFunc(all.members, func(m member) bool { return slices.Contains(record.Traces, digestOf(m)[:traceDigits]) }) {
		return nil, nil, errors.New("it has examples that the model was trained on, but has changed since, " +
			"so the held-out ones cannot be told apart; give data that the model has not seen")
	}
	return nil, all, nil
}
