package table

import (
	"slices"
	"strconv"

	"github.com/moot/moot/internal/preprocess"
)

type verdict int

const (
	unsure verdict = iota
	heading
	data
)

// votes is how a row's cells compare with the columns below them.
type votes struct {
	words    int // text above numbers or dates
	strange  int // text that never recurs, above text that does
	numbers  int // a number or date above others
	familiar int // text that recurs
}

func (t *Table) vote(at int) votes {
	// A copy of the row, as joined files have of their header, is no evidence.
	below := slices.DeleteFunc(slices.Clone(t.below(at)), func(r record) bool { return slices.Equal(r.cells, t.rows[at].cells) })
	var v votes
	for j, cell := range t.rows[at].cells {
		if preprocess.IsMissing(cell) {
			continue
		}
		present, quantities, seen := 0, 0, map[string]bool{}
		for _, r := range below {
			if other := r.cell(j); !preprocess.IsMissing(other) {
				present++
				seen[other] = true
				if isQuantity(other) {
					quantities++
				}
			}
		}
		switch numeric := quantities*2 > present; {
		case (numeric || present == 0) && isQuantity(cell):
			v.numbers++
		case seen[cell] || numeric && preprocess.IsPlaceholder(cell):
			v.familiar++
		case numeric:
			v.words++
		case len(seen)*2 <= present && present > 0:
			v.strange++
		}
	}
	return v
}

// judge says whether a row reads as column names or as data.
func (t *Table) judge(at int) verdict {
	v := t.vote(at)
	like, unlike := v.numbers+v.familiar, v.words+v.strange
	switch {
	case isFrameHeader(t.rows[at]), t.isShortFrameHeader(at):
		return heading
	case unlike > 0 && like == 0, v.words > like:
		return heading
	case like > 0 && unlike == 0:
		return data
	case like > unlike && !numbersRise(t.rows[at]):
		return data // with a rare value or a slip in it
	}
	return unsure
}

// isNamed reports whether a row has an expected name, and not merely a cell of
// data with the same text.
func (t *Table) isNamed(at int, expected nameSet) bool {
	row := t.rows[at]
	j := expected.in(row)
	if j < 0 {
		return false
	}
	if repeated := slices.ContainsFunc(t.below(at), func(r record) bool { return r.cell(j) == row.cells[j] }); !repeated {
		return at == 0 || t.judge(at) != data || t.judge(at-1) != data
	}
	return t.judge(at) != data
}

func (t *Table) below(at int) []record { return t.rows[at+1 : min(len(t.rows), at+1+sampleRows)] }

// isFrameHeader recognises 0, 1, 2, 3…, which a data frame writes for unnamed columns.
func isFrameHeader(r record) bool { return countsColumns(r) >= 5 }

// isShortFrameHeader reports 0, 1, 2, which could be data, but for a value that
// its column never has again. The first column may be an index, and tells nothing.
func (t *Table) isShortFrameHeader(at int) bool {
	row, below := t.rows[at], t.below(at)
	if countsColumns(row) < 3 || len(below) < 10 {
		return false
	}
	for j := 1; j < len(row.cells); j++ {
		if !slices.ContainsFunc(below, func(r record) bool { return r.cell(j) == row.cells[j] }) {
			return true
		}
	}
	return false
}

// countsColumns returns n for a row of 0, 1, … n-1, and otherwise 0.
func countsColumns(r record) int {
	cells := r.cells
	if r.cell(0) == "" {
		cells = cells[1:]
	}
	for j, cell := range cells {
		if cell != strconv.Itoa(j) {
			return 0
		}
	}
	return len(cells)
}

// numbersRise reports whole numbers that rise along the row, as years or
// wavelengths do in a header.
func numbersRise(r record) bool {
	var numbers []int
	for _, cell := range r.cells {
		if number, err := strconv.Atoi(cell); err == nil {
			numbers = append(numbers, number)
		} else if isNumber(cell) {
			return false
		}
	}
	return len(numbers) > 1 && slices.IsSorted(numbers) && len(slices.Compact(numbers)) == len(numbers)
}
