package table

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moot/moot/internal/preprocess"
)

// Matched is a table whose columns have been found for a model.
type Matched struct {
	table        *Table
	encoder      *preprocess.RowEncoder
	layout       preprocess.Layout
	byPosition   bool
	sources      []source // for each of the model's columns
	unrecognised []tally
}

// source is where a table has one of a model's columns, and how it writes it.
type source struct {
	at       int
	notation preprocess.Notation
	numbers  []float64 // by row, if every cell has been parsed already
}

// ReadFor reads a table and finds a model's columns in it: by name, or by position
// if the model was fitted without a header or the format says that there is none.
func ReadFor(spec preprocess.Spec, path string, format Format) (*Matched, error) {
	encoder, err := preprocess.NewRowEncoder(spec)
	if err != nil {
		return nil, err
	}
	if spec.Layout == nil {
		return nil, errors.New("the model's preprocessing is damaged: it has no layout")
	}
	m := &Matched{encoder: encoder, layout: *spec.Layout, unrecognised: make([]tally, len(spec.Columns))}
	m.byPosition = !m.layout.Header || format.Header != nil && !*format.Header
	undecided := format.Header == nil
	if undecided {
		format.Header = &m.layout.Header
	}
	var names []string
	for _, column := range spec.Columns {
		names = append(names, column.Name)
	}
	if m.table, err = Read(path, format, names...); err != nil {
		return nil, err
	}
	if m.byPosition {
		err = m.matchPositions(undecided)
	} else {
		err = m.matchNames()
	}
	if err == nil {
		err = m.findNotations()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func (m *Matched) matchNames() error {
	find := m.table.finder()
	var absent []string
	for _, c := range m.encoder.Columns {
		j, ok := find(c.Name)
		if !ok {
			absent = append(absent, c.Name)
		}
		m.sources = append(m.sources, source{at: j})
	}
	if len(absent) == 0 {
		return nil
	}
	advice := ""
	if len(absent) == len(m.sources) {
		advice = "; if it has no header, --header=false matches columns by position"
	}
	return fmt.Errorf("the model needs %s that the table lacks: %s; the table has %s%s",
		count(len(absent), "column"), list(absent), list(m.table.Names), advice)
}

// matchPositions takes the columns of the fitted table, with or without its label.
func (m *Matched) matchPositions(mayHaveHeader bool) error {
	t, full := m.table, m.layout.Width
	width, written := len(t.Names), len(t.Names) // written counts empty columns at the end
	if t.Len() > 0 {
		written = max(width, len(t.rows[0].cells))
	}
	labelLast := m.layout.LabelPosition == full
	switch {
	case width == full-1 && written >= full && !labelLast:
		return errors.New("the table either lacks the label or has an empty last column; remove the separators that end its lines, or add the label column")
	case width != full && width != full-1 && (written == full || written == full-1):
		width = written
	case width != full && width != full-1:
		return fmt.Errorf("the table has %s; matching by position needs the %d that the model was fitted on, or %d without the label",
			count(width, "column"), full, full-1)
	}
	t.name(record{cells: t.Names}, width)
	for _, c := range m.encoder.Columns {
		j := c.Position - 1
		if width < full && c.Position > m.layout.LabelPosition {
			j--
		}
		if j < 0 || j >= width {
			return fmt.Errorf("the model's preprocessing is damaged: column %q is at position %d of %d", c.Name, c.Position, full)
		}
		m.sources = append(m.sources, source{at: j})
	}
	if mayHaveHeader && t.Len() > 1 && m.isHeader(t.rows[0]) && !m.isHeader(t.rows[1]) {
		t.note("skipped %s, a header: the model was fitted without one, so columns are matched by position", t.place(t.rows[0]))
		t.rows = t.rows[1:]
	}
	return nil
}

// isHeader reports a row in which the model can read none of its cells.
func (m *Matched) isHeader(r record) bool {
	scratch := make([]float32, m.encoder.Width)
	for k, s := range m.sources {
		if cell := r.cell(s.at); isQuantity(cell) || m.encoder.Columns[k].Text(scratch, cell, s.notation) == nil {
			return isFrameHeader(r)
		}
	}
	return true
}

func (m *Matched) findNotations() (err error) {
	for k, c := range m.encoder.Columns {
		s := &m.sources[k]
		switch c.Type {
		case preprocess.Number:
			s.notation.Decimal, err = m.table.decimalMark(s.at, m.table.column(s.at))
		case preprocess.Date:
			s.notation.Order, err = m.table.dateOrder(s.at, m.table.column(s.at), c.Order)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Len returns the number of rows.
func (m *Matched) Len() int { return m.table.Len() }

// Width returns the length of an encoded row.
func (m *Matched) Width() int { return m.encoder.Width }

// Range returns the rows from, ..., to-1, encoded. It overwrites dst if that has the capacity.
func (m *Matched) Range(dst []float32, from, to int) ([]float32, error) {
	width := m.Width()
	dst = slices.Grow(dst[:0], (to-from)*width)[:(to-from)*width]
	for i := from; i < to; i++ {
		r, row := m.table.rows[i], dst[(i-from)*width:][:width]
		for k := range m.sources {
			var err error
			s, column := &m.sources[k], &m.encoder.Columns[k]
			switch {
			case s.numbers != nil:
				column.Float(row, s.numbers[i])
			case s.at < len(r.numbers) && column.Type == preprocess.Number:
				column.Float(row, r.numbers[s.at])
			default:
				err = column.Text(row, r.cell(s.at), s.notation)
			}
			if errors.Is(err, preprocess.ErrUnrecognised) {
				m.unrecognised[k].add(m.table, i, r.cell(s.at))
			} else if err != nil {
				return nil, fmt.Errorf("%s, column %q: %w", m.table.place(r), m.table.Names[s.at], err)
			}
		}
	}
	return dst, nil
}

// Labels returns each row's class, having dropped the rows without one.
func (m *Matched) Labels(classes []string) ([]int, error) {
	t := m.table
	column, found := t.finder()(m.layout.Label)
	if m.byPosition {
		column, found = m.layout.LabelPosition-1, len(t.Names) == m.layout.Width && m.layout.LabelPosition > 0
	}
	if !found {
		return nil, fmt.Errorf("the table lacks the label column, %q", m.layout.Label)
	}
	byKey, bySpelling := map[string]int{}, map[string]int{}
	for class, name := range classes {
		byKey[levelKey(name)] = class
	}
	for _, r := range t.rows {
		cell := r.cell(column)
		if class, known := byKey[levelKey(cell)]; known {
			bySpelling[cell] = class
		} else if !preprocess.IsMissing(cell) {
			return nil, fmt.Errorf("%s has the class %.60q, which is not among the model's: %s", t.place(r), cell, list(classes))
		}
	}
	return t.keepLabelled(column, bySpelling), nil
}

// Notes says which lines were left out, and which of the cells encoded so far
// were new to the model.
func (m *Matched) Notes() []string {
	notes := slices.Clone(m.table.Notes)
	if at := slices.IndexFunc(m.table.rows, func(r record) bool { return r.afterEmpty }); at >= 0 {
		notes = append(notes, "skipped empty rows, the first just above "+m.table.place(m.table.rows[at])+"; they get no row number")
	}
	for k, cells := range m.unrecognised {
		c := m.encoder.Columns[k]
		treatment := "missing"
		if c.Pooled {
			treatment = "a rare value"
		}
		if cells.count > 0 {
			notes = append(notes, fmt.Sprintf("column %q: %s that the model does not know, taken as %s, such as %s",
				c.Name, count(cells.count, "cell"), treatment, cells.first))
		}
	}
	return notes
}
