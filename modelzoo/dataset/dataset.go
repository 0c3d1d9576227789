// Package dataset reads labelled images and series for training and evaluation.
//
// [Open] takes a name, such as "mnist", or a folder in one of the layouts that
// docs/data.md lists. Examples stay in their compact source form and become
// normalised float32 only as batches are drawn.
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
	// Preprocessing was fitted on Train alone, and every set applies it.
	Preprocessing preprocess.Spec

	// Validation is nil unless the source sets examples aside; see [Set.Split].
	Train, Validation, Test *Set
}

// source is what a reader returns: sets that are not yet normalised.
type source struct {
	classes    []string
	numbered   bool // the files number their classes and do not name them
	mirrorable bool
	// fit derives the preprocessing from the training set.
	fit func(train *Set) preprocess.Spec
	// spec holds the kind and channel names, which need no training set.
	spec                    preprocess.Spec
	train, validation, test *Set // any may be nil
}

// Open reads the data set with the given name, or in the given folder.
func Open(ctx context.Context, nameOrPath string) (*Data, error) {
	src, err := read(ctx, nameOrPath)
	if err == nil {
		err = src.checkTrainable()
	}
	if err != nil {
		return nil, fmt.Errorf("data %s: %w", nameOrPath, err)
	}
	data := &Data{
		Name: nameOrPath, Classes: src.classes, Shape: src.train.shape, Mirrorable: src.mirrorable,
		Preprocessing: src.spec, Train: src.train, Validation: src.validation, Test: src.test,
	}
	if src.fit != nil {
		data.Preprocessing = src.fit(src.train)
	}
	digest := sha256.New()
	for _, set := range []*Set{data.Train, data.Validation, data.Test} {
		if set != nil {
			set.spec = data.Preprocessing
			set.hash(digest)
		}
	}
	data.Hash = fmt.Sprintf("%x", digest.Sum(nil))
	return data, nil
}

func (s *source) checkTrainable() error {
	switch {
	case s.train == nil || s.train.Len() == 0:
		return errors.New("it has no training examples")
	case s.test == nil || s.test.Len() == 0:
		return errNoTest
	case len(s.classes) < 2:
		return errors.New("all its examples are of one class")
	case !slices.Equal(s.train.shape, s.test.shape):
		return fmt.Errorf("its training examples have shape %v but its test examples %v", s.train.shape, s.test.shape)
	}
	return nil
}

var errNoTest = errors.New("it has no test examples")

// Model is what a trained model expects of its data.
type Model struct {
	Classes       []string
	Shape         []int
	Preprocessing preprocess.Spec
}

// OpenTest reads a data set's test examples as the model needs them: under its
// preprocessing, never one fitted afresh, and labelled in its class order.
// The source needs no training examples.
func OpenTest(ctx context.Context, nameOrPath string, model Model) (*Set, error) {
	src, err := read(ctx, nameOrPath)
	if err == nil {
		err = src.adaptTest(model)
	}
	if err != nil {
		return nil, fmt.Errorf("data %s: %w", nameOrPath, err)
	}
	return src.test, nil
}

func (s *source) adaptTest(model Model) error {
	sameName := func(a, b preprocess.Channel) bool { return a.Name == b.Name }
	switch {
	case s.test == nil || s.test.Len() == 0:
		return errNoTest
	case !slices.Equal(s.test.shape, model.Shape):
		return fmt.Errorf("its examples have shape %v but the model takes %v", s.test.shape, model.Shape)
	case !slices.EqualFunc(s.spec.Channels, model.Preprocessing.Channels, sameName):
		return errors.New("its channels are not those that the model was trained on")
	}
	if err := model.Preprocessing.Check(); err != nil {
		return fmt.Errorf("the model's preprocessing: %w", err)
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

func isInteger(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}
