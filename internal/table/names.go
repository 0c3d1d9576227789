package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/moot/moot/internal/preprocess"
)

func unnamed(column int) string { return "column " + strconv.Itoa(column+1) }

// name sets Names. Columns that share a name become "name (1)", "name (2)".
func (t *Table) name(header record, width int) {
	t.Names = make([]string, width)
	total, seen := map[string]int{}, map[string]int{}
	for j := range t.Names {
		t.Names[j] = strings.Join(strings.Fields(norm.NFC.String(header.cell(j))), " ")
		if t.Names[j] == "" {
			t.Names[j] = unnamed(j)
		}
		total[t.Names[j]]++
	}
	for j, name := range t.Names {
		for total[name] > 1 && total[t.Names[j]] > 0 {
			seen[name]++
			t.Names[j] = fmt.Sprintf("%s (%d)", name, seen[name])
		}
	}
}

func fold(text string) string { return preprocess.Fold(norm.NFC.String(text)) }

// nameSet holds folded names.
type nameSet map[string]bool

func newNameSet(names []string) nameSet {
	set := nameSet{}
	for _, name := range names {
		set[fold(name)] = true
	}
	return set
}

// in returns where a record has the first of the names, or -1. A number that may
// be meant as a position is no sign of a header.
func (s nameSet) in(r record) int {
	return slices.IndexFunc(r.cells, func(cell string) bool {
		position, err := strconv.Atoi(preprocess.Plain(cell))
		return cell != "" && (err != nil || position > len(r.cells)) && s[fold(cell)]
	})
}

// finder returns a function that finds a column by its exact name or, failing
// that, as the only one that differs just in case or spacing.
func (t *Table) finder() func(name string) (int, bool) {
	exact, folded := map[string]int{}, map[string][]int{}
	for j, name := range t.Names {
		exact[name], folded[fold(name)] = j, append(folded[fold(name)], j)
	}
	return func(name string) (int, bool) {
		if j, ok := exact[name]; ok {
			return j, true
		}
		if matches := folded[fold(name)]; len(matches) == 1 {
			return matches[0], true
		}
		return 0, false
	}
}

// find finds a column by its name, or by its position: from 1, or from -1 for the last.
func (t *Table) find(nameOrPosition string) (int, error) {
	if j, ok := t.finder()(nameOrPosition); ok {
		return j, nil
	}
	position, err := strconv.Atoi(nameOrPosition)
	switch n := len(t.Names); {
	case err != nil && t.Header:
		return 0, fmt.Errorf("no column is named %q; the columns are %s", nameOrPosition, list(t.Names))
	case err != nil:
		return 0, fmt.Errorf("no column is named %q: the table has no header, so give a position from 1 to %d", nameOrPosition, n)
	case position == 0 || position > n || position < -n:
		return 0, fmt.Errorf("there is no column %d: positions run from 1 to %d, and -1 is the last", position, n)
	case position < 0:
		return n + position, nil
	}
	return position - 1, nil
}
