package dataset

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moot/moot/internal/preprocess"
)

const maxLineBytes = 256 << 20

// archiveName matches the files of the UCR and UEA archives: a problem, then a part.
var archiveName = regexp.MustCompile(`(?i)^(?:(.*)[-_.])?(train|val|valid|test)\.(ts|tsv)$`)

func isSeriesFile(path string) bool { return extension(path) == ".ts" || extension(path) == ".tsv" }

func isSeriesArchive(path string) bool {
	return isSeriesFile(path) && exists(path) && !isFolder(path) || len(findProblems(path)) > 0
}

// findProblems returns the parts' files for each problem that a path could mean:
// a folder, one of a problem's files, or the name that they start with.
func findProblems(path string) map[string]byPart[string] {
	folder, wanted := path, func(string) bool { return true }
	if !isFolder(path) {
		name := filepath.Base(path)
		if match := archiveName.FindStringSubmatch(name); match != nil && exists(path) {
			name = match[1]
		} else if exists(path) {
			return nil
		}
		folder, wanted = filepath.Dir(path), func(problem string) bool { return problem == name }
	}
	problems := map[string]byPart[string]{}
	entries, _ := visible(folder)
	for _, entry := range entries { // by name, so .ts comes before .tsv
		match := archiveName.FindStringSubmatch(entry.Name())
		if match == nil || !wanted(match[1]) {
			continue
		}
		parts, part := problems[match[1]], partNames[strings.ToLower(match[2])]
		if parts[part] == "" || entry.Name() == filepath.Base(path) {
			parts[part] = filepath.Join(folder, entry.Name())
		}
		problems[match[1]] = parts
	}
	return problems
}

func readSeriesArchive(ctx context.Context, path string, want request) (*source, error) {
	files := byPart[string]{trainPart: path}
	problems := findProblems(path)
	if names := slices.Sorted(maps.Keys(problems)); len(names) > 1 {
		return nil, fmt.Errorf("it holds several sets (%s); choose one, as in %s", strings.Join(names, ", "), filepath.Join(path, names[0]))
	} else if len(names) == 1 {
		files = problems[names[0]]
	}
	keepWanted(&files, want)
	var parts byPart[recordings]
	var classes byPart[[]string]
	err := inParallel(ctx, len(files), func(part int) (err error) {
		if files[part] == "" {
			return nil
		}
		parts[part], classes[part], err = readSeriesFile(files[part])
		if err == nil && classes[part] == nil {
			err = fmt.Errorf("%s has no class labels; a .tsv has them in its first column, and a .ts declares @classLabel true", files[part])
		}
		return err
	})
	src := &source{}
	if err == nil {
		err = src.loadSeries(parts, want)
	}
	if err != nil {
		return nil, err
	}
	src.labelBy(classes)
	return src, nil
}

// readSeriesFile returns nil classes for a file without labels.
func readSeriesFile(path string) (recordings, []string, error) {
	file, err := os.Open(path)
	if err != nil {
		return recordings{}, nil, err
	}
	defer file.Close()
	var parser seriesParser
	parse := parser.tsvLine
	if extension(path) == ".ts" {
		parse = parser.tsLine
	}
	if err := parser.read(file, parse); err != nil {
		return recordings{}, nil, fmt.Errorf("%s: %w", path, err)
	}
	return recordings{path, parser.series}, parser.classes, nil
}

type seriesParser struct {
	series  [][][]float32
	classes []string

	// A .ts file's header.
	inData, labelled bool
	declared         []string
	// A .tsv file's first column is of values, if any of it is a fraction.
	firstIsValue bool
}

