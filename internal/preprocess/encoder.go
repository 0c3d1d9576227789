package preprocess

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Largest is the largest magnitude that a number keeps. Anything beyond, such as
// infinity, counts as missing; the square of Largest still fits in a float32.
const Largest = 1e19

// ErrUnrecognised is returned for a cell that has been encoded all the same: a
// value that is none of a category's levels, or text in a lenient column.
var ErrUnrecognised = errors.New("unrecognised value")

// Notation is what is known of how a column's cells are written. Where it says
// nothing, a cell that could be read two ways is an error, except that a lone
// point is a decimal point.
type Notation struct {
	Decimal Decimal
	Order   DateOrder
}

// RowEncoder turns the cells of a table's row into a model's input. It is safe
// for concurrent use.
type RowEncoder struct {
	Columns []ColumnEncoder
	Width   int // of an encoded row
}

// ColumnEncoder writes one column's part of an encoded row.
type ColumnEncoder struct {
	Column
	start, end    int
	exact, folded map[string]int // indices into Levels
}

// NewRowEncoder prepares the encoding of a table's Spec.
func NewRowEncoder(spec Spec) (*RowEncoder, error) {
	if spec.Kind != Table || len(spec.Columns) == 0 {
		return nil, errors.New("the model was not fitted on a table")
	}
	if err := spec.Check(); err != nil {
		return nil, fmt.Errorf("the model's preprocessing is damaged: %w", err)
	}
	e := &RowEncoder{}
	for _, column := range spec.Columns {
		c := ColumnEncoder{Column: column, start: e.Width, end: e.Width + len(column.Inputs())}
		if column.Type == Category {
			c.indexLevels()
		}
		e.Columns, e.Width = append(e.Columns, c), c.end
	}
	return e, nil
}

func (c *ColumnEncoder) indexLevels() {
	c.exact, c.folded = map[string]int{}, map[string]int{}
	for i, level := range c.Levels {
		c.exact[level], c.exact[Plain(level)], c.folded[Fold(level)] = i, i, i
	}
	for _, alias := range slices.Sorted(maps.Keys(c.Aliases)) {
		if i, ok := c.exact[c.Aliases[alias]]; ok {
			c.exact[alias], c.folded[Fold(alias)] = i, i
		}
	}
}

// Text encodes a cell into its place in row.
func (c *ColumnEncoder) Text(row []float32, cell string, notation Notation) error {
	cell = Trim(cell)
	switch c.Type {
	case Category:
		return c.category(row, cell)
	case Date:
		return c.date(row, cell, notation.Order)
	case Number:
		return c.number(row, cell, notation.Decimal)
	}
	return c.boolean(row, cell)
}

// Value encodes a Go value: nil for a missing cell, a time, a number, a bool, a
// string, or a pointer to one of those.
func (c *ColumnEncoder) Value(row []float32, cell any) error {
	value := reflect.Indirect(reflect.ValueOf(cell))
	var text string
	switch {
	case !value.IsValid():
	case value.CanFloat() && c.Type == Number:
		c.Float(row, value.Float())
		return nil
	case value.CanFloat():
		text = strconv.FormatFloat(value.Float(), 'f', -1, value.Type().Bits())
	case value.CanInt():
		text = strconv.FormatInt(value.Int(), 10)
	case value.CanUint():
		text = strconv.FormatUint(value.Uint(), 10)
	case value.Kind() == reflect.Bool:
		text = strconv.FormatBool(value.Bool())
	case value.Kind() == reflect.String:
		text = value.String()
	case value.Type() == reflect.TypeFor[time.Time]():
		text = value.Interface().(time.Time).Format(time.RFC3339)
	default:
		return fmt.Errorf("a %T is not a string, number, bool or time", cell)
	}
	return c.Text(row, text, Notation{})
}

func (c *ColumnEncoder) fill(row []float32, value float64) {
	for i := c.start; i < c.end; i++ {
		row[i] = float32(value)
	}
}

// Float encodes a cell of a column of numbers.
func (c *ColumnEncoder) Float(row []float32, value float64) {
	if value -= c.Origin; !(math.Abs(value) <= Largest) {
		value = math.NaN()
	}
	row[c.start] = float32(value)
}

// unreadable encodes a cell that is not of its column's type.
func (c *ColumnEncoder) unreadable(row []float32, cell string) error {
	c.fill(row, math.NaN())
	switch {
	case IsPlaceholder(cell):
		return nil
	case c.Lenient || c.Type == Boolean:
		return ErrUnrecognised
	}
	return fmt.Errorf("%.60q is not a %s; correct it or leave the cell empty", cell, c.Type)
}

func (c *ColumnEncoder) number(row []float32, cell string, mark Decimal) error {
	value, ok := ParseNumber(cell, mark)
	if mark == "" && strings.Contains(cell, ",") {
		other, otherOK := ParseNumber(cell, Comma)
		if ok && otherOK && value != other {
			return fmt.Errorf("%q could be %v or %v; write it with a decimal point and no thousands separator", cell, value, other)
		}
		if otherOK {
			value, ok = other, true
		}
	}
	if !ok {
		return c.boolean(row, cell)
	}
	c.Float(row, value)
	return nil
}

// boolean also serves lenient columns of numbers, as one export's 1 is another's TRUE.
func (c *ColumnEncoder) boolean(row []float32, cell string) error {
	truth, ok := ParseBoolean(cell)
	ok = ok && (c.Type == Boolean || c.Lenient)
	switch number := Plain(cell); {
	case ok && truth, number == "1":
		c.Float(row, 1)
	case ok, number == "0":
		c.Float(row, 0)
	default:
		return c.unreadable(row, cell)
	}
	return nil
}

func (c *ColumnEncoder) date(row []float32, cell string, order DateOrder) error {
	if order == "" {
		order = c.Order
	}
	date, ok := ParseDate(cell, order)
	if order == "" {
		other, otherOK := ParseDate(cell, MonthFirst)
		if ok && otherOK && !date.Equal(other) {
			return fmt.Errorf("%q could be day first or month first; write it as year-month-day", cell)
		}
		if otherOK {
			date, ok = other, true
		}
	}
	if !ok {
		return c.unreadable(row, cell)
	}
	for i, part := range c.Parts {
		value := part.Of(date)
		if part == Days {
			value -= c.Origin
		}
		row[c.start+i] = float32(value)
	}
	return nil
}

func (c *ColumnEncoder) category(row []float32, cell string) error {
	level, known := c.exact[cell]
	if !known {
		level, known = c.exact[Plain(cell)]
	}
	if !known {
		level, known = c.folded[Fold(cell)]
	}
	switch {
	case known:
		c.fill(row, 0)
		if at := c.end - len(c.Levels) + level; at >= c.start {
			row[at] = 1
		}
		return nil
	case IsMissing(cell):
		c.fill(row, math.NaN())
		return nil
	case c.Pooled:
		c.fill(row, 0)
	default:
		c.fill(row, math.NaN())
	}
	return ErrUnrecognised
}
