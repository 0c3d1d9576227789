// Package tablegen is the generator for tables: a network that reads a labelled table of any size
// and emits the weights of a classifier for it, in one forward pass.
//
// Prepare turns a Table into what the network reads, and Generator is the network. Everything here
// is indifferent to the order of the rows, columns and classes. Products that feed a sum are
// rounded by a conversion, which forbids fused multiply-adds and so keeps the bits the same on
// every machine. See docs/table-generator.md for the method.
package tablegen

import (
	"errors"
	"fmt"
)

// The largest table that Prepare accepts. The number of rows is free.
const (
	MaxColumns = 2000
	MaxClasses = 100
)

// MaxCell is the greatest magnitude of a cell; any beyond it counts as missing. The distances between
// cells then stay finite, and float32's own limit, a common mark for "no data", is read as one.
const MaxCell = 1e36

func isMissing(cell float32) bool { return !(cell >= -MaxCell && cell <= MaxCell) }

// Table is a labelled table, encoded as numbers.
type Table struct {
	// Cells is [rows, Columns]. Numbers are in their own units, a category has one 0/1 column per
	// level, and a missing cell is NaN.
	Cells   []float32
	Columns int
	// Sources names, for each column, the user's column that it encodes. The levels of one category
	// share a source.
	Sources []int
	// Names may name the columns. They only order those that their cells cannot tell apart.
	Names []string
	// Labels holds each row's class, from 0 to Classes-1. A class may have no rows.
	Labels  []int
	Classes int
}

// Row returns the cells of row i.
func (t Table) Row(i int) []float32 {
	return t.Cells[i*t.Columns : (i+1)*t.Columns]
}

func (t Table) classCounts() []int {
	counts := make([]int, t.Classes)
	for _, label := range t.Labels {
		counts[label]++
	}
	return counts
}

func (t Table) check() error {
	switch {
	case len(t.Labels) == 0:
		return errors.New("the table has no rows")
	case t.Columns < 1:
		return errors.New("the table has no columns to learn from")
	case t.Columns > MaxColumns:
		return fmt.Errorf("the table has %d columns once its categories are encoded; the limit is %d", t.Columns, MaxColumns)
	case t.Classes < 2:
		return errors.New("a classifier needs at least two classes")
	case t.Classes > MaxClasses:
		return fmt.Errorf("the table has %d classes; the limit is %d", t.Classes, MaxClasses)
	case len(t.Cells) != len(t.Labels)*t.Columns || len(t.Sources) != t.Columns:
		return fmt.Errorf("%d cells and %d sources do not make %d rows of %d columns",
			len(t.Cells), len(t.Sources), len(t.Labels), t.Columns)
	case t.Names != nil && len(t.Names) != t.Columns:
		return fmt.Errorf("there are %d names for %d columns", len(t.Names), t.Columns)
	}
	for row, label := range t.Labels {
		if label < 0 || label >= t.Classes {
			return fmt.Errorf("row %d has class %d, but there are %d classes", row+1, label, t.Classes)
		}
	}
	return nil
}
