// Package synthetic invents the tables that the table generator is trained on.
//
// A table is drawn in three steps. One of three mechanisms ties hidden measurements to a class;
// each measurement is then recorded as a number, a count, a grade or a category; and the record is
// spoiled with outliers, missing cells and wrong labels.
package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moot/moot/modelzoo/tablegen"
)

// Task is a table to fit a classifier to, and hidden rows from the same source to score it on.
type Task struct {
	InHand, Oracle tablegen.Table
}

// Size is the shape of a task.
type Size struct {
	Rows, OracleRows int
	// Sources is the number of columns before categories are encoded.
	Sources, Classes int
}

// RandomSize draws a size. Small tables are commonest: they are where a prior matters most.
func RandomSize(rng *rand.Rand) Size {
	r := random{rng}
	size := Size{Rows: r.count(24, 700), OracleRows: 160, Sources: r.count(3, 48), Classes: 2}
	switch {
	case r.chance(0.05):
		size.Rows = r.count(4, 24)
	case r.chance(0.02):
		size.Rows = r.count(700, 3000)
	case r.chance(0.04):
		size.Sources = r.count(1, 100)
	}
	if r.chance(0.45) {
		size.Classes = min(r.count(3, 12), max(size.Rows/4, 2))
	}
	return size
}

// Draw invents a task of the given size.
func Draw(rng *rand.Rand, size Size) Task {
	w := &world{random: random{rng}, rows: size.Rows + size.OracleRows, sources: size.Sources, classes: size.Classes}
	w.chooseRecording()
	mechanisms := []func() ([]record, []int){w.clusters, w.clusters, w.rule, w.rule, w.causalGraph}
	records, labels := mechanisms[w.IntN(len(mechanisms))]()
	w.spoil(records, labels)

	all := encode(records, labels, size.Classes)
	task := Task{InHand: all, Oracle: all}
	task.InHand.Cells, task.Oracle.Cells = all.Cells[:size.Rows*all.Columns], all.Cells[size.Rows*all.Columns:]
	task.InHand.Labels, task.Oracle.Labels = labels[:size.Rows], labels[size.Rows:]
	return task
}

// world holds the choices that all the columns of one table share.
type world struct {
	random
	rows, sources, classes int
	recordings             []float64 // the odds of each recording
	skew                   float64
}

func encode(records []record, labels []int, classes int) tablegen.Table {
	t := tablegen.Table{Labels: labels, Classes: classes}
	for source, r := range records {
		t.Sources = append(t.Sources, slices.Repeat([]int{source}, max(r.levels, 1))...)
	}
	t.Columns = len(t.Sources)
	t.Cells = make([]float32, 0, len(labels)*t.Columns)
	for i := range labels {
		for _, r := range records {
			cell := r.cells[i]
			for level := range max(r.levels, 1) {
				switch {
				case r.levels == 0 || math.IsNaN(cell):
					t.Cells = append(t.Cells, float32(cell))
				case int(cell) == level:
					t.Cells = append(t.Cells, 1)
				default:
					t.Cells = append(t.Cells, 0)
				}
			}
		}
	}
	return t
}
