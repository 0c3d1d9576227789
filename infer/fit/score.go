package fit

import (
	"context"
	"slices"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/fit/internal/synthesis"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/modelzoo/tablegen"
)

const (
	folds = 5
	// Past mostForAllFolds rows one fold is a close enough estimate, and it is taken
	// from a sample of about mostScored rows, so that scoring costs less than fitting.
	mostForAllFolds = 5000
	mostScored      = 25_000
	// The distinct rows get a score of their own if there are leastDistinct of them, and
	// the rest are at least leastRepeated of the table. Fewer repeats barely move a score.
	leastDistinct = 20
	leastRepeated = 0.01
)

// A Score estimates how a classifier does on rows that it has not seen.
type Score struct {
	// Folds is 5, or 1 for a large table. Of Rows rows, each fold's classifier
	// was fitted on about Fitted, and Tested were predicted in all.
	Folds, Rows, Fitted, Tested int
	// Majority is the score of answering with the classes' shares, whatever the row.
	Model, Majority Measures
	// Distinct is nil unless rows repeat, and then scores each distinct row once. It is
	// the fair score if the repeats are copies of a record, and not equal by chance.
	Distinct *Score
}

// Measures are the accuracy, the mean one-against-rest area under the ROC curve,
// and the log loss in nats.
type Measures struct{ Accuracy, AUROC, LogLoss float64 }

func measure(probabilities []float32, labels []int, classes int) Measures {
	return Measures{
		metrics.Accuracy(probabilities, labels, classes),
		metrics.MeanAUROC(probabilities, labels, classes),
		metrics.LogLoss(probabilities, labels, classes),
	}
}

func crossValidate(ctx context.Context, t tablegen.Table, linear bool) (*Score, error) {
	rows := make([]int, len(t.Labels))
	for i := range rows {
		rows[i] = i
	}
	contents := hashRows(t)
	order := stratify(rows, contents, t.Labels)
	score, err := scoreFolds(ctx, t, order, linear)
	if err != nil {
		return nil, err
	}
	rows = distinct(order, contents)
	if len(rows) >= leastDistinct && float64(len(order)-len(rows)) >= leastRepeated*float64(len(order)) {
		score.Distinct, err = scoreFolds(ctx, t, stratify(rows, contents, t.Labels), linear)
	}
	return score, err
}

// scoreFolds deals the rows in order into folds.
func scoreFolds(ctx context.Context, t tablegen.Table, order []int, linear bool) (*Score, error) {
	shares := make([]float32, t.Classes)
	for _, i := range order {
		shares[t.Labels[i]]++
	}
	for class := range shares {
		shares[class] /= float32(len(order))
	}
	score := &Score{Folds: folds, Rows: len(order)}
	if len(order) > mostForAllFolds {
		score.Folds = 1
		sample := make([]int, min(len(order), mostScored))
		for i := range sample {
			sample[i] = order[int64(i)*int64(len(order))/int64(len(sample))]
		}
		order = sample
	}
	var probabilities []float32
	var labels []int
	for fold := range score.Folds {
		train, test := split(t, order, fold)
		p, err := fitAndPredict(ctx, train, test, linear)
		if err != nil {
			return nil, err
		}
		probabilities, labels = append(probabilities, p...), append(labels, test.Labels...)
		score.Fitted = len(train.Labels)
	}
	score.Tested = len(labels)
	score.Model = measure(probabilities, labels, t.Classes)
	score.Majority = measure(slices.Repeat(shares, len(labels)), labels, t.Classes)
	return score, nil
}

func fitAndPredict(ctx context.Context, train, test tablegen.Table, linear bool) ([]float32, error) {
	result, err := synthesis.Classifier(ctx, train, linear)
	if err != nil {
		return nil, err
	}
	model, err := infer.Parse(onnx.Encode(result.Model))
	if err != nil {
		return nil, err
	}
	out, err := model.Run(ctx, map[string]infer.Tensor{modelcard.Input: infer.NewTensor(test.Cells, len(test.Labels), test.Columns)})
	return out[modelcard.Probabilities].Float32s(), err
}
