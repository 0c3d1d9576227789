package evaluate

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/modelzoo/dataset/datasettest"
)

// answering is a model that gives the probabilities that its function returns for a batch.
type answering func(batch int) []float32

func (f answering) Run(_ context.Context, inputs tensors) (tensors, error) {
	p := f(inputs[modelcard.Input].Shape()[0])
	return tensors{modelcard.Probabilities: infer.NewTensor(p, len(p))}, nil
}

func TestScoreRefusesWhatIsNotAnAnswer(t *testing.T) {
	data, err := dataset.Open(t.Context(), datasettest.WriteIDX(t, 3, 60))
	if err != nil {
		t.Fatal(err)
	}
	for want, model := range map[string]answering{
		"does not give probabilities for its 3 labels": func(batch int) []float32 { return make([]float32, 2*batch) },
		"example 52: the probabilities are not numbers": func(batch int) []float32 {
			p := make([]float32, 3*batch)
			if batch == 10 {
				p[4] = float32(math.NaN())
			}
			return p
		},
	} {
		c := Classifier{dataset.Model{Classes: data.Classes, Shape: data.Shape}, model}
		if _, err := c.Score(t.Context(), data.Test); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestManyMapsMakeSmallerBatches(t *testing.T) {
	data, err := dataset.Open(t.Context(), datasettest.WriteIDX(t, 3, 12))
	if err != nil {
		t.Fatal(err)
	}
	const classes = 1000
	largest := 0
	c := Classifier{dataset.Model{Classes: make([]string, classes), Shape: data.Shape}, answering(func(batch int) []float32 {
		largest = max(largest, batch)
		return make([]float32, classes*batch)
	})}
	if p, err := c.Probabilities(t.Context(), data.Test); err != nil || len(p) != 12*classes || largest != 5 {
		t.Errorf("got %d probabilities in batches of %d, %v", len(p), largest, err)
	}
}
