package table

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/moot/moot/internal/preprocess"
)

const (
	cleanHeader = "mass,city,seen,ok,kind\n"
	cleanBody   = `1234.5,Zürich,2021-03-04,true,a
-0.25,Paris,2021-11-25,false,b
,Zürich,2022-01-13,true,a
7.125,Paris,2020-07-01,false,b
2.5,Paris,2020-07-09,true,b
3,Zürich,2020-08-01,true,a
`
	clean = cleanHeader + cleanBody
)

func learn(content string, format Format, roles Roles) (*Training, error) {
	t, err := Parse([]byte(content), format, roles.Label)
	if err != nil {
		return nil, err
	}
	return t.Learn(roles)
}

// outcome is the encoded table, or the error.
func outcome(content string, format Format, label string) string {
	training, err := learn(content, format, Roles{Label: label})
	if err != nil {
		return err.Error()
	}
	training.Encoded.Names = nil
	return fmt.Sprint(training.Encoded, training.Classes)
}

func replace(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

var isoDate = regexp.MustCompile(`(\d{4})-(\d\d)-(\d\d)`)

func TestSavedFormsReadAsTheCleanFile(t *testing.T) {
	want := outcome(clean, Format{}, "kind")
	if !strings.HasPrefix(want, "{[1234.5 1 18690 3 3 1 -0.25 0 18956 11 3 0 NaN 1 ") {
		t.Fatalf("the clean file gives %s", want)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(clean, ",", "\t", "\n", "\r\n"))
	for name, content := range map[string]string{
		"CSV UTF-8":        "\ufeff" + replace(clean, "\n", "\r\n"),
		"Unicode text":     utf16,
		"old Mac":          replace(clean, "\n", "\r"),
		"German":           replace(isoDate.ReplaceAllString(clean, "$3.$2.$1"), "1234.5", "1.234,5", ",", ";", "0.25", "0,25", "7.125", "7,125", "2.5", "2,5"),
		"American":         replace(isoDate.ReplaceAllString(clean, "$2/$3/$1"), "1234.5", `"1,234.50"`, "-0.25", "(0.25)", "true", "Yes", "false", "No"),
		"bars and spaces":  replace(clean, ",", " | "),
		"sep line":         "sep=;\n" + replace(clean, ",", ";"),
		"title":            "Survey,,,,\n,,,,\n" + clean,
		"export details":   "# Exported: 2024-01-01\nAuthor,Someone\n\n" + clean,
		"group names":      "Measured,,Noted,,\n" + clean,
		"units":            cleanHeader + "kg,,date,,\n" + cleanBody,
		"total and note":   clean + "Total,,,4,\n\nSource: a survey\n",
		"fence":            "```csv\n" + clean + "```\n",
		"empty rows":       replace(clean, "a\n", "a\n\n,,,,\n  \n"),
		"empty columns":    replace(clean, "\n", ",,\n"),
		"joined files":     replace(clean, "7.125", cleanHeader+"7.125"),
		"spellings":        replace(clean, "2.5,Paris", "2.5,PARIS.", "3,Zürich", "3,Zu\u0308rich", "\n,", "\n#N/A,"),
		"unlabelled rows":  clean + "9,Paris,2020-01-01,true,\n9,Paris,2020-01-01,true,NA\n",
		"a stray quote":    replace(clean, "mass", `mass"`),
		"a frame's index":  ",mass,city,seen,ok,kind\n" + numbered(cleanBody),
		"an id and a name": "customerId,name," + cleanHeader + regexp.MustCompile(`(?m)^(\d)`).ReplaceAllString(numbered(cleanBody), "${1}7$1,Person $1"),
	} {
		for _, label := range []string{"KIND", "-1"} {
			if got := outcome(content, Format{}, label); got != want {
				t.Errorf("%s, label %s:\n got %s\nwant %s", name, label, got, want)
			}
		}
	}
	for name, content := range map[string]string{"no header": cleanBody, "a title alone": "Survey\n" + cleanBody, "frame names": "0,1,2,3,4\n" + cleanBody} {
		if got := outcome(content, Format{}, "5"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func numbered(lines string) (text string) {
	for i, line := range strings.Split(strings.TrimSpace(lines), "\n") {
		text += fmt.Sprintf("%d,%s\n", i, line)
	}
	return text
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range []struct{ content, label, want string }{
		{"", "kind", "the file is empty"},
		{cleanHeader, "kind", "no rows of data"},
		{clean, "sort", `no column is named "sort"; the columns are "mass"`},
		{cleanBody, "a", "no header, so give a position from 1 to 5"},
		{clean, "0", "positions run from 1 to 5"},
		{replace(clean, "ü", "\xfc"), "kind", "line 2 is not UTF-8"},
		{"a\x00,\x00b\x00\n\x00", "1", "not UTF-8"},
		{"\xd0\xcf\x11\xe0", "1", "old .xls"},
		{"PK\x03\x04", "1", "not a readable xlsx"},
		{replace(clean, "2.5", "2,5"), "kind", "line 6 has 6 cells, but line 1 has 5"},
		{replace(clean, "2.5,", ""), "kind", "line 6 has 4 cells"},
		{replace(clean, "false,b", `false,"b`), "kind", `line 3: a quote`},
		{replace(clean, "2.5", `"2,5"`), "kind", `both a decimal point, in "1234.5" (line 2), and a decimal comma, in "2,5" (line 6)`},
		{"d,y\n13/1/2024,a\n1/13/2024,b\n", "y", "both day first"},
		{"x,y\n1,a\n2,a\n", "y", `is always "a"`},
		{"x,y\n1,a\n2,null\n", "y", `is "a" or else missing`},
		{"x,y\n1,a\n1,b\n", "y", "x: constant"},
		{"x y\n1 a\n2 b\n", "x y", "only its label column"},
		{"x,y\n" + numbered("1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13"), "y", "measurements or ids"},
		{strings.Repeat("1,", maxColumns+1), "1", "over the limit"},
	} {
		if got := outcome(c.content, Format{}, c.label); !strings.Contains(got, c.want) {
			t.Errorf("%.50q: got %.200s; want %s", c.content, got, c.want)
		}
	}
}

func TestAmbiguityNamesTheOptionThatSettlesIt(t *testing.T) {
	yes := true
	notation := func(mark preprocess.Decimal, order preprocess.DateOrder) Format {
		return Format{Notation: preprocess.Notation{Decimal: mark, Order: order}}
	}
	for _, c := range []struct {
		content, option string
		format          Format
		want            string
	}{
		{"x;y\n1.234;a\n2.345;b\n", "--decimal", notation(preprocess.Comma, ""), "{[1234 2345]"},
		{"x\ty\n1,234\ta\n2,345\tb\n", "--decimal", notation(preprocess.Comma, ""), "{[1.234 2.345]"},
		{"x,y\n01/02/1970,a\n01/03/1970,b\n", "--dates", notation("", preprocess.MonthFirst), "{[1 2]"},
		{"2019,2020,class\n5,1,a\n3,2,a\n4,4,b\n1,3,b\n", "--header", Format{Header: &yes}, "{[5 1 3 2 4 4 1 3]"},
	} {
		if got := outcome(c.content, Format{}, "-1"); !strings.Contains(got, c.option) {
			t.Errorf("%q: got %s; want a mention of %s", c.content, got, c.option)
		}
		if got := outcome(c.content, c.format, "-1"); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q with %s: got %s, want %s", c.content, c.option, got, c.want)
		}
	}
	if got := outcome("x;z;y\n1.234;0,5;a\n2.345;1;b\n", Format{}, "y"); !strings.HasPrefix(got, "{[1234 0.5 2345 1]") {
		t.Errorf("another column's decimal comma was not heeded: %s", got)
	}
}

func TestANumberCanNameTheLabel(t *testing.T) {
	if got := outcome("2019,2020\n5,1\n3,0\n4,1\n", Format{}, "2020"); !strings.HasPrefix(got, "{[5 3 4]") {
		t.Errorf("got %s", got)
	}
}

func TestANarrowFramesHeaderIsNotARow(t *testing.T) {
	for body, wantRows := range map[string]int{"0.5,1.5,0\n2.5,0.5,1\n": 12, "1,0,2\n0,1,1\n": 13} {
		table, err := Parse([]byte("0,1,2\n"+strings.Repeat(body, 6)), Format{})
		if err != nil || table.Len() != wantRows {
			t.Errorf("%q: got %v, %v; want %d rows", body, table, err, wantRows)
		}
	}
}

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(sheet string) string {
		_, err := book.NewSheet(sheet)
		check(err)
		check(book.SetCellValue(sheet, "B1", "Survey"))
		check(book.SetSheetRow(sheet, "B3", &[]any{"mass", "city", "seen", "ok", "kind"}))
		for i, line := range strings.Fields(cleanBody) {
			cells := strings.Split(line, ",")
			var mass any
			if value, ok := parseAnyNumber(cells[0]); ok {
				mass = value
			}
			date, _ := time.Parse(time.DateOnly, cells[2])
			check(book.SetSheetRow(sheet, fmt.Sprint("B", i+4), &[]any{mass, cells[1], date, cells[3] == "true", cells[4]}))
		}
		for column, format := range map[string]string{"B": `0 "days"`, "D": "mmm yy"} { // both hide digits
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
			check(err)
			check(book.SetCellStyle(sheet, column+"4", column+"9", style))
		}
		content, err := book.WriteToBuffer()
		check(err)
		return content.String()
	}
	check(book.SetCellValue("Sheet1", "A1", "Notes come first"))
	want := outcome(clean, Format{}, "kind")
	if got := outcome(write("2023"), Format{}, "kind"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	two := write("2024")
	if got := outcome(two, Format{}, "kind"); !strings.Contains(got, `"2023", "2024"; choose one with --sheet`) {
		t.Errorf("got %s", got)
	}
	if got := outcome(two, Format{Sheet: "2024"}, "kind"); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func FuzzLearn(f *testing.F) {
	for _, content := range []string{clean, cleanBody, "T\n\nx;x;\n1,5;\"a\nb\";a\n2;c;b\nTotal;;\n", "y\n\"\"\na\n"} {
		f.Add(content, "-1")
	}
	f.Add(clean, "kind")
	f.Fuzz(func(t *testing.T, content, label string) {
		training, err := learn(content, Format{}, Roles{Label: label})
		if err != nil {
			return
		}
		e := training.Encoded
		if len(e.Cells) != len(e.Labels)*e.Columns || len(e.Sources) != e.Columns || e.Classes < 2 {
			t.Fatalf("got %+v", e)
		}
		for _, value := range e.Cells {
			if math.IsInf(float64(value), 0) {
				t.Fatalf("got %v", e.Cells)
			}
		}
	})
}
