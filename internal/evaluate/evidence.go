package evaluate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/modelzoo/dataset"
)

// evidenceExamples gives the areas a standard error of about 0.01, in seconds.
const evidenceExamples = 500

// ParseNet loads an exported advocacy net, and says what it expects of its data.
func ParseNet(file []byte) (evidence.Net, dataset.Model, error) {
	model, err := infer.Parse(file)
	if err != nil {
		return evidence.Net{}, dataset.Model{}, err
	}
	card, err := modelcard.Read(model.Metadata())
	if err == nil && card.Kind != modelcard.Advocacy {
		err = fmt.Errorf("this takes an advocacy net, and the model is of the kind %q", card.Kind)
	}
	if err != nil {
		return evidence.Net{}, dataset.Model{}, err
	}
	wanted, err := Expectations(model, card)
	return evidence.Net{Model: model, Shape: wanted.Shape, Classes: len(wanted.Classes)}, wanted, err
}

// Evidence measures the maps of the advocacy net in file on a fixed sample of a data
// set's test examples: limit of them, or 500 if that is 0. The referee is the
// model in refereeFile or, if that is nil, one trained on the set's training examples.
func Evidence(ctx context.Context, file, refereeFile []byte, source string, limit int) (*evidence.Report, error) {
	net, wanted, err := ParseNet(file)
	switch {
	case err != nil:
		return nil, err
	case !net.HasMaps():
		return nil, evidence.ErrNoMaps
	case bytes.Equal(file, refereeFile):
		return nil, errors.New("a model cannot judge its own maps: name a separately trained classifier")
	}
	test, err := dataset.OpenTest(ctx, source, wanted)
	if err != nil {
		return nil, err
	}
	var referee evidence.Classifier
	if refereeFile != nil {
		referee, err = parseReferee(refereeFile, wanted)
	} else {
		referee, err = trainReferee(ctx, source, wanted)
	}
	if err != nil {
		return nil, fmt.Errorf("the classifier that judges the maps: %w", err)
	}
	return evidence.Measure(ctx, net, file, referee, test.Sample(cmp.Or(limit, evidenceExamples), 0))
}

func parseReferee(file []byte, wanted dataset.Model) (evidence.Classifier, error) {
	net, own, err := ParseNet(file)
	switch {
	case err != nil:
		return nil, err
	case !slices.Equal(own.Classes, wanted.Classes):
		return nil, fmt.Errorf("its classes are %q, not %q", own.Classes, wanted.Classes)
	case !slices.Equal(own.Shape, wanted.Shape):
		return nil, fmt.Errorf("it takes examples of shape %v, not %v", own.Shape, wanted.Shape)
	case !reflect.DeepEqual(own.Preprocessing.Channels, wanted.Preprocessing.Channels):
		return nil, errors.New("it normalises series differently; train both on the same data")
	}
	return net.Classify, nil
}

func trainReferee(ctx context.Context, source string, wanted dataset.Model) (evidence.Classifier, error) {
	train, err := dataset.OpenTrain(ctx, source, wanted)
	if err != nil {
		return nil, fmt.Errorf("%w; name a trained one with --classifier", err)
	}
	return evidence.TrainReferee(ctx, train, wanted.Shape, len(wanted.Classes))
}
