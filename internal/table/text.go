package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// separators is in order of preference. The comma is last because decimal commas
// can split a file of semicolons evenly too.
var separators = []rune{'\t', ';', '|', ','}

// separatorLine is the first line that tells Excel the separator.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?\n`)

// readText splits UTF-8 text, or UTF-16 with a byte-order mark, into records.
func readText(content []byte) ([]record, rune, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, 0, err
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || number == 1 && bytes.Count(line, []byte{0}) > len(line)/3 {
			return nil, 0, fmt.Errorf(`line %d is not UTF-8 text; save the table as "CSV UTF-8", "Unicode Text" or xlsx`, number)
		}
	}

	var separator rune
	if match := separatorLine.FindSubmatch(text); match != nil {
		separator, text = rune(match[1][0]), text[len(match[0])-1:] // the line break keeps the line numbers
	} else {
		separator = findSeparator(text)
	}
	records, err := split(text, separator, false)
	var syntax *csv.ParseError
	if errors.As(err, &syntax) {
		records, err = split(text, separator, true)
	}
	return records, separator, err
}

func newReader(text []byte, separator rune, strayQuotes bool) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.LazyQuotes, reader.TrimLeadingSpace = strayQuotes, separator != '\t'
	return reader
}

// findSeparator returns the one that splits most of the first lines alike.
func findSeparator(text []byte) rune {
	best, bestLines := ',', 0
	for _, separator := range separators {
		reader := newReader(text[:min(len(text), 1<<20)], separator, true)
		linesByWidth := map[int]int{}
		for range sampleRows {
			cells, err := reader.Read()
			if err != nil {
				break
			}
			if linesByWidth[len(cells)]++; len(cells) > 1 && linesByWidth[len(cells)] > bestLines {
				best, bestLines = separator, linesByWidth[len(cells)]
			}
		}
	}
	return best
}

// split parses CSV. With strayQuotes it takes 5" for text, but then refuses a
// cell of several lines, since an unclosed quote would swallow rows unseen.
func split(text []byte, separator rune, strayQuotes bool) ([]record, error) {
	reader := newReader(text, separator, strayQuotes)
	var all collector
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return all.records, nil
		}
		if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		switch {
		case strayQuotes && slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }):
			err = fmt.Errorf(`line %d: a quote (") is not closed, or is not doubled inside a quoted cell`, line)
		case all.width == 1 && len(cells) == 1 && cells[0] == "" && bytes.HasSuffix(text[:reader.InputOffset()], []byte("\"\n")):
			err = all.keep(record{line: line, cells: cells}) // "" is how a table of one column writes a missing cell
		default:
			err = all.add(line, cells)
		}
		if err != nil {
			return nil, err
		}
	}
}
