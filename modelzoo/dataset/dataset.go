// Package dataset reads labelled images and series for training and evaluation.
//
// [Open] takes a name, such as "mnist", or a path in one of the layouts that
// docs/data.md lists. Examples stay in a compact form and become normalised
// float32 only as batches are drawn.
package dataset

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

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
	size  int
	model *Model // if not nil, only test examples are needed, as this model takes them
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
	if s.test == nil {
		s.train, s.test, s.spec.HeldOut = holdOut(s.train)
	}
	trained := make([]bool, len(s.classes))
	for _, m := range s.train.members {
		trained[m.label] = true
	}
	switch untrained := slices.Index(trained, false); {
	case len(s.classes) < 2:
		return fmt.Errorf("all its examples are of one class, %q", s.classes)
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

// Model is what a trained model expects of its data.
type Model struct {
	Classes       []string
	Shape         []int
	Preprocessing preprocess.Spec
}

// takes checks that the model is for the given kind of example.
func (m *Model) takes(kind preprocess.Kind) error {
	rank := map[preprocess.Kind]int{preprocess.Image: 3, preprocess.Series: 2}[kind]
	if len(m.Shape) != rank || rank == 0 || slices.Min(m.Shape) < 1 {
		return fmt.Errorf("it holds %s data, but the model takes examples of shape %v", kind, m.Shape)
	}
	if kind == preprocess.Image && m.Shape[0] != 1 && m.Shape[0] != 3 {
		return fmt.Errorf("the model takes %d channels, and a picture has 1 or 3", m.Shape[0])
	}
	return nil
}

// OpenTest reads a data set's test examples as the model needs them: under its
// preprocessing, never one fitted afresh, and labelled in its class order. Data
// that is not split is all test data, unless the model was trained on it.
func OpenTest(ctx context.Context, nameOrPath string, model Model) (*Set, error) {
	if err := model.Preprocessing.Check(); err != nil {
		return nil, fmt.Errorf("the model's preprocessing is damaged: %w", err)
	}
	src, err := read(ctx, nameOrPath, request{model: &model})
	if err == nil {
		err = src.adaptTest(model)
	}
	if err != nil {
		return nil, fmt.Errorf("data %s: %w", nameOrPath, err)
	}
	return src.test, nil
}

func (s *source) adaptTest(model Model) (err error) {
	if s.test == nil {
		s.test = s.validation
	}
	if s.test == nil && s.train != nil {
		if s.test, err = unseen(s.train, model.Preprocessing.HeldOut); err != nil {
			return err
		}
	}
	switch {
	case s.test == nil || s.test.Len() == 0:
		return errNoTest
	case !slices.Equal(s.test.shape, model.Shape):
		return fmt.Errorf("its examples have shape %v but the model takes %v", s.test.shape, model.Shape)
	case !sameNames(s.spec.Channels, model.Preprocessing.Channels):
		return errors.New("its channels are not those that the model was trained on")
	}
	s.test.spec = model.Preprocessing

	// Bare numbers are positions to a model whose classes have real names.
	positional := s.numbered && !slices.ContainsFunc(model.Classes, isInteger)
	for i := range s.test.members {
		member := &s.test.members[i]
		name := s.classes[member.label]
		member.label = slices.Index(model.Classes, name)
		if positional {
			member.label, _ = strconv.Atoi(name)
		}
		if member.label < 0 || member.label >= len(model.Classes) {
			return fmt.Errorf("it has the class %q, which is not among the model's: %q", name, model.Classes)
		}
	}
	return nil
}

func sameNames(a, b []preprocess.Channel) bool {
	return slices.EqualFunc(a, b, func(a, b preprocess.Channel) bool { return a.Name == b.Name })
}

func isInteger(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}
