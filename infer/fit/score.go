package fit

import (
	"cmp"
	"context"
	"hash/crc32"
	"math"
	"math/rand/v2"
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
)

// A Score estimates how a classifier does on rows that it has not seen.
type Score struct {
	// Folds is 5, or 1 for a large table. Each fold's classifier was fitted on
	// about Fitted rows, and Tested rows were predicted in all.
	Folds, Fitted, Tested int
	// Majority is the score of answering with the classes' shares, whatever the row.
	Model, Majority Measures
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
	order := stratify(t)
	score := &Score{Folds: folds}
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
	shares := make([]float32, t.Classes)
	for _, label := range t.Labels {
		shares[label]++
	}
	for class := range shares {
		shares[class] /= float32(len(t.Labels))
	}
	score.Tested = len(labels)
	score.Model = measure(probabilities, labels, t.Classes)
	score.Majority = measure(slices.Repeat(shares, len(labels)), labels, t.Classes)
	return score, nil
}

// stratify orders the rows by class, and within a class as a shuffle would. Dealing them out in
// turn then gives stratified folds. The order comes from the cells and the columns' names alone.
func stratify(t tablegen.Table) []int {
	var mixer rand.PCG
	mix := func(a, b uint64) uint64 {
		mixer.Seed(a, b)
		return mixer.Uint64()
	}
	names := make([]uint64, t.Columns)
	for j, name := range t.Names {
		names[j] = uint64(crc32.ChecksumIEEE([]byte(name)))
	}
	order, keys := make([]int, len(t.Labels)), make([]uint64, len(t.Labels))
	seen := map[uint64]uint64{}
	for i := range order {
		var content uint64
		for j, cell := range t.Row(i) {
			if !math.IsNaN(float64(cell)) {
				content += mix(names[j], uint64(math.Float32bits(cell)))
			}
		}
		// Each copy of a row gets a key of its own. Side by side, copies would be shared evenly
		// among the folds, and each fold would mirror the rows that its classifier was fitted on.
		content = mix(content, uint64(t.Labels[i]))
		seen[content]++
		order[i], keys[i] = i, mix(content, seen[content])
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(t.Labels[a], t.Labels[b]), cmp.Compare(keys[a], keys[b]))
	})
	return order
}

func split(t tablegen.Table, order []int, fold int) (train, test tablegen.Table) {
	empty := tablegen.Table{Columns: t.Columns, Sources: t.Sources, Names: t.Names, Classes: t.Classes}
	train, test = empty, empty
	for place, i := range order {
		part := &train
		if place%folds == fold {
			part = &test
		}
		part.Cells, part.Labels = append(part.Cells, t.Row(i)...), append(part.Labels, t.Labels[i])
	}
	return train, test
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
