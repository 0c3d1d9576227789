package preprocess

import (
	"errors"
	"fmt"
	"slices"
)

// ColumnType is how a column's cells become numbers. A missing cell is NaN in
// each of its column's inputs.
type ColumnType string

// The column types.
const (
	Number   ColumnType = "number"   // one input: the value less Origin
	Date     ColumnType = "date"     // one input for each of Parts
	Boolean  ColumnType = "boolean"  // one input: 1 or 0
	Category ColumnType = "category" // one 0-or-1 input for each level; see Column.Levels
)

// Column is the encoding of one column of a table.
type Column struct {
	Name     string     `json:"name"`
	Position int        `json:"position"` // in the table that was fitted, from 1
	Type     ColumnType `json:"type"`

	// Origin is subtracted from a number, or from a date's days, where float32
	// could not otherwise tell the column's values apart.
	Origin float64 `json:"origin,omitempty"`
	// Lenient makes text among numbers or dates a missing cell instead of an error.
	Lenient bool `json:"lenient,omitempty"`

	Parts []DatePart `json:"parts,omitempty"`
	// Order is how the fitted table wrote its dates, if that mattered.
	Order DateOrder `json:"order,omitempty"`

	// Levels are the values of a category. If Pooled, rarer values were left out,
	// and any other value is 0 in every input. If not, any other value is missing,
	// and two levels need just one input, which is 1 for the second.
	Levels []string `json:"levels,omitempty"`
	Pooled bool     `json:"pooled,omitempty"`
	// Aliases maps other spellings, such as with accents decomposed, to levels.
	Aliases map[string]string `json:"aliases,omitempty"`
}

// encodedLevels returns the levels that have an input.
func (c *Column) encodedLevels() []string {
	if len(c.Levels) == 2 && !c.Pooled {
		return c.Levels[1:]
	}
	return c.Levels
}

// Inputs names the model inputs that the column fills.
func (c *Column) Inputs() []string {
	var names []string
	switch c.Type {
	case Category:
		for _, level := range c.encodedLevels() {
			names = append(names, c.Name+" = "+level)
		}
	case Date:
		for _, part := range c.Parts {
			names = append(names, c.Name+": "+string(part))
		}
	default:
		names = []string{c.Name}
	}
	if c.Origin != 0 {
		names[0] += fmt.Sprintf(" %+.17g", -c.Origin)
	}
	return names
}

func (c *Column) check() error {
	unknownPart := func(p DatePart) bool { return p != Days && p != Month && p != Weekday && p != Hour }
	switch {
	case !slices.Contains([]ColumnType{Number, Date, Boolean, Category}, c.Type):
		return fmt.Errorf("unknown type %q", c.Type)
	case c.Type == Category && len(c.Levels) == 0:
		return errors.New("a category without levels")
	case c.Type == Date && (len(c.Parts) == 0 || slices.ContainsFunc(c.Parts, unknownPart)):
		return fmt.Errorf("a date with the parts %q", c.Parts)
	}
	return nil
}
