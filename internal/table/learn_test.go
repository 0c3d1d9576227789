package table

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/internal/preprocess"
)

func cycle(values ...string) func(int) string {
	return func(i int) string { return values[i%len(values)] }
}

func counting(format string, step int) func(int) string {
	return func(i int) string { return fmt.Sprintf(format, (i+1)*step) }
}

var kinds = []struct {
	name string
	cell func(row int) string
	want string
}{
	{"y", cycle("10", "9", "9.0", "-1"), `label "-1" 15, "9" 30, "10" 15`},
	{"paid", counting("%d", 37), "number "},
	{"valid", counting("%d.5", 1), "number "},
	{"order_id", counting("%d", 37), "ignored an id"},
	{"sample", counting("%d", 1), "ignored counts the rows"},
	{"email", func(i int) string { return fmt.Sprintf("secret%d@example.com", i/2) }, "ignored ids or free text"},
	{"same", cycle("7"), "ignored constant"},
	{"blank", cycle("", "NA"), "ignored empty"},
	{"tick", cycle("x", ""), `category "x"; 30 missing`},
	{"doors", cycle("2", "3", "4", "5more"), `category "2", "3", "4", "5more"`},
	{"region", cycle("EU", "NA", "APAC"), `category "APAC", "EU", "NA"`},
	{"sign", cycle("+", "-", "None", "?"), `category "+", "-", "None"; 15 missing`},
	{"gene", cycle("AA", "Aa", "aa"), `category "AA", "Aa", "aa"`},
	{"code", cycle("f", "n", "t"), `category "f", "n", "t"`},
	{"answer", cycle("y", "No", "YES", "n"), "boolean "},
	{"town", func(i int) string { return []string{"secret", "Oslo", "Rome"}[min(i/2, 1+i%2)] }, `category "Oslo", "Rome"; 1 rarer value pooled`},
	{"dose", func(i int) string { return replace(fmt.Sprint(i*i), "3481", "high") }, `number 1 cell of text taken as missing, such as "high" (row 60)`},
	{"stamp", counting("17000000000%02d", 1), "number "},
	{"at", func(i int) string { return fmt.Sprintf("2024-01-0%d %d:00", 1+i%4, i%24) }, "date as days, hour"},
}

func kindsTable() (header []string, rows [][]string) {
	rows = make([][]string, 60)
	for _, kind := range kinds {
		header = append(header, kind.name)
		for i := range rows {
			rows[i] = append(rows[i], kind.cell(i))
		}
	}
	return header, rows
}

func mustLearn(t rapid.TB, header []string, rows [][]string, roles Roles) *Training {
	t.Helper()
	table, err := New(header, rows, preprocess.Notation{})
	if err != nil {
		t.Fatal(err)
	}
	training, err := table.Learn(roles)
	if err != nil {
		t.Fatal(err)
	}
	return training
}

func TestHowColumnsAreRead(t *testing.T) {
	header, rows := kindsTable()
	training := mustLearn(t, header, rows, Roles{Label: "y"})
	for j, reading := range training.Readings {
		if got := reading.As + " " + reading.Detail; got != kinds[j].want {
			t.Errorf("%s: got %s, want %s", reading.Name, got, kinds[j].want)
		}
	}
	if stored, _ := json.Marshal(training.Spec); strings.Contains(string(stored), "secret") {
		t.Errorf("the model would name rare values: %s", stored)
	}
	stamp := training.Encoded.Columns - 3
	if step := training.Encoded.Row(1)[stamp] - training.Encoded.Row(0)[stamp]; step != 1 {
		t.Errorf("large neighbouring numbers differ by %v, want 1", step)
	}

	forced := mustLearn(t, header, rows, Roles{Label: "y", Ignore: []string{"paid"}, Numbers: []string{"sample", "doors"}, Categories: []string{"answer"}})
	for j, want := range map[int]string{1: "ignored", 4: "number", 9: "number"} {
		if got := forced.Readings[j]; got.As != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestEncodingIgnoresTheOrderOfRows(t *testing.T) {
	header, rows := kindsTable()
	want := mustLearn(t, header, rows, Roles{Label: "y"})
	rapid.Check(t, func(t *rapid.T) {
		got := mustLearn(t, header, rapid.Permutation(rows).Draw(t, "rows"), Roles{Label: "y"})
		if !reflect.DeepEqual(got.Spec, want.Spec) || !slices.Equal(got.Classes, want.Classes) {
			t.Fatalf("got %+v, want %+v", got.Spec, want.Spec)
		}
	})
}

func TestCategoriesShrinkToTheLimit(t *testing.T) {
	rows := make([][]string, 400)
	for i := range rows {
		rows[i] = append(slices.Repeat([]string{fmt.Sprint("v", i%50)}, 60), fmt.Sprint(i%2))
	}
	if got := mustLearn(t, nil, rows, Roles{Label: "-1"}).Encoded.Columns; got != 60*25 {
		t.Errorf("got %d columns", got)
	}
}

func TestReadFor(t *testing.T) {
	no := false
	const named, bare = "x,y,seen\n1.5,a,13/01/1970\n2.5,b,14/01/1970\n", "1.5,a,13/01/1970\n2.5,b,14/01/1970\n"
	for _, c := range []struct {
		fitted, content string
		format          Format
		want            string
	}{
		{named, "note;SEEN;x\nhi;02/01/1970;7,5\n", Format{}, "[7.5 1]"},
		{named, "x,seen\n7,01/13/1970\n8,01/02/1970\n", Format{}, "[7 12 8 1]"},
		{named, "x,seen\n", Format{}, "[]"},
		{named, "x,y\n7,a\n", Format{}, `needs 1 column that the table lacks: "seen"`},
		{named, "x,x,seen\n7,8,\n", Format{}, `lacks: "x"; the table has "x (1)", "x (2)"`},
		{named, "x,seen\n7,\nseven,\n", Format{}, `line 3, column "x": "seven" is not a number`},
		{named, "7,02/01/1970\n", Format{}, "--header=false"},
		{named, "7,02/01/1970\n", Format{Header: &no}, "[7 1]"},
		{bare, "7,b,02/01/1970\n", Format{}, "[7 1]"},
		{bare, "7,02/01/1970\n", Format{}, "[7 1]"},
		{bare, "7,\n", Format{}, "[7 NaN]"},
		{bare, "size,when\n7,02/01/1970\n", Format{}, "[7 1]"},
		{bare, "7,b,\n", Format{}, "either lacks the label or has an empty last column"},
		{bare, "7,8,9,10\n", Format{}, "needs the 3 that the model was fitted on, or 2"},
		{"x,y\n1.5,a\n2.5,b\n", "x\n7\n\"\"\n8\n", Format{}, "[7 NaN 8]"},
	} {
		training, err := learn(c.fitted, Format{}, Roles{Label: "2"})
		path := filepath.Join(t.TempDir(), "new.csv")
		if err != nil || os.WriteFile(path, []byte(c.content), 0o600) != nil {
			t.Fatal(err)
		}
		var x []float32
		matched, err := ReadFor(training.Spec, path, c.format)
		if err == nil {
			x, err = matched.Range(nil, 0, matched.Len())
		}
		if err == nil && fmt.Sprint(x) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, %v; want %s", c.content, x, err, c.want)
		}
	}
}
