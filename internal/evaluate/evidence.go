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

// A Net is an exported advocacy net.
type Net struct {
	Classifier
	Maps evidence.Net
	file []byte
}

// ParseNet loads an advocacy net, and refuses any other model.
func ParseNet(file []byte) (Net, error) {
	model, err := infer.Parse(file)
	if err != nil {
		return Net{}, err
	}
	card, err := modelcard.Read(model.Metadata())
	if err == nil && card.Kind != modelcard.Advocacy {
		err = fmt.Errorf("this takes an advocacy net, and the model is of the kind %q", card.Kind)
	}
	if err != nil {
		return Net{}, err
	}
	c, err := NewClassifier(model)
	return Net{c, evidence.Net{Model: model, Shape: c.Shape, Classes: len(c.Classes)}, file}, err
}

// Evidence measures the net's maps on a fixed sample of test, which is data.Source's test set:
// data.Limit examples, or 500 if that is 0. The referee is the model in refereeFile or, if
// that is nil, one trained on the source's training examples.
func (n Net) Evidence(ctx context.Context, test *dataset.Set, data Data, refereeFile []byte) (*evidence.Report, error) {
	var referee evidence.Classifier
	var err error
	switch {
	case !n.Maps.HasMaps():
		return nil, evidence.ErrNoMaps
	case bytes.Equal(n.file, refereeFile):
		return nil, errors.New("a model cannot judge its own maps: name a separately trained classifier")
	case refereeFile != nil:
		referee, err = n.parseReferee(refereeFile)
	default:
		referee, err = n.trainReferee(ctx, data.Source)
	}
	if err != nil {
		return nil, fmt.Errorf("the classifier that judges the maps: %w", err)
	}
	return evidence.Measure(ctx, n.Maps, n.file, referee, test.Sample(cmp.Or(data.Limit, evidenceExamples), 0))
}

func (n Net) parseReferee(file []byte) (evidence.Classifier, error) {
	referee, err := ParseNet(file)
	switch {
	case err != nil:
		return nil, err
	case !slices.Equal(referee.Classes, n.Classes):
		return nil, fmt.Errorf("its classes are %q, not %q", referee.Classes, n.Classes)
	case !slices.Equal(referee.Shape, n.Shape):
		return nil, fmt.Errorf("it takes examples of shape %v, not %v", referee.Shape, n.Shape)
	case !reflect.DeepEqual(referee.Preprocessing.Channels, n.Preprocessing.Channels):
		return nil, errors.New("it normalises series differently; train both on the same data")
	}
	return referee.Maps.Classify, nil
}

func (n Net) trainReferee(ctx context.Context, source string) (evidence.Classifier, error) {
	train, err := dataset.OpenTrain(ctx, source, n.Model)
	if err != nil {
		return nil, fmt.Errorf("%w; name a trained one with --classifier", err)
	}
	return evidence.TrainReferee(ctx, train, n.Shape, len(n.Classes))
}
