package table

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moot/moot/internal/preprocess"
	"github.com/moot/moot/modelzoo/tablegen"
)

// maxEncodedCells bounds the memory of the encoded table, at four bytes a cell.
const maxEncodedCells = 100_000_000

// Roles says what the user wants of the columns, each given by name or position.
type Roles struct {
	Label                       string
	Ignore, Numbers, Categories []string
}

// Training is a table ready to be fitted.
type Training struct {
	Encoded tablegen.Table
	Spec    preprocess.Spec
	Classes []string
	// Readings says how each column was read, in the table's order.
	Readings []Reading
}

// Reading says how one column was read.
type Reading struct {
	Name string
	// As is "label", "number", "date", "boolean", "category" or "ignored".
	As string
	// Detail gives the levels, the missing cells, or why the column is ignored.
	Detail string
}

type role int

const (
	free role = iota
	label
	ignored
	forcedNumber
	forcedCategory
)

// Learn works out the classes and each column's encoding, and encodes the table.
// It drops rows without a label from t. Nothing it decides depends on the order
// of the rows or columns, and no column's encoding depends on the labels.
func (t *Table) Learn(roles Roles) (*Training, error) {
	if t.Len() == 0 {
		return nil, errNoRows
	}
	assigned, err := t.assign(roles)
	if err != nil {
		return nil, err
	}
	labelAt := slices.Index(assigned, label)
	training := &Training{}
	if training.Classes, training.Encoded.Labels, err = t.classes(labelAt); err != nil {
		return nil, err
	}
	training.Encoded.Classes = len(training.Classes)

	surveys := make([]survey, len(t.Names))
	for j, role := range assigned {
		if surveys[j], err = t.survey(j, role); err != nil {
			return nil, err
		}
	}
	keepCounterIfAlone(surveys)
	fitLevels(surveys, min(tablegen.MaxColumns, maxEncodedCells/t.Len()))

	training.Spec = preprocess.Spec{Kind: preprocess.Table, Layout: &preprocess.Layout{
		Header: t.Header, Width: len(t.Names), Label: t.Names[labelAt], LabelPosition: labelAt + 1,
	}}
	var sources []source
	for j, s := range surveys {
		reading := s.reading()
		if j == labelAt {
			reading = Reading{t.Names[j], "label", describeClasses(training.Classes, training.Encoded.Labels)}
		} else if s.ignored == "" {
			training.Spec.Columns = append(training.Spec.Columns, s.column)
			sources = append(sources, s.source)
		}
		training.Readings = append(training.Readings, reading)
	}
	if len(sources) == 0 {
		return nil, nothingToLearn(training.Readings)
	}
	return training, t.encodeTraining(training, sources)
}

func (t *Table) assign(roles Roles) ([]role, error) {
	assigned := make([]role, len(t.Names))
	for r, names := range [...][]string{
		label: {roles.Label}, ignored: roles.Ignore, forcedNumber: roles.Numbers, forcedCategory: roles.Categories,
	} {
		for _, name := range names {
			j, err := t.find(name)
			if err != nil {
				return nil, err
			}
			if assigned[j] != free && assigned[j] != role(r) {
				return nil, fmt.Errorf("column %q is given two roles", t.Names[j])
			}
			assigned[j] = role(r)
		}
	}
	return assigned, nil
}

func nothingToLearn(readings []Reading) error {
	var reasons []string
	for _, r := range readings {
		if r.As != "label" {
			reasons = append(reasons, r.Name+": "+r.Detail)
		}
	}
	if len(reasons) == 0 {
		return errors.New("the table has only its label column; cells must be separated by commas, semicolons, tabs or bars")
	}
	return fmt.Errorf("no column is left to learn from: %s", list(reasons))
}

func (t *Table) encodeTraining(training *Training, sources []source) error {
	encoder, err := preprocess.NewRowEncoder(training.Spec)
	if err != nil {
		return err
	}
	if encoder.Width > tablegen.MaxColumns || encoder.Width*t.Len() > maxEncodedCells {
		return fmt.Errorf("the table encodes to %d rows of %d columns; the limits are %d columns and %d million cells",
			t.Len(), encoder.Width, tablegen.MaxColumns, maxEncodedCells/1_000_000)
	}
	encoded := &training.Encoded
	quantity := -1
	for _, column := range training.Spec.Columns {
		for i, input := range column.Inputs() {
			// A category's levels share a source; a date's parts are quantities of their own.
			if i == 0 || column.Type != preprocess.Category {
				quantity++
			}
			encoded.Names, encoded.Sources = append(encoded.Names, input), append(encoded.Sources, quantity)
		}
	}
	matched := &Matched{table: t, encoder: encoder, sources: sources, unrecognised: make([]tally, len(sources))}
	encoded.Columns = encoder.Width
	encoded.Cells, err = matched.Range(nil, 0, t.Len())
	return err
}
