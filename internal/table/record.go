package table

import (
	"strconv"

	"github.com/moot/moot/internal/preprocess"
)

// record is one line of a file, or one row of a sheet.
type record struct {
	line  int
	cells []string
	// numbers, in a table from NewNumbers, are the columns before the cells.
	numbers []float64
	// afterEmpty marks a record that follows a row of empty cells.
	afterEmpty bool
}

func (r record) cell(column int) string {
	if column < len(r.numbers) {
		return strconv.FormatFloat(r.numbers[column], 'f', -1, 64)
	}
	if column -= len(r.numbers); column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

// filled counts the cells that are not empty.
func (r record) filled() int {
	count := 0
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// extent is the number of cells up to the last that is not empty.
func (r record) extent() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// collector gathers records, within the limits.
type collector struct {
	records []record
	width   int
	empty   bool // the last row had no text
}

// add trims the cells in place, and keeps them unless they are all empty.
func (c *collector) add(line int, cells []string) error {
	for i, cell := range cells {
		cells[i] = preprocess.Trim(cell)
	}
	r := record{line: line, cells: cells, afterEmpty: c.empty}
	if c.empty = r.extent() == 0; c.empty {
		return nil
	}
	return c.keep(r)
}

func (c *collector) keep(r record) error {
	c.records, c.width = append(c.records, r), max(c.width, len(r.cells))
	if c.width > maxColumns || c.width*len(c.records) > maxCells {
		return errTooLarge
	}
	return nil
}
