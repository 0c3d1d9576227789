package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/moot/moot/internal/files"
)

// A table is Markdown.
type table struct{ strings.Builder }

// newTable aligns the first words columns to the left, and the figures after them to the right.
func newTable(words int, headings ...any) *table {
	t := new(table)
	t.add(headings...)
	t.WriteString("|" + strings.Repeat("---|", words) + strings.Repeat("--:|", len(headings)-words) + "\n")
	return t
}

func (t *table) add(cells ...any) {
	for _, cell := range cells {
		fmt.Fprintf(t, "| %v ", cell)
	}
	t.WriteString("|\n")
}

// pages lists the tables of each page. A page says where they go, between the
// lines <!-- table: NAME --> and <!-- end -->.
func (s *study) pages() map[string]map[string]*table {
	return map[string]map[string]*table{
		"papers.md": {
			"advocacy-claims":  claimsTable(s.advocacyClaims()),
			"generator-claims": claimsTable(s.generatorClaims()),
		},
		"results.md": {
			"table1":       methodsTable(s.table1, mnist, fashion),
			"table2":       methodsTable(s.table2, physionet, imbalanced, binary),
			"maps":         s.mapsTable(),
			"capacity":     s.capacityTable(),
			"frozen-judge": s.frozenJudgeTable(),
			"encoders":     s.encodersTable(),
			"sgd":          s.sgdTable(),
			"algorithm1":   s.algorithm1Table(),
			"fixed-tasks":  s.fixedTasksTable(),
			"fresh-tasks":  s.freshTasksTable(),
			"real-tables":  s.realTablesTable(),
		},
	}
}

var place = regexp.MustCompile(`(?s)(<!-- table: (\S+) -->\n).*?(<!-- end -->)`)

// fill puts each table in its place on a page, and leaves the rest of the page as it is.
func fill(page string, tables map[string]*table) (string, error) {
	var unknown []error
	placed := 0
	filled := place.ReplaceAllStringFunc(page, func(old string) string {
		parts := place.FindStringSubmatch(old)
		t, known := tables[parts[2]]
		if !known {
			unknown = append(unknown, fmt.Errorf("there is no table %q", parts[2]))
			return old
		}
		placed++
		return parts[1] + "\n" + t.String() + "\n" + parts[3]
	})
	if placed != len(tables) {
		unknown = append(unknown, fmt.Errorf("it has places for %d of its %d tables", placed, len(tables)))
	}
	return filled, errors.Join(unknown...)
}

func (s *study) writePages(docs string) error {
	for name, tables := range s.pages() {
		path := filepath.Join(docs, name)
		page, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		filled, err := fill(string(page), tables)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := files.Write(path, []byte(filled)); err != nil {
			return err
		}
	}
	return nil
}

// figures lists what draws each PNG file. It returns nil if the results for it are missing.
func (s *study) figures() map[string]func() ([]byte, error) {
	return map[string]func() ([]byte, error){
		"confusion.png":         s.confusionFigure,
		"evidence.png":          s.evidenceFigure,
		"capacity.png":          s.capacityFigure,
		"algorithm1.png":        s.algorithm1Figure,
		"boundaries-own.png":    func() ([]byte, error) { return s.boundariesFigure(asPrinted) },
		"boundaries-unseen.png": func() ([]byte, error) { return s.boundariesFigure(freshWithMargin) },
	}
}

func (s *study) writeFigures(docs string) error {
	var failures []error
	for name, draw := range s.figures() {
		picture, err := draw()
		switch {
		case err == nil && picture == nil:
			fmt.Printf("%s\tleft as it was: its results are missing\n", name)
		case err == nil:
			err = files.Write(filepath.Join(docs, "images", name), picture)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
