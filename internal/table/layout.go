package table

import (
	"fmt"
	"slices"

	"github.com/moot/moot/internal/preprocess"
)

// sampleRows is how many rows are looked at to find the separator and the header.
const sampleRows = 100

// findBody leaves only data in t.rows, and names the columns.
func (t *Table) findBody(hasHeader *bool, expected nameSet) error {
	at, found, err := t.findHeader(hasHeader, expected)
	if err != nil {
		return err
	}
	var header record
	if t.Header = found; found {
		header = t.headerAt(at)
	}
	if at > 0 {
		t.note("skipped %s above the table, which starts at %s", count(at, "row"), t.place(t.rows[at]))
	}
	first := t.rows[at]
	if t.rows = t.rows[at:]; found {
		t.rows = t.rows[1:]
		t.dropUnits()
		t.dropRepeats(first)
	}
	t.dropFooter(max(first.extent(), header.extent()))

	width := header.extent()
	for _, r := range t.rows {
		width = max(width, r.extent())
	}
	t.name(header, width)
	if t.separator == 0 {
		return nil
	}
	for _, r := range t.rows {
		if r.extent() > len(first.cells) || len(r.cells) < first.extent() {
			return fmt.Errorf("%s has %s, but %s has %d; a cell that holds %q needs quotes, and an empty cell still needs its separator",
				t.place(r), count(len(r.cells), "cell"), t.place(first), len(first.cells), t.separator)
		}
	}
	return nil
}

// findHeader returns the index of the table's first row, and whether that is a header.
func (t *Table) findHeader(hasHeader *bool, expected nameSet) (int, bool, error) {
	top := t.rows[:min(len(t.rows), sampleRows)]
	widest := 0
	for _, r := range top {
		widest = max(widest, r.filled())
	}
	start := slices.IndexFunc(top, func(r record) bool { return isFull(r, widest) })
	if hasHeader == nil || *hasHeader {
		for i := start; i < len(top); i++ {
			if isFull(top[i], widest) && t.isNamed(i, expected) {
				return i, true, nil
			}
		}
		// Names may be sparse: a header with gaps, above rows that are full.
		if i := start - 1; i >= 0 && top[i].filled() > 1 && t.judge(start) != heading {
			if t.isNamed(i, expected) || top[i].filled()*2 > widest && t.judge(i) == heading {
				return i, true, nil
			}
		}
	}
	verdict := data
	if hasHeader == nil {
		verdict = t.judge(start)
	} else if *hasHeader {
		verdict = heading
	}
	switch verdict {
	case heading:
		return start, true, nil
	case unsure:
		return 0, false, fmt.Errorf("%s (%s) could be column names or data; say which with --header=true or --header=false",
			t.place(top[start]), list(top[start].cells))
	}
	// With no header, sparse rows at the top are data unless they read as a title.
	for start > 0 && !t.isTitle(top[start-1], len(top[start].cells)) {
		start--
	}
	return start, false, nil
}

// isFull tells a row of the table from a title above it. A data frame's header
// leaves the first cell, above its index, empty.
func isFull(r record, widest int) bool {
	return r.filled()*4 >= widest*3 || r.cell(0) == "" && r.filled() == widest-1 && widest > 2
}

func (t *Table) isTitle(r record, width int) bool {
	if t.separator != 0 && len(r.cells) < width {
		return r.filled() <= 2 && !isNumber(r.cells[0])
	}
	return r.filled() == 1 && !isNumber(r.cells[r.extent()-1])
}

// headerAt fills a header's gaps from the row above, where a name spans both.
func (t *Table) headerAt(at int) record {
	header := t.rows[at]
	above := t.rows[max(at-1, 0)]
	if above.line != header.line-1 || above.filled() < 2 || t.separator != 0 && len(above.cells) != len(header.cells) {
		return header
	}
	cells := make([]string, max(len(header.cells), len(above.cells)))
	for j := range cells {
		if cells[j] = header.cell(j); cells[j] == "" {
			cells[j] = above.cell(j)
		}
	}
	return record{line: header.line, cells: cells}
}

// dropUnits removes a row such as "cm, kg, -" below the header.
func (t *Table) dropUnits() {
	if len(t.rows) < 3 {
		return
	}
	first := t.rows[0]
	units := 0
	for j, cell := range first.cells {
		switch {
		case cell == "":
		case preprocess.IsMissing(cell), isQuantity(cell):
			return
		case isQuantity(t.rows[1].cell(j)) || isQuantity(t.rows[2].cell(j)):
			units++
		case cell != "-" && slices.ContainsFunc(t.rows[1:], func(r record) bool { return r.cell(j) == cell }):
			return
		}
	}
	if units > 1 {
		t.note("skipped %s, which holds units", t.place(first))
		t.rows = t.rows[1:]
	}
}

// dropRepeats removes the copies of the header that joining files leaves.
func (t *Table) dropRepeats(header record) {
	before := len(t.rows)
	if header.filled() > 1 && !isFrameHeader(header) {
		t.rows = slices.DeleteFunc(t.rows, func(r record) bool { return slices.Equal(r.cells, header.cells) })
	}
	if len(t.rows) < before {
		t.note("skipped %s of the header", count(before-len(t.rows), "repeat"))
	}
}

// A row that begins with a word for a sum is a summary. The words for a mean are
// also plausible values, so they count only in a row with gaps.
var (
	sumWords  = newNameSet([]string{"total", "totals", "total:", "grand total", "sum"})
	meanWords = newNameSet([]string{"average", "mean"})
)

// dropFooter removes totals and notes below the table.
func (t *Table) dropFooter(width int) {
	end := len(t.rows)
	for i := end - 1; i > 0 && i >= len(t.rows)-sampleRows; i-- {
		r := t.rows[i]
		j := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
		if j < 0 {
			break
		}
		unique := !slices.ContainsFunc(t.rows[:i], func(above record) bool { return above.cell(j) == r.cells[j] })
		word, gaps := fold(r.cells[j]), r.filled() < width
		total := unique && width > 1 && (sumWords[word] || meanWords[word] && gaps)
		remark := r.filled() == 1 && width > 1 && !isQuantity(r.cells[j])
		if !total && !remark {
			break
		}
		// A lone cell may be a row with the rest missing, unless it is set apart.
		if total || r.line > t.rows[i-1].line+1 || t.separator != 0 && len(r.cells) < width {
			end = i
		}
	}
	if end < len(t.rows) {
		t.note("skipped %s of totals or notes, from %s on", count(len(t.rows)-end, "row"), t.place(t.rows[end]))
		t.rows = t.rows[:end]
	}
}
