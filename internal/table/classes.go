package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moot/moot/modelzoo/tablegen"
)

// classes returns the label column's classes, in order, and each row's. It drops
// the rows that have none.
func (t *Table) classes(column int) (names []string, labels []int, err error) {
	levels, missing := groupLevels(t.column(column))
	if err := checkClasses(levels, t.Len()-missing, missing); err != nil {
		return nil, nil, fmt.Errorf("the label, column %d (%q), %w", column+1, t.Names[column], err)
	}
	numeric := !slices.ContainsFunc(levels, func(l level) bool { return !isNumber(l.name) })
	slices.SortFunc(levels, func(a, b level) int {
		if !numeric {
			return cmp.Compare(a.name, b.name)
		}
		x, _ := parseAnyNumber(a.name)
		y, _ := parseAnyNumber(b.name)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.name, b.name))
	})
	bySpelling, byFolded := map[string]int{}, map[string]string{}
	for class, l := range levels {
		if twin, ok := byFolded[fold(l.name)]; ok {
			t.note("the labels %q and %q differ only in case; being short codes, they are kept as two classes", twin, l.name)
		}
		byFolded[fold(l.name)] = l.name
		names = append(names, l.name)
		for _, spelling := range l.spellings {
			bySpelling[spelling] = class
		}
		if len(l.spellings) > 1 {
			t.note("read the label %s as %q", list(l.spellings[1:]), l.name)
		}
	}
	return names, t.keepLabelled(column, bySpelling), nil
}

// keepLabelled drops the rows whose label is not among the spellings, and returns
// the classes of the rest.
func (t *Table) keepLabelled(column int, bySpelling map[string]int) []int {
	var labels []int
	var dropped tally
	kept := make([]record, 0, t.Len())
	for i, r := range t.rows {
		if class, ok := bySpelling[r.cell(column)]; ok {
			kept, labels = append(kept, r), append(labels, class)
		} else {
			dropped.add(t, i, r.cell(column))
		}
	}
	if t.rows = kept; dropped.count > 0 {
		t.note("skipped %s without a label, such as %s", count(dropped.count, "row"), dropped.first)
	}
	return labels
}

func checkClasses(levels []level, rows, missing int) error {
	fractions := 0
	for _, l := range levels {
		if value, ok := parseAnyNumber(l.name); ok && value != math.Trunc(value) {
			fractions++
		}
	}
	switch n := len(levels); {
	case n == 0:
		return errors.New("is empty")
	case n == 1 && missing > 0:
		return fmt.Errorf("is %.60q or else missing (empty, ?, NA, null and the like); give the second class a name", levels[0].name)
	case n == 1:
		return fmt.Errorf("is always %.60q; a classifier needs two classes or more", levels[0].name)
	case fractions > fewValues || n > fewValues && n*4 > rows*3:
		return fmt.Errorf("has %d different values in %s, so it holds measurements or ids, not classes", n, count(rows, "row"))
	case n > tablegen.MaxClasses:
		return fmt.Errorf("has %d classes; the limit is %d", n, tablegen.MaxClasses)
	}
	return nil
}

func describeClasses(names []string, labels []int) string {
	counts := make([]int, len(names))
	for _, class := range labels {
		counts[class]++
	}
	parts := make([]string, len(names))
	for class, name := range names {
		parts[class] = fmt.Sprintf("%.60q %d", name, counts[class])
	}
	return strings.Join(parts, ", ")
}
