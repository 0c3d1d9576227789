package tablegen

import (
	"cmp"
	"math"
	"slices"
)

// order arranges a table by its contents alone, so that a shuffled copy is processed with the same
// arithmetic and every "random" choice of rows falls on the same rows.
type order struct {
	rows, columns, classes []int
	// rowHash hashes each row's cells. Equal rows share a hash, and so do rows that a symmetry of
	// the table maps onto each other. No order can separate those, so they are chosen all or none.
	rowHash []uint64
}

// refinements is how often hashes pass between rows and columns. One round separates columns of
// measurements; 0/1 columns with equal counts need to hear from their rows.
const refinements = 3

// newOrder hashes rows, columns and classes by colour refinement: each takes the sum, which has no
// order, of the hashes of its neighbours.
func newOrder(t Table) order {
	rowHash := make([]uint64, len(t.Labels))
	columnHash := make([]uint64, t.Columns)
	classHash := make([]uint64, t.Classes)
	for range refinements {
		columnHash, classHash = hashColumnsAndClasses(t, rowHash, classHash)
		for i := range rowHash {
			rowHash[i] = 0
			for j, cell := range t.Row(i) {
				rowHash[i] += scramble(columnHash[j] ^ cellKey(cell))
			}
		}
	}

	// A symmetric table leaves ties. Breaking them by name, and then by what follows from that, makes
	// even its rounding errors independent of its order.
	o := order{rowHash: rowHash, rows: indices(len(rowHash)), columns: indices(t.Columns), classes: indices(t.Classes)}
	if t.Names != nil {
		sortBy(o.columns, t.Names)
	}
	sortBy(o.columns, columnHash)
	slices.SortFunc(o.rows, func(a, b int) int {
		if rowHash[a] != rowHash[b] {
			return cmp.Compare(rowHash[a], rowHash[b])
		}
		return cmp.Or(o.compareCells(t, a, b), cmp.Compare(classHash[t.Labels[a]], classHash[t.Labels[b]]))
	})
	lastRow := make([]int, t.Classes)
	for position, row := range o.rows {
		lastRow[t.Labels[row]] = position
	}
	sortBy(o.classes, lastRow)
	sortBy(o.classes, classHash)
	return o
}

func hashColumnsAndClasses(t Table, rowHash, classHash []uint64) (columns, classes []uint64) {
	columns, classes = make([]uint64, t.Columns), make([]uint64, t.Classes)
	for i, label := range t.Labels {
		labelled := scramble(rowHash[i] + scramble(classHash[label]))
		classes[label] += labelled
		for j, cell := range t.Row(i) {
			columns[j] += scramble(labelled ^ cellKey(cell))
		}
	}
	sources := map[int]uint64{}
	for j, source := range t.Sources {
		sources[source] += scramble(columns[j])
	}
	for j, source := range t.Sources {
		columns[j] += sources[source]
	}
	return columns, classes
}

func (o order) compareCells(t Table, a, b int) int {
	rowA, rowB := t.Row(a), t.Row(b)
	for _, j := range o.columns {
		if cellKey(rowA[j]) != cellKey(rowB[j]) {
			return cmp.Compare(rowA[j], rowB[j])
		}
	}
	return 0
}

// cellKey gives equal cells equal keys: both zeros are one value, and so are all missing cells.
func cellKey(cell float32) uint64 {
	switch {
	case cell == 0:
		return 0
	case isMissing(cell):
		return math.MaxUint32
	}
	return uint64(math.Float32bits(cell))
}

// scramble is SplitMix64's output function.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// sortBy sorts indices by their keys, and keeps the order of ties.
func sortBy[K cmp.Ordered](indices []int, keys []K) {
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
}
