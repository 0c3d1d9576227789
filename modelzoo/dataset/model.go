package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/moot/moot/internal/preprocess"
)

// Model is what a trained model expects of its data.
type Model struct {
	Classes       []string
	Shape         []int
	Preprocessing preprocess.Spec
}

// takes checks that the model is for the given kind of example.
func (m *Model) takes(kind preprocess.Kind) error {
	if len(m.Shape) != kind.Rank() || len(m.Shape) == 0 || slices.Min(m.Shape) < 1 {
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
	return openFor(ctx, nameOrPath, request{model: &model, testOnly: true})
}

// OpenTrain is like [OpenTest] for the training examples. The two never overlap.
func OpenTrain(ctx context.Context, nameOrPath string, model Model) (*Set, error) {
	return openFor(ctx, nameOrPath, request{model: &model})
}

func openFor(ctx context.Context, nameOrPath string, want request) (set *Set, err error) {
	if err := want.model.Preprocessing.Check(); err != nil {
		return nil, fmt.Errorf("the model's preprocessing is damaged: %w", err)
	}
	src, err := read(ctx, nameOrPath, want)
	if err == nil {
		set, err = src.choose(want)
	}
	if err == nil {
		err = src.adapt(set, want.model)
	}
	if err != nil {
		return nil, fmt.Errorf("data %s: %w", nameOrPath, err)
	}
	return set, nil
}

func (s *source) choose(want request) (_ *Set, err error) {
	train, test := s.train, s.test
	if test == nil {
		test = s.validation
	}
	if test == nil && train != nil {
		if train, test, err = splitAsTrained(train, want.model.Preprocessing.HeldOut); err != nil {
			return nil, err
		}
	}
	set, absent := train, errNoTraining
	if want.testOnly {
		set, absent = test, errNoTest
	}
	if set == nil || set.Len() == 0 {
		return nil, absent
	}
	return set, nil
}

func (s *source) adapt(set *Set, model *Model) error {
	if !slices.Equal(set.shape, model.Shape) {
		return fmt.Errorf("its examples have shape %v but the model takes %v", set.shape, model.Shape)
	}
	if !sameNames(s.spec.Channels, model.Preprocessing.Channels) {
		return errors.New("its channels are not those that the model was trained on")
	}
	set.spec = model.Preprocessing

	// Bare numbers are positions to a model whose classes have real names.
	positional := s.numbered && !slices.ContainsFunc(model.Classes, isInteger)
	relabelled := make([]int, len(s.classes))
	for class, name := range s.classes {
		relabelled[class] = slices.IndexFunc(model.Classes, func(known string) bool { return norm.NFC.String(known) == norm.NFC.String(name) })
		if positional {
			relabelled[class], _ = strconv.Atoi(name)
		}
	}
	for i, m := range set.members {
		label := relabelled[m.label]
		if label < 0 || label >= len(model.Classes) {
			return fmt.Errorf("it has the class %q, which is not among the model's: %q", s.classes[m.label], model.Classes)
		}
		set.members[i].label = label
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

func allIntegers(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !isInteger(text) })
}
