package tablegen

import "slices"

const (
	// A table is dealt into parts of about partRows rows and partValues features in all. The
	// generator reads one part at a time, which bounds its memory, and the classifiers are averaged.
	partRows   = 1 << 13
	partValues = 1 << 22
	// maxParts bounds the size of the classifier. A larger table is sampled evenly within each class.
	maxParts = 32
	// featureBudget is the number of features above which columns get fewer curves each.
	featureBudget = 1024
	maxBends      = 3
)

// Traits is the number of facts that the generator is told about each feature.
const Traits = int(shapes) + 3

// Matrix is a row-major array of numbers.
type Matrix struct {
	Rows, Columns int
	Values        []float32
}

func newMatrix(rows, columns int) Matrix {
	return Matrix{Rows: rows, Columns: columns, Values: make([]float32, rows*columns)}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Values[i*m.Columns : (i+1)*m.Columns] }

// Input is what the generator reads, as matrices of type M.
type Input[M any] struct {
	Features M // [rows, features]
	Labels   M // [rows, classes], one-hot
	Centres  M // [centres, features]
	Traits   M // [features, Traits]
	Sources  M // [features, sources], one-hot
}

// Prepared is a table whose features have been chosen.
type Prepared struct {
	// Curves defines the features. There is at least one.
	Curves []Curve
	// Classes holds the table's class for each of the generator's.
	Classes []int

	table  Table
	order  order
	parts  [][]int
	linear bool
}

// Prepare chooses a table's features. If linear is set there is one straight feature per column
// that varies, and no centres but the mean.
func Prepare(t Table, linear bool) (*Prepared, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	o := newOrder(t)
	bends := min(max(featureBudget/t.Columns-1, 0), maxBends)
	p := &Prepared{Classes: o.classes, table: t, order: o, linear: linear}
	p.parts = deal(t, o, min(partRows, partValues/(t.Columns*(bends+1))))
	p.chooseCurves(bends)
	return p, nil
}

// deal shares the rows among parts of about size rows, keeping o's order. Every part gets as many
// rows of each class as the others, so a class that does not divide evenly lends some rows twice.
// Equal parts also share one plan, and one arena, in the engine.
func deal(t Table, o order, size int) [][]int {
	byClass := make([][]int, t.Classes) // positions in o.rows
	for position, row := range o.rows {
		byClass[t.Labels[row]] = append(byClass[t.Labels[row]], position)
	}
	hands := (len(o.rows) + size - 1) / size
	parts := make([][]int, min(hands, maxParts))
	for hand := range parts {
		var part []int
		for _, positions := range byClass {
			for round := 0; round < len(positions); round += hands {
				part = append(part, positions[(round+hand)%len(positions)])
			}
		}
		slices.Sort(part)
		for i, position := range part {
			part[i] = o.rows[position]
		}
		parts[hand] = part
	}
	return parts
}

func (p *Prepared) chooseCurves(bends int) {
	rows := slices.Concat(p.parts...)
	slices.Sort(rows)
	rows = slices.Compact(rows)
	buffer := make([]float32, 2*len(rows))
	hasAbsence := map[int]bool{} // The levels of a category are missing together.
	for _, j := range p.order.columns {
		c := readColumn(p.table, j, rows, buffer)
		p.Curves = append(p.Curves, c.line(p.linear)...)
		if p.linear {
			continue
		}
		p.Curves = append(p.Curves, c.bends(bends)...)
		if source := p.table.Sources[j]; c.missing > 0 && bends > 0 && !hasAbsence[source] {
			hasAbsence[source] = true
			p.Curves = append(p.Curves, c.absence()...)
		}
	}
	if len(p.Curves) == 0 { // Nothing varies; the classifier will give the shares of the classes.
		p.Curves = []Curve{{Knots: []float32{0, 1}, Heights: []float32{0, 0}, distinct: 1, kurtosis: 1}}
	}
}

// Parts returns the number of parts that the table is read in.
func (p *Prepared) Parts() int { return len(p.parts) }

// Input returns the generator's input for one part.
func (p *Prepared) Input(part int) Input[Matrix] {
	rows := p.parts[part]
	var in Input[Matrix]
	in.Features, in.Labels = p.encode(p.table, rows)
	in.Traits, in.Sources = p.describe()
	in.Centres = newMatrix(1, len(p.Curves))
	if !p.linear {
		in.Centres = centres(p.table, p.order, rows, p.Curves, in.Features, centreCount(len(rows), len(p.parts)))
	}
	return in
}

// Encode returns the features and one-hot labels of other rows with the same columns and classes.
func (p *Prepared) Encode(t Table) (features, labels Matrix) {
	return p.encode(t, indices(len(t.Labels)))
}

func (p *Prepared) encode(t Table, rows []int) (features, labels Matrix) {
	features, labels = newMatrix(len(rows), len(p.Curves)), newMatrix(len(rows), t.Classes)
	for i, row := range rows {
		cells, values := t.Row(row), features.Row(i)
		for f := range p.Curves {
			curve := &p.Curves[f]
			values[f] = curve.At(cells[curve.Column])
		}
		labels.Row(i)[slices.Index(p.Classes, t.Labels[row])] = 1
	}
	return features, labels
}

func (p *Prepared) describe() (traits, sources Matrix) {
	position, siblings := map[int]int{}, map[int]int{}
	for _, curve := range p.Curves {
		source := p.table.Sources[curve.Column]
		if siblings[source] == 0 {
			position[source] = len(position)
		}
		siblings[source]++
	}
	traits, sources = newMatrix(len(p.Curves), Traits), newMatrix(len(p.Curves), len(position))
	for f, curve := range p.Curves {
		source := p.table.Sources[curve.Column]
		sources.Row(f)[position[source]] = 1
		row := traits.Row(f)
		row[curve.shape] = 1
		copy(row[shapes:], []float32{1 / float32(curve.kurtosis), 2 / float32(curve.distinct), 1 / float32(siblings[source])})
	}
	return traits, sources
}
