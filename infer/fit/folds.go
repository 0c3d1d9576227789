package fit

import (
	"cmp"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/moot/moot/modelzoo/tablegen"
)

func mix(a, b uint64) uint64 {
	var mixer rand.PCG
	mixer.Seed(a, b)
	return mixer.Uint64()
}

// hashRows hashes each row's cells with their columns' names, whatever the order of the columns.
func hashRows(t tablegen.Table) []uint64 {
	names := make([]uint64, t.Columns)
	for j, name := range t.Names {
		names[j] = uint64(crc32.ChecksumIEEE([]byte(name)))
	}
	contents := make([]uint64, len(t.Labels))
	for i := range contents {
		for j, cell := range t.Row(i) {
			if !math.IsNaN(float64(cell)) {
				contents[i] += mix(names[j], uint64(math.Float32bits(cell)))
			}
		}
	}
	return contents
}

// stratify sorts rows by class, and within a class as a shuffle would. Dealing them out in
// turn then gives stratified folds, which do not depend on the order that the rows came in.
func stratify(rows []int, contents []uint64, labels []int) []int {
	keys, seen := make([]uint64, len(labels)), map[uint64]uint64{}
	for _, i := range rows {
		// Each copy of a row gets a key of its own. Side by side, copies would be shared evenly
		// among the folds, and each fold would mirror the rows that its classifier was fitted on.
		content := mix(contents[i], uint64(labels[i]))
		seen[content]++
		keys[i] = mix(content, seen[content])
	}
	slices.SortFunc(rows, func(a, b int) int {
		return cmp.Or(cmp.Compare(labels[a], labels[b]), cmp.Compare(keys[a], keys[b]))
	})
	return rows
}

// distinct picks one of each group of stratified rows with equal cells. Where
// their labels differ, each is as likely to be picked as it is common.
func distinct(order []int, contents []uint64) []int {
	copies, passed := map[uint64]uint64{}, map[uint64]uint64{}
	for _, content := range contents {
		copies[content]++
	}
	var picked []int
	for _, i := range order {
		content := contents[i]
		if copies[content] > 1 {
			if passed[content]++; passed[content] != content%copies[content]+1 {
				continue
			}
		}
		picked = append(picked, i)
	}
	return picked
}

func split(t tablegen.Table, order []int, fold int) (train, test tablegen.Table) {
	empty := tablegen.Table{Columns: t.Columns, Sources: t.Sources, Names: t.Names, Classes: t.Classes}
	train, test = empty, empty
	for place, i := range order {
		part := &train
		if place%folds == fold {
			part = &test
		}
		part.Cells, part.Labels = append(part.Cells, t.Row(i)...), append(part.Labels, t.Labels[i])
	}
	return train, test
}
