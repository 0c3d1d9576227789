package evaluate

import (
	"context"
	"errors"
	"fmt"

	"github.com/moot/moot/internal/table"
)

// scoreTable scores a fitted classifier on a table's labelled rows.
func (c Classifier) scoreTable(ctx context.Context, data Data) (Result, error) {
	path := data.Source
	if data.Limit > 0 {
		return nil, errors.New("--limit does not apply to a table")
	}
	rows, err := table.ReadFor(c.Preprocessing, path, data.Format)
	if err != nil {
		return nil, err
	}
	labels, err := rows.Labels(c.Classes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(labels) == 0 {
		return nil, fmt.Errorf("%s has no labelled rows", path)
	}
	probabilities, err := c.RowProbabilities(ctx, rows)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	result := c.result(probabilities, labels)
	result.Notes = rows.Notes()
	return result, nil
}

// RowProbabilities returns [rows, classes] for a table.
func (c Classifier) RowProbabilities(ctx context.Context, rows *table.Matched) ([]float32, error) {
	const batch = 1024
	return c.run(ctx, rows.Len(), batch, rows.Range, func(i int) string { return fmt.Sprint("row ", i+1) })
}
