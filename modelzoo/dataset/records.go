package dataset

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readRecords calls visit for each row of a comma-separated file, with the cells
// of the named columns, trimmed and in the order given. Errors name the line.
func readRecords(path string, columns []string, visit func(cells []string) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := scanRecords(file, columns, visit); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// decodeText drops a byte-order mark, and decodes UTF-16 if it says so.
func decodeText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func scanRecords(r io.Reader, columns []string, visit func(cells []string) error) error {
	reader := csv.NewReader(decodeText(r))
	reader.ReuseRecord, reader.FieldsPerRecord = true, -1
	header, err := reader.Read()
	if err != nil {
		return fmt.Errorf("no header: %w", err)
	}
	positions := make([]int, len(columns))
	for i, name := range columns {
		positions[i] = slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), name) })
		if positions[i] < 0 {
			return fmt.Errorf("the first line must be a comma-separated header with the column %q", name)
		}
	}
	cells, width := make([]string, len(columns)), len(header)
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(record, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
			continue
		}
		line, _ := reader.FieldPos(0)
		if len(record) != width {
			return fmt.Errorf("line %d has %d cells, but the header has %d", line, len(record), width)
		}
		for i, position := range positions {
			cells[i] = strings.TrimSpace(record[position])
		}
		if err := visit(cells); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func parseMeasurement(name, text string) (float32, error) {
	value, err := strconv.ParseFloat(text, 32)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%s is %.40q, which is not a number", name, text)
	}
	return float32(value), nil
}

// stayList says where a set's stays are: a file that lists them with their
// outcomes, and a folder with a file for each.
type stayList struct {
	path, nameColumn, labelColumn string
	folder, suffix                string
}

// read reads the listed stays on every core, and orders them by name, so that
// the order of the list does not matter. A name up to its first underscore
// identifies the patient.
func (l stayList) read(ctx context.Context, c chart, readStay func(path string) (*stay, error)) (*Set, error) {
	labels := map[string]int{}
	var names []string
	err := readRecords(l.path, []string{l.nameColumn, l.labelColumn}, func(cells []string) error {
		name, label := cells[0], slices.Index(mortalityClasses(), strings.TrimSuffix(cells[1], ".0"))
		_, listed := labels[name]
		switch {
		case label < 0:
			return fmt.Errorf("%s is %q, not 0 or 1", l.labelColumn, cells[1])
		case !filepath.IsLocal(name):
			return fmt.Errorf("%q is not the name of a file in %s", name, l.folder)
		case listed:
			return fmt.Errorf("%s is listed twice", name)
		}
		labels[name], names = label, append(names, name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)

	set := &Set{shape: []int{len(c.spec().Channels), stayHours}, members: make([]member, len(names))}
	err = inParallel(ctx, len(names), func(i int) error {
		path := filepath.Join(l.folder, names[i]+l.suffix)
		stay, err := readStay(path)
		patient, _, _ := strings.Cut(names[i], "_")
		set.members[i] = member{example: stay, name: path, label: labels[names[i]], group: patient}
		return err
	})
	return set, err
}