func (p *seriesParser) read(r io.Reader, parse func(line string) error) error {
	lines := bufio.NewScanner(decodeText(r))
	lines.Buffer(nil, maxLineBytes)
	number := 0
	for lines.Scan() {
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			number++
			if strings.Trim(line, " \t,;") == "" || line[0] == '#' || line[0] == '%' {
				continue
			}
			if err := parse(line); err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	switch {
	case lines.Err() != nil:
		return lines.Err()
	case len(p.series) == 0:
		return errors.New("it holds no series")
	case !p.inData && !p.firstIsValue && p.startsWithHeader():
		return fmt.Errorf("its first line, which starts with %.40q, looks like a header; the format has none", p.classes[0])
	case p.firstIsValue:
		return p.restoreFirstColumn()
	}
	return nil
}

// startsWithHeader reports a first line with a class of its own, which is a word
// among numbers or stands before values that count the steps.
func (p *seriesParser) startsWithHeader() bool {
	if len(p.classes) < 3 || slices.Contains(p.classes[1:], p.classes[0]) {
		return false
	}
	values := p.series[0][0]
	counts := len(values) > 2
	for t, value := range values {
		counts = counts && value == values[0]+float32(t)
	}
	return counts && (values[0] == 0 || values[0] == 1) || !isInteger(p.classes[0]) && allIntegers(p.classes[1:])
}

// tsLine reads sktime's format: @-lines, then for each series its channels and its
// class between colons, and a channel's values between commas.
func (p *seriesParser) tsLine(line string) error {
	if !p.inData {
		return p.tsHeader(strings.Fields(line))
	}
	fields := strings.Split(line, ":")
	if p.labelled {
		class := strings.TrimSpace(fields[len(fields)-1])
		at := slices.Index(p.declared, class)
		if at < 0 {
			at = slices.IndexFunc(p.declared, func(name string) bool { return preprocess.Fold(name) == preprocess.Fold(class) })
		}
		if at < 0 {
			return fmt.Errorf("it ends in %.40q, which is not one of the classes in @classLabel, %q", class, p.declared)
		}
		fields, p.classes = fields[:len(fields)-1], append(p.classes, p.declared[at])
	}
	channels := make([][]string, len(fields))
	for c, field := range fields {
		channels[c] = strings.Split(field, ",")
	}
	return p.add(channels)
}

func (p *seriesParser) tsHeader(words []string) error {
	if len(words) == 0 {
		return nil
	}
	isTrue := len(words) > 1 && strings.EqualFold(words[1], "true")
	switch tag := strings.ToLower(words[0]); {
	case tag == "@data":
		p.inData = true
	case tag == "@classlabel" && isTrue:
		p.labelled, p.declared = true, words[2:]
	case tag == "@timestamps" && isTrue:
		return errors.New("series with time stamps are not supported; save them at regular steps")
	case tag == "@targetlabel" && isTrue:
		return errors.New("its targets are numbers to regress on, not classes")
	case tag[0] != '@':
		return errors.New("values come before the @data line, so this is not a .ts file")
	}
	return nil
}

// tsvLine reads the UCR format: a class, then the values of one channel, between tabs.
func (p *seriesParser) tsvLine(line string) error {
	fields := strings.Split(line, "\t")
	if len(fields) < 2 { // the archive used commas until 2018
		fields = strings.Split(line, ",")
	}
	if len(fields) < 2 {
		return errors.New("expected a class and values, separated by tabs")
	}
	class := strings.Trim(preprocess.Trim(fields[0]), `"`)
	if value, err := strconv.ParseFloat(class, 64); err == nil && value != math.Trunc(value) {
		p.firstIsValue = true
	} else if err == nil && strings.ContainsAny(class, ".eE") { // older files write 1 as 1.0000000e+00
		class = strconv.FormatFloat(value, 'f', -1, 64)
	}
	if class == "" {
		return errors.New("its first cell, the class, is empty")
	}
	p.classes = append(p.classes, strings.Clone(class))
	return p.add([][]string{fields[1:]})
}

func (p *seriesParser) restoreFirstColumn() error {
	for i, text := range p.classes {
		value, err := parseStep(text)
		if err != nil {
			return fmt.Errorf("its first column holds fractions, and so not classes, but in series %d %w", i+1, err)
		}
		p.series[i][0] = slices.Insert(p.series[i][0], 0, value)
	}
	p.classes = nil
	return nil
}

func (p *seriesParser) add(channels [][]string) (err error) {
	if len(p.series) > 0 && len(channels) != len(p.series[0]) {
		return fmt.Errorf("this series has %d channels, and the first has %d", len(channels), len(p.series[0]))
	}
	series, measured := make([][]float32, len(channels)), false
	for c, cells := range channels {
		series[c] = make([]float32, len(cells))
		for t, cell := range cells {
			if series[c][t], err = parseStep(cell); err != nil {
				return err
			}
		}
		measured = measured || len(preprocess.Unpadded(series[c])) > 0
	}
	if !measured {
		return errors.New("this series has no values")
	}
	p.series = append(p.series, series)
	return nil
}

func parseStep(cell string) (float32, error) {
	cell = strings.Trim(preprocess.Trim(cell), `"`)
	if preprocess.IsMissing(cell) {
		return unknown, nil
	}
	return parseMeasurement("a value", cell)
}
