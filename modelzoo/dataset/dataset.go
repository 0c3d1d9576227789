// Package dataset reads labelled images and series for training and evaluation.
//
// [Open] takes a name, such as "mnist", or a path in one of the layouts that
// docs/data.md lists. Examples stay in a compact form and become normalised
// float32 only as batches are drawn.
package dataset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/moot/moot/internal/preprocess"
)

// Data is a data set, ready for training.
type Data struct {
	// Name is the name or path that was opened.
	Name string
	// Hash is the SHA-256, in hex, of the examples and labels. It does not depend
	// on where the files lie or whether they are compressed.
	Hash string
	// Classes holds the class names; a label is an index into it.
	Classes []string
	// Shape is one example's: [channels, height, width] or [channels, steps].
	Shape []int
	// Mirrorable says that flipping an image left to right keeps its class.
	Mirrorable bool
	// Preprocessing is what every set applies. Its statistics are Train's alone.
	Preprocessing preprocess.Spec

	// Validation is nil unless the source sets examples aside; see [Set.Split].
	// Test is held out here if the source has none.
	Train, Validation, Test *Set
}

// source is what a reader returns: sets that are not yet normalised.
type source struct {
	classes    []string
	numbered   bool // the files number their classes and do not name them
	mirrorable bool
	scaled     bool // the reader chose the examples' size
	// spec holds the preprocessing that the reader has applied or needs no statistics.
	spec preprocess.Spec
	// fit, if not nil, adds the statistics of the training set to it.
	fit                     func(train *Set) []preprocess.Channel
	train, validation, test *Set // any may be nil
}

func (s *source) sets() []*Set {
	return slices.DeleteFunc([]*Set{s.train, s.validation, s.test}, func(set *Set) bool { return set == nil })
}

// request tells a reader what is wanted of it.
type request struct {
	size     int
	model    *Model // if not nil, examples are wanted as this model takes them
	testOnly bool
}

// An Option changes how data is read.
type Option func(*request)

// WithSize sets the size to which users' own data is scaled: a picture's mean
// side, or a series' steps. The default, 0, suits the data.
func WithSize(size int) Option { return func(r *request) { r.size = size } }

const maxSize = 4096

// Open reads the data set with the given name, or at the given path.
func Open(ctx context.Context, nameOrPath string, options ...Option) (*Data, error) {
	var want request
	for _, option := range options {
		option(&want)
	}
	if want.size < 0 || want.size > maxSize {
		return nil, fmt.Errorf("the size must be from 1 to %d, or 0 for the default, not %d", maxSize, want.size)
	}
	src, err := read(ctx, nameOrPath, want)
	if err == nil && want.size != 0 && !src.scaled {
		err = errors.New("its examples have a fixed size")
	}
	if err == nil {
		err = src.prepare()
	}
	if err != nil {
		return nil, fmt.Errorf("data %s: %w", nameOrPath, err)
	}
	digest := sha256.New()
	for _, set := range src.sets() {
		set.spec = src.spec
		set.hash(digest)
	}
	return &Data{
		Name: nameOrPath, Hash: fmt.Sprintf("%x", digest.Sum(nil)),
		Classes: src.classes, Shape: src.train.shape, Mirrorable: src.mirrorable, Preprocessing: src.spec,
		Train: src.train, Validation: src.validation, Test: src.test,
	}, nil
}

// prepare makes sure of a test set, checks that there is something to learn, and
// fits the preprocessing.
func (s *source) prepare() error {
	if s.train == nil || s.train.Len() == 0 {
		return errNoTraining
	}
	if s.test == nil {
		s.validation, s.test = nil, s.validation
	}
	if len(s.classes) < 2 {
		return fmt.Errorf("all its examples are of one class, %q", s.classes[0])
	}
	if at := slices.IndexFunc(s.classes, func(name string) bool { return !utf8.ValidString(name) }); at >= 0 {
		return fmt.Errorf("the class name %q is not UTF-8 text, so a model cannot store it; rename it", s.classes[at])
	}
	if s.test == nil {
		first := s.train.members[0].content()
		if !slices.ContainsFunc(s.train.members, func(m member) bool { return !bytes.Equal(m.content(), first) }) {
			return errors.New("its examples are all the same, once scaled")
		}
		s.train, s.test, s.spec.HeldOut = holdOut(s.train)
	}
	trained := make([]bool, len(s.classes))
	for _, m := range s.train.members {
		trained[m.label] = true
	}
	switch untrained := slices.Index(trained, false); {
	case s.spec.HeldOut != nil && (untrained >= 0 || s.test.Len() == 0):
		return errors.New("it has too few different examples to hold some out for testing; add more of each class")
	case untrained >= 0:
		return fmt.Errorf("the class %q has no training examples", s.classes[untrained])
	case s.test.Len() == 0:
		return errNoTest
	}
	for _, set := range s.sets() {
		if !slices.Equal(set.shape, s.train.shape) {
			return fmt.Errorf("its training examples have shape %v but others %v", s.train.shape, set.shape)
		}
	}
	if s.fit != nil {
		s.spec.Channels = s.fit(s.train)
	}
	return nil
}

var (
	errNoTraining = errors.New("it has no training examples")
	errNoTest     = errors.New("it has no test examples")
)
