package evaluate

import (
	"context"
	"errors"
	"fmt"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/table"
)

// scoreTable scores a fitted classifier on a table's labelled rows.
func scoreTable(ctx context.Context, model *infer.Model, card modelcard.Card, runner Runner, data Data) (Result, error) {
	path := data.Source
	if data.Limit > 0 {
		return nil, errors.New("--limit does not apply to a table")
	}
	wanted, err := Expectations(model, card)
	if err != nil {
		return nil, err
	}
	rows, err := table.ReadFor(wanted.Preprocessing, path, data.Format)
	if err != nil {
		return nil, err
	}
	labels, err := rows.Labels(card.Labels)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	probabilities, err := RowProbabilities(ctx, runner, rows)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(labels) == 0:
		return nil, fmt.Errorf("%s has no labelled rows", path)
	case len(probabilities) != len(labels)*len(card.Labels):
		return nil, fmt.Errorf("the model does not give probabilities for its %d labels", len(card.Labels))
	}
	return ClassifierResult{Scores: metrics.Score(probabilities, labels, len(card.Labels)), Classes: card.Labels, Notes: rows.Notes()}, nil
}

// RowProbabilities returns [rows, classes] for a table.
func RowProbabilities(ctx context.Context, runner Runner, rows *table.Matched) (probabilities []float32, err error) {
	const batch = 1024
	var x []float32
	for from := 0; from < rows.Len(); from += batch {
		to := min(from+batch, rows.Len())
		if x, err = rows.Range(x, from, to); err != nil {
			return nil, err
		}
		out, err := runner.Run(ctx, map[string]infer.Tensor{"x": infer.NewTensor(x, to-from, rows.Width())})
		if err != nil {
			return nil, err
		}
		probabilities = append(probabilities, out["probabilities"].Float32s()...)
	}
	return probabilities, nil
}
