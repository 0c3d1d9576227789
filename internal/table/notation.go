package table

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/moot/moot/internal/preprocess"
)

func parseAnyNumber(cell string) (float64, bool) {
	if value, ok := preprocess.ParseNumber(cell, preprocess.Point); ok {
		return value, true
	}
	return preprocess.ParseNumber(cell, preprocess.Comma)
}

func isNumber(cell string) bool {
	_, ok := parseAnyNumber(cell)
	return ok
}

func isDate(cell string) bool {
	_, ok := preprocess.ParseDate(cell, preprocess.DayFirst)
	if !ok {
		_, ok = preprocess.ParseDate(cell, preprocess.MonthFirst)
	}
	return ok
}

func isQuantity(cell string) bool { return isNumber(cell) || isDate(cell) }

// clues holds, for two ways to read cells, a cell that allows only the first, one
// that allows only the second, and one that they read differently. Each is a
// description for a message, or empty.
type clues struct{ first, second, open string }

func (c *clues) add(t *Table, row int, cell string, first, second, differ bool) {
	var clue *string
	switch {
	case first && !second:
		clue = &c.first
	case second && !first:
		clue = &c.second
	case first && differ:
		clue = &c.open
	}
	if clue != nil && *clue == "" {
		*clue = fmt.Sprintf("%q (%s)", cell, t.place(t.rows[row]))
	}
}

func (t *Table) decimalClues(cells []string, c *clues) {
	for i, cell := range cells {
		if !strings.Contains(cell, ",") && (c.first != "" || !strings.Contains(cell, ".")) {
			continue
		}
		point, pointOK := preprocess.ParseNumber(cell, preprocess.Point)
		comma, commaOK := preprocess.ParseNumber(cell, preprocess.Comma)
		c.add(t, i, cell, pointOK, commaOK, point != comma)
	}
}

// decimalMark decides how a column's numbers are written: by its own cells, then
// by the other columns', then by the kind of file.
func (t *Table) decimalMark(column int, cells []string) (preprocess.Decimal, error) {
	var own clues
	t.decimalClues(cells, &own)
	switch {
	case own.first != "" && own.second != "":
		return "", fmt.Errorf("column %q has both a decimal point, in %s, and a decimal comma, in %s; use one throughout",
			t.Names[column], own.first, own.second)
	case own.second != "":
		return preprocess.Comma, nil
	case own.first != "" || own.open == "":
		return preprocess.Point, nil
	case t.notation.Decimal != "":
		return t.notation.Decimal, nil
	}
	lonePoint := !strings.Contains(own.open, ",")
	if lonePoint && t.separator == 0 {
		return preprocess.Point, nil // a sheet's or a program's own number
	}
	if t.decimals == nil {
		t.decimals = &clues{}
		for j := range t.Names {
			t.decimalClues(t.column(j), t.decimals)
		}
	}
	switch points, commas := t.decimals.first != "", t.decimals.second != ""; {
	case commas && !points && (!lonePoint || t.separator != ','):
		return preprocess.Comma, nil
	case points && !commas, lonePoint && (t.separator == ',' || t.separator != ';' && !commas):
		return preprocess.Point, nil
	}
	return "", fmt.Errorf("in column %q, %s could have a decimal mark or a thousands separator; say which with --decimal=point or --decimal=comma",
		t.Names[column], own.open)
}

func (t *Table) orderClues(cells []string, c *clues) {
	for i, cell := range cells {
		if len(cell) < 3 || !strings.ContainsAny(cell[:3], "/-") {
			continue
		}
		day, dayOK := preprocess.ParseDate(cell, preprocess.DayFirst)
		month, monthOK := preprocess.ParseDate(cell, preprocess.MonthFirst)
		c.add(t, i, cell, dayOK, monthOK, !day.Equal(month))
	}
}

// dateOrder decides how a column's dates are written: by its own cells, then by
// the option, then by the other columns, then as in the table that was fitted.
// It is empty if the order does not matter.
func (t *Table) dateOrder(column int, cells []string, fitted preprocess.DateOrder) (preprocess.DateOrder, error) {
	var own clues
	t.orderClues(cells, &own)
	if own.first != "" && own.second != "" {
		return "", fmt.Errorf("column %q has dates both day first, as %s, and month first, as %s; use one order throughout",
			t.Names[column], own.first, own.second)
	}
	order := cmp.Or(own.order(), t.notation.Order)
	if order != "" || own.open == "" {
		return order, nil
	}
	if t.orders == nil {
		t.orders = &clues{}
		for j := range t.Names {
			t.orderClues(t.column(j), t.orders)
		}
	}
	if order = cmp.Or(t.orders.order(), fitted); order != "" {
		return order, nil
	}
	return "", fmt.Errorf("in column %q, %s could be day first or month first; say which with --dates=day-first or --dates=month-first",
		t.Names[column], own.open)
}

func (c *clues) order() preprocess.DateOrder {
	switch {
	case c.first != "" && c.second == "":
		return preprocess.DayFirst
	case c.second != "" && c.first == "":
		return preprocess.MonthFirst
	}
	return ""
}
