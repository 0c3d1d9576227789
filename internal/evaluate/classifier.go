package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/preprocess"
	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/modelzoo/dataset"
)

// ClassifierResult is the Result of an advocacy net or a table's classifier.
type ClassifierResult struct {
	metrics.Scores
	Classes []string `json:"classes"`
	// Evidence is nil unless the maps were measured too.
	Evidence *evidence.Report `json:"evidence,omitempty"`
	// Notes says which of a table's rows were left out, and which cells were new to the model.
	Notes []string `json:"-"`
}

func (r ClassifierResult) accuracy() float64 { return r.Accuracy }

func (r ClassifierResult) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "examples  %d\naccuracy  %.2f%%\nlog loss  %.4f\n", r.Examples, 100*r.Accuracy, r.LogLoss)
	if r.AUROC != nil {
		fmt.Fprintf(&text, "AUROC     %.4f\nAUPR      %.4f\n", *r.AUROC, *r.AUPR)
	}
	if r.Evidence != nil {
		fmt.Fprintf(&text, "\n%s", r.Evidence)
	}
	return text.String()
}

// A Classifier is an advocacy net or a table's classifier, with what it expects of its data.
type Classifier struct {
	dataset.Model
	Runner Runner
}

// NewClassifier reads a model's card.
func NewClassifier(model *infer.Model) (Classifier, error) {
	card, err := modelcard.Read(model.Metadata())
	if err != nil {
		return Classifier{}, err
	}
	if len(card.Labels) == 0 || card.Preprocessing == nil {
		return Classifier{}, fmt.Errorf("a %s model is not a classifier", card.Kind)
	}
	c := Classifier{dataset.Model{Classes: card.Labels}, model}
	if inputs := model.Inputs(); len(inputs) == 1 && len(inputs[0].Shape) > 0 {
		for _, d := range inputs[0].Shape[1:] {
			c.Shape = append(c.Shape, d.Size)
		}
	}
	c.Preprocessing, err = preprocess.ParseSpec(card.Preprocessing, c.Shape)
	return c, err
}

// Score measures the classifier on a set of pictures or series.
func (c Classifier) Score(ctx context.Context, test *dataset.Set) (ClassifierResult, error) {
	probabilities, err := c.Probabilities(ctx, test)
	if err != nil {
		return ClassifierResult{}, err
	}
	return c.result(probabilities, test.Labels()), nil
}

func (c Classifier) result(probabilities []float32, labels []int) ClassifierResult {
	return ClassifierResult{Scores: metrics.Score(probabilities, labels, len(c.Classes)), Classes: c.Classes}
}

// Probabilities returns [examples, classes].
func (c Classifier) Probabilities(ctx context.Context, set *dataset.Set) ([]float32, error) {
	// Every call also returns a map for each class, so large examples go in smaller batches.
	const mostExamples, mostMapValues = 50, 1 << 22
	batch := min(mostExamples, max(1, mostMapValues/(len(c.Classes)*sizes.Product(c.Shape))))
	fill := func(dst []float32, from, to int) ([]float32, error) { return set.Range(dst, from, to), nil }
	return c.run(ctx, set.Len(), batch, fill, func(i int) string { return cmp.Or(set.Name(i), fmt.Sprint("example ", i+1)) })
}

// run classifies count examples in batches. Fill supplies a range of them, and name names one for an error.
func (c Classifier) run(ctx context.Context, count, batch int,
	fill func(dst []float32, from, to int) ([]float32, error), name func(i int) string,
) (probabilities []float32, err error) {
	var x []float32
	for from := 0; from < count; from += batch {
		to := min(from+batch, count)
		if x, err = fill(x, from, to); err != nil {
			return nil, err
		}
		out, err := c.Runner.Run(ctx, tensors{modelcard.Input: infer.NewTensor(x, append([]int{to - from}, c.Shape...)...)})
		if err != nil {
			return nil, err
		}
		answers := out[modelcard.Probabilities].Float32s()
		if len(answers) != (to-from)*len(c.Classes) {
			return nil, fmt.Errorf("the model does not give probabilities for its %d labels", len(c.Classes))
		}
		if at := slices.IndexFunc(answers, func(p float32) bool { return math.IsNaN(float64(p)) }); at >= 0 {
			return nil, fmt.Errorf("%s: the probabilities are not numbers; its values may be far too large", name(from+at/len(c.Classes)))
		}
		probabilities = append(probabilities, answers...)
	}
	return probabilities, nil
}
