// Package table reads CSV, TSV and xlsx files as people save them, works out what
// each column holds, and encodes tables for fitting and prediction.
//
//	Read:  bytes ─▶ records ─▶ Table       separator or sheet; title, header, footer
//	Learn: Table ─▶ Training               column types, classes, encoded cells
//	Match: Table ─▶ Matched                a fitted model's columns, encoded
//
// Where a file can be read two ways, the error names the line and the option that
// settles it. docs/tables.md states the rules.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/moot/moot/internal/preprocess"
)

// The largest table that is read.
const (
	maxBytes   = 1 << 30
	maxColumns = 16_384
	maxCells   = 50_000_000
)

var errTooLarge = fmt.Errorf("the table is over the limit of %d GiB, %d columns or %d million cells",
	maxBytes>>30, maxColumns, maxCells/1_000_000)

// Format settles what a file leaves open. The zero Format works everything out.
type Format struct {
	// Header says whether the table begins with column names.
	Header *bool
	// Sheet names the sheet of a workbook.
	Sheet string
	preprocess.Notation
}

// Check reports a notation that does not exist.
func (f Format) Check() error {
	if f.Decimal != "" && f.Decimal != preprocess.Point && f.Decimal != preprocess.Comma {
		return fmt.Errorf("the decimal mark is %s or %s, not %q", preprocess.Point, preprocess.Comma, f.Decimal)
	}
	if f.Order != "" && f.Order != preprocess.DayFirst && f.Order != preprocess.MonthFirst {
		return fmt.Errorf("the order of dates is %s or %s, not %q", preprocess.DayFirst, preprocess.MonthFirst, f.Order)
	}
	return nil
}

// Table is the body of a table, as trimmed text.
type Table struct {
	// Names holds a distinct name for each column: "column 3" where the file gives none.
	Names  []string
	Header bool
	// Notes says which lines were left out, and why.
	Notes []string

	rows      []record
	separator rune // 0 unless the table came from a text file
	notation  preprocess.Notation
	// The clues of the whole table, gathered once a column needs them.
	decimals, orders *clues
}

// Read reads the table in a file. Names that the header is expected to have, if
// it has one, help to find it, and to choose among a workbook's sheets.
func Read(path string, format Format, names ...string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	t, err := Parse(content, format, names...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Parse is Read for the content of a file.
func Parse(content []byte, format Format, names ...string) (*Table, error) {
	t := &Table{notation: format.Notation}
	expected := newNameSet(names)
	var err error
	switch {
	case len(content) > maxBytes:
		err = errTooLarge
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		t.rows, err = readWorkbook(content, format.Sheet, expected)
	case bytes.HasPrefix(content, []byte("\xd0\xcf\x11\xe0")):
		err = errors.New("this is an old .xls workbook, or one with a password; save it as plain .xlsx or CSV")
	case format.Sheet != "":
		err = errors.New("--sheet was given, but this is not an xlsx workbook")
	default:
		t.rows, t.separator, err = readText(content)
	}
	if err == nil && len(t.rows) == 0 {
		err = errors.New("the file is empty")
	}
	if err == nil {
		err = t.findBody(format.Header, expected)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// New makes a table of rows that are all data. It does not change or keep the
// slices. The header may be nil.
func New(header []string, rows [][]string, notation preprocess.Notation) (*Table, error) {
	if len(rows) == 0 {
		return nil, errNoRows
	}
	width := len(header)
	if header == nil {
		width = len(rows[0])
	}
	if width > maxColumns || width*len(rows) > maxCells {
		return nil, errTooLarge
	}
	t := &Table{Header: header != nil, notation: notation, rows: make([]record, len(rows))}
	cells := make([]string, 0, width*len(rows))
	for i, row := range rows {
		if len(row) != width {
			return nil, fmt.Errorf("row %d has %d cells, but the table has %d columns", i+1, len(row), width)
		}
		for _, cell := range row {
			cells = append(cells, preprocess.Trim(cell))
		}
		t.rows[i] = record{line: i + 1, cells: cells[i*width:][:width]}
	}
	t.name(record{cells: header}, width)
	return t, nil
}

// NewNumbers makes a table of numbers, with NaN for a missing cell, and a last
// column of labels. The header, which may be nil, includes the label's name.
func NewNumbers(header []string, rows [][]float64, labels []string) (*Table, error) {
	if len(rows) != len(labels) {
		return nil, fmt.Errorf("there are %s but %s", count(len(rows), "row"), count(len(labels), "label"))
	}
	if len(rows) == 0 {
		return nil, errNoRows
	}
	width := len(header) - 1
	if header == nil {
		width = len(rows[0])
	}
	t := &Table{Header: header != nil, rows: make([]record, len(rows))}
	labels = slices.Clone(labels)
	for i, row := range rows {
		if len(row) != width {
			return nil, fmt.Errorf("row %d has %s, but the table has %s", i+1, count(len(row), "number"), count(width, "column"))
		}
		labels[i] = preprocess.Trim(labels[i])
		t.rows[i] = record{line: i + 1, cells: labels[i : i+1], numbers: row}
	}
	t.name(record{cells: header}, width+1)
	return t, nil
}

var errNoRows = errors.New("the table has no rows of data")

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.rows) }

func (t *Table) column(j int) []string {
	cells := make([]string, len(t.rows))
	for i, row := range t.rows {
		cells[i] = row.cell(j)
	}
	return cells
}

// place names a row as its user would look for it.
func (t *Table) place(r record) string {
	if t.separator == 0 {
		return "row " + strconv.Itoa(r.line)
	}
	return "line " + strconv.Itoa(r.line)
}

func (t *Table) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// list quotes the first few texts, for a message.
func list(texts []string) string {
	const most = 20
	var quoted []string
	for _, text := range texts[:min(len(texts), most)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", text))
	}
	if len(texts) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(quoted, ", ")
}

// count writes "1 row" or "2 rows".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
