package infer

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/moot/moot/internal/preprocess"
)

// A Row holds one row of a table, by column name. A cell is a string as it would stand in a file,
// a number, a bool, a time.Time, a pointer to one of those, or nil if it is missing. A JSON object
// decodes straight into a Row.
type Row map[string]any

// ClassifyRow classifies a row with a model from `moot fit` or package fit. The row must have an
// entry for each of [Model.Columns], under the same name but for case; others are ignored. A
// category that the model has not seen is no error.
func (m *Model) ClassifyRow(ctx context.Context, row Row) (Prediction, error) {
	c, encoder, err := m.tableClassifier()
	if err != nil {
		return Prediction{}, err
	}
	x := make([]float32, encoder.Width)
	for i := range encoder.Columns {
		column := &encoder.Columns[i]
		cell, err := row.cell(column.Name)
		if err == nil {
			err = column.Value(x, cell)
		}
		if err != nil && !errors.Is(err, preprocess.ErrUnrecognised) {
			return Prediction{}, fmt.Errorf("%w: column %q: %w", ErrInput, column.Name, err)
		}
	}
	return m.classify(ctx, c, x)
}

// Columns names the columns that [Model.ClassifyRow] reads. It is nil unless the model was fitted on a table.
func (m *Model) Columns() []string {
	c, _, err := m.tableClassifier()
	if err != nil {
		return nil
	}
	names := make([]string, len(c.spec.Columns))
	for i, column := range c.spec.Columns {
		names[i] = column.Name
	}
	return names
}

func (r Row) cell(name string) (any, error) {
	cell, found := r[name]
	if found {
		return cell, nil
	}
	name = preprocess.Fold(name)
	for key, value := range r {
		if preprocess.Fold(key) == name {
			if found {
				return nil, errors.New("the row has it twice, in different case")
			}
			cell, found = value, true
		}
	}
	if !found {
		return nil, errors.New("the row lacks it; give nil for a missing cell")
	}
	return cell, nil
}

// rowEncoder is made on first use, so that only programs that classify rows link its code.
type rowEncoder struct {
	once    sync.Once
	encoder *preprocess.RowEncoder
	err     error
}

func (m *Model) tableClassifier() (*classifier, *preprocess.RowEncoder, error) {
	c, err := m.classifierFor(preprocess.Table)
	if err != nil {
		return nil, nil, err
	}
	rows := &c.rows
	rows.once.Do(func() { rows.encoder, rows.err = preprocess.NewRowEncoder(c.spec) })
	if rows.err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrMalformed, rows.err)
	}
	return c, rows.encoder, nil
}
