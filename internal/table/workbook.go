package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Number formats that every workbook has.
const (
	generalFormat   = 0
	shortDateFormat = 14
)

// readWorkbook returns the records of the named sheet, or of the one sheet that
// can be meant.
func readWorkbook(content []byte, sheet string, expected nameSet) (records []record, err error) {
	defer func() {
		if recover() != nil { // excelize indexes by what the file claims
			records, err = nil, errors.New("the workbook is damaged")
		}
	}()
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		UnzipSizeLimit: 2 * maxBytes, UnzipXMLSizeLimit: 2 * maxBytes, // so it writes no temporary file
		ShortDatePattern: "yyyy-mm-dd hh:mm:ss",
	})
	if err != nil {
		return nil, fmt.Errorf("not a readable xlsx workbook: %w", err)
	}
	defer book.Close()
	plainFormats(book)
	if sheet == "" {
		if sheet, err = chooseSheet(book, expected); err != nil {
			return nil, err
		}
	} else if index, _ := book.GetSheetIndex(sheet); index < 0 {
		return nil, fmt.Errorf("no sheet is named %q; the sheets are %s", sheet, list(book.GetSheetList()))
	}
	return readSheet(book, sheet, maxCells)
}

// literal matches the parts of a number format that are not codes.
var literal = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)

// plainFormats makes dates read as year-month-day, and numbers with all their
// digits, whatever the sheet shows.
func plainFormats(book *excelize.File) {
	if _, err := book.GetStyle(0); err != nil { // also loads book.Styles
		return
	}
	dates := map[int]bool{22: true}
	for _, ids := range [][2]int{{14, 17}, {27, 31}, {34, 36}, {50, 58}} { // ECMA-376 part 1, 18.8.30
		for id := ids[0]; id <= ids[1]; id++ {
			dates[id] = true
		}
	}
	if book.Styles.NumFmts != nil {
		for _, custom := range book.Styles.NumFmts.NumFmt {
			dates[custom.NumFmtID] = strings.ContainsAny(literal.ReplaceAllString(custom.FormatCode, ""), "yYdD")
		}
		book.Styles.NumFmts = nil
	}
	for i, style := range book.Styles.CellXfs.Xf {
		format := generalFormat
		if style.NumFmtID != nil && dates[*style.NumFmtID] {
			format = shortDateFormat
		}
		book.Styles.CellXfs.Xf[i].NumFmtID = &format
	}
}

// chooseSheet prefers visible sheets that have an expected name, then those that
// hold a table at all.
func chooseSheet(book *excelize.File, expected nameSet) (string, error) {
	var named, tables, filled []string
	for _, sheet := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		records, err := readSheet(book, sheet, sampleRows)
		if err != nil || len(records) == 0 {
			continue // a chart, or an empty sheet
		}
		filled = append(filled, sheet)
		widest := 0
		for _, r := range records {
			widest = max(widest, r.filled())
		}
		if len(records) > 1 && widest > 1 {
			tables = append(tables, sheet)
		}
		if slices.ContainsFunc(records, func(r record) bool {
			return isFull(r, widest) && expected.in(r) >= 0
		}) {
			named = append(named, sheet)
		}
	}
	namedTables := slices.DeleteFunc(slices.Clone(named), func(sheet string) bool { return !slices.Contains(tables, sheet) })
	for _, sheets := range [][]string{namedTables, named, tables, filled} {
		if len(sheets) == 1 {
			return sheets[0], nil
		}
		if len(sheets) > 1 {
			return "", fmt.Errorf("the table could be on any of the sheets %s; choose one with --sheet", list(sheets))
		}
	}
	return "", fmt.Errorf("none of the sheets %s is visible and has cells", list(book.GetSheetList()))
}

// readSheet returns up to limit records.
func readSheet(book *excelize.File, sheet string, limit int) ([]record, error) {
	rows, err := book.Rows(sheet)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all collector
	for line := 1; len(all.records) < limit && rows.Next(); line++ {
		cells, err := rows.Columns()
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", line, err)
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSuffix(cell, " 00:00:00")
		}
		if err := all.add(line, cells); err != nil {
			return nil, err
		}
	}
	return all.records, rows.Error()
}
