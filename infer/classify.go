package infer

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/preprocess"
)

// A Prediction is a classifier's answer for one example.
type Prediction struct {
	Label         string    // of the most probable class
	Class         int       // its place in Labels
	Labels        []string  // of every class
	Probabilities []float32 // in the order of Labels
	// Evidence is an advocacy net's attention maps: [advocates, channels, height, width] or
	// [advocates, channels, steps]. It is the zero Tensor for a model without advocates.
	Evidence Tensor
	// Input is the example as the model saw it, after preprocessing, and so the shape of one map.
	Input Tensor
	// Channels names the channels of a series.
	Channels []string
}

// ClassifyImage classifies a picture with an image model that moot exported. The picture is scaled,
// and made grey or colour, exactly as in training. Package imagefile decodes files.
func (m *Model) ClassifyImage(ctx context.Context, picture image.Image) (Prediction, error) {
	c, err := m.classifierFor(preprocess.Image)
	if err != nil {
		return Prediction{}, err
	}
	if picture == nil || picture.Bounds().Empty() {
		return Prediction{}, fmt.Errorf("%w: the picture is nil or empty", ErrInput)
	}
	channels, height, width := c.shape[0], c.shape[1], c.shape[2]
	if channels != 1 && channels != 3 {
		return Prediction{}, fmt.Errorf("%w: the model takes %d channels, and a picture has 1 or 3; use Run", ErrInput, channels)
	}
	x := make([]float32, channels*height*width)
	preprocess.ScalePixels(x, c.spec.Picture(picture, c.shape))
	return m.classify(ctx, c, x)
}

// ClassifySeries classifies a series, given as [channel][step] in its own units, with a series model that
// moot exported. It must have the model's channels. It is stretched to the model's length as in
// training, except for a model of clinical stays, which needs its 48 hours. NaN is a missing value.
func (m *Model) ClassifySeries(ctx context.Context, series [][]float32) (Prediction, error) {
	c, err := m.classifierFor(preprocess.Series)
	if err != nil {
		return Prediction{}, err
	}
	x, err := c.spec.Series(series, c.shape)
	if err != nil {
		return Prediction{}, fmt.Errorf("%w: %w", ErrInput, err)
	}
	c.spec.NormaliseSeries(x)
	return m.classify(ctx, c, x)
}

// A classifier is what a model's card says about using it. It is read when first
// needed, so that a program that only calls Run does not link the JSON decoder.
type classifier struct {
	once   sync.Once
	err    error
	labels []string
	spec   preprocess.Spec
	shape  []int // of one example
	rows   rowEncoder
}

// classifierFor returns the model's classifier, if it takes examples of the given kind.
func (m *Model) classifierFor(kind preprocess.Kind) (*classifier, error) {
	c := &m.classifier
	c.once.Do(func() { c.err = c.read(m) })
	if c.err != nil {
		return nil, c.err
	}
	if c.spec.Kind != kind {
		return nil, fmt.Errorf("%w: the model takes %s data, not %s data", ErrInput, c.spec.Kind, kind)
	}
	return c, nil
}

func (c *classifier) read(m *Model) error {
	card, err := modelcard.Read(m.metadata)
	if err != nil {
		return err
	}
	if len(card.Labels) == 0 || card.Preprocessing == nil {
		return fmt.Errorf("this %s model is not a classifier with labels and preprocessing; use Run", card.Kind)
	}
	c.labels = card.Labels
	if len(m.inputs) == 1 && len(m.inputs[0].Shape) > 0 {
		for _, d := range m.inputs[0].Shape[1:] {
			c.shape = append(c.shape, d.Size)
		}
	}
	if c.spec, err = preprocess.ParseSpec(card.Preprocessing, c.shape); err != nil {
		return fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return nil
}

// classify runs the model on one preprocessed example.
func (m *Model) classify(ctx context.Context, c *classifier, x []float32) (Prediction, error) {
	out, err := m.Run(ctx, map[string]Tensor{m.inputs[0].Name: NewTensor(x, append([]int{1}, c.shape...)...)})
	if err != nil {
		return Prediction{}, err
	}
	p := Prediction{Labels: slices.Clone(c.labels), Probabilities: out[modelcard.Probabilities].Float32s()}
	if len(p.Probabilities) != len(p.Labels) {
		return Prediction{}, fmt.Errorf("%w: it has %d labels and %d probabilities", ErrMalformed, len(p.Labels), len(p.Probabilities))
	}
	best := slices.Max(p.Probabilities)
	if math.IsNaN(float64(best)) {
		return Prediction{}, fmt.Errorf("%w: %w", ErrInput, errNoAnswer)
	}
	p.Class = slices.Index(p.Probabilities, best)
	p.Label, p.Input, p.Channels = p.Labels[p.Class], NewTensor(x, c.shape...), c.spec.ChannelNames()
	if maps := out[modelcard.Attention].t; len(maps.Shape) > 0 && maps.Shape[0] == 1 {
		p.Evidence = Tensor{maps.Reshape(maps.Shape[1:]...)}
	}
	return p, nil
}

var errNoAnswer = errors.New("the probabilities are not numbers; the example may hold NaN, infinite or huge values")
