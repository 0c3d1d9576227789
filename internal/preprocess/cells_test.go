package preprocess

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParseNumber(t *testing.T) {
	for mark, cases := range map[Decimal]map[string]float64{
		Point: {
			"12": 12, "-.5": -0.5, "+3.": 3, "00202": 202, "1E+03": 1000, "1,234.5": 1234.5, "12,34,567": 1234567, "1'000": 1000,
			"(12)": -12, "12-": -12, "−7": -7, "１２.５": 12.5, "-$1,200": -1200, "5 €": 5, "12.5%": 0.125, "18:00": 0.75, "6:00 PM": 0.75,
		},
		Comma: {"1,5": 1.5, "1.234": 1234, "-1.234,5": -1234.5, "1\u00a0234,5": 1234.5, "2,5E-1": 0.25},
	} {
		for cell, want := range cases {
			if got, ok := ParseNumber(cell, mark); !ok || got != want {
				t.Errorf("%q with a %s: got %v, %v; want %v", cell, mark, got, ok, want)
			}
		}
	}
	for cell := range strings.SplitSeq("|-|.|1,5|0,123|1,23|1.2.3|10-19|0x10|1_000|1e|e5|1e999|NaN|inf|3 kg|1:2|--1|2024-01-02", "|") {
		if got, ok := ParseNumber(cell, Point); ok {
			t.Errorf("%q read as %v", cell, got)
		}
	}
}

func TestParseNumberRoundsAsParseFloatDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,10}\.[0-9]{0,10}`).Draw(t, "text")
		want, _ := strconv.ParseFloat(text, 64)
		point, _ := ParseNumber(text, Point)
		comma, _ := ParseNumber(strings.Replace(text, ".", ",", 1), Comma)
		if point != want || comma != want {
			t.Fatalf("got %v and %v, want %v", point, comma, want)
		}
	})
}

func TestParseDate(t *testing.T) {
	for want, cells := range map[string]string{
		"2024-03-04T00:00:00Z":      "2024-03-04|2024/3/4|04/03/2024|4/3/24|4-3-2024|04.03.2024|04.03.24|4 Mar 2024|4-Mar-24|March 4th, 2024|Monday, March 4, 2024",
		"2024-03-01T00:00:00Z":      "2024-03|March 2024",
		"2024-03-04T00:30:05Z":      "2024-03-04 00:30:05|2024-03-04T00:30:05.25Z|4/3/2024 12:30:05 AM",
		"2024-03-04T17:05:00-05:30": "2024-03-04T17:05-05:30|2024-03-04 5:05 pm -0530",
		"1965-12-31T00:00:00Z":      "31/12/65",
	} {
		for cell := range strings.SplitSeq(cells, "|") {
			if got, ok := ParseDate(cell, DayFirst); !ok || got.Format(time.RFC3339) != want {
				t.Errorf("%q: got %v, %v; want %v", cell, got, ok, want)
			}
		}
	}
	for cell := range strings.SplitSeq("2023-02-29|13/13/2024|1.2.10|1990-99|21-03-04|4 Foo 2024|2024-03-04 soon|123456", "|") {
		if got, ok := ParseDate(cell, DayFirst); ok {
			t.Errorf("%q read as %v", cell, got)
		}
	}
}

var sampleSpec = Spec{Kind: Table, Columns: []Column{
	{Type: Number, Origin: 1e9},
	{Type: Date, Parts: []DatePart{Days, Month, Weekday, Hour}},
	{Type: Boolean},
	{Type: Category, Levels: []string{"female", "male"}},
	{Type: Category, Levels: []string{"AA", "Zürich", "aa"}, Pooled: true, Aliases: map[string]string{"Zu\u0308rich": "Zürich"}},
	{Type: Number, Lenient: true},
}}

func TestEncoding(t *testing.T) {
	encoder, err := NewRowEncoder(sampleSpec)
	if err != nil {
		t.Fatal(err)
	}
	half := 1e9 + 0.5
	for _, c := range []struct {
		column int
		cell   any
		want   string
	}{
		{0, "1000000000.5", "[0.5]"}, {0, &half, "[0.5]"}, {0, 1_000_000_003, "[3]"}, {0, "1000000000,5", "[0.5]"},
		{0, nil, "[NaN]"}, {0, (*int)(nil), "[NaN]"}, {0, " n/a ", "[NaN]"}, {0, "-", "[NaN]"}, {0, math.Inf(1), "[NaN]"}, {0, "1e300", "[NaN]"},
		{0, "1,234", "could be 1234 or 1.234"}, {0, "lots", "not a number"}, {0, "n", "not a number"}, {0, []int{1}, "a []int is not"},
		{1, "1970-02-02 06:00", "[32.25 2 0 6]"}, {1, time.Date(1970, 1, 1, 18, 0, 0, 0, time.FixedZone("", 6*3600)), "[0.5 1 3 18]"},
		{1, "1/13/1970", "[12 1 1 0]"}, {1, "1/2/1970", "day first or month first"}, {1, "", "[NaN NaN NaN NaN]"},
		{2, "YES", "[1]"}, {2, false, "[0]"}, {2, 1.0, "[1]"}, {2, "maybe", "[NaN] unrecognised"},
		{3, "Male.", "[1]"}, {3, "female", "[0]"}, {3, "other", "[NaN] unrecognised"},
		{4, "AA", "[1 0 0]"}, {4, "aa", "[0 0 1]"}, {4, "ZU\u0308RICH", "[0 1 0]"}, {4, "Oslo", "[0 0 0] unrecognised"}, {4, "?", "[NaN NaN NaN]"},
		{5, true, "[1]"}, {5, "<5", "[NaN] unrecognised"},
	} {
		row, column := make([]float32, encoder.Width), &encoder.Columns[c.column]
		err := column.Value(row, c.cell)
		got := fmt.Sprint(row[column.start:column.end])
		if errors.Is(err, ErrUnrecognised) {
			got += " unrecognised"
		} else if err != nil && strings.Contains(err.Error(), c.want) {
			continue
		}
		if got != c.want {
			t.Errorf("column %d, %#v: got %s, %v; want %s", c.column, c.cell, got, err, c.want)
		}
	}
}

func TestDamagedSpecsAreRefused(t *testing.T) {
	for _, column := range []Column{{Type: "colour"}, {Type: Category}, {Type: Date}, {Type: Date, Parts: []DatePart{"era"}}} {
		if _, err := NewRowEncoder(Spec{Kind: Table, Columns: []Column{column}}); err == nil {
			t.Errorf("%+v was accepted", column)
		}
	}
	for _, channel := range []Channel{{From: []float32{1}}, {From: []float32{1, 1}, To: []float32{0, 1}}} {
		if (Spec{Channels: []Channel{channel}}).Check() == nil {
			t.Errorf("%+v was accepted", channel)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, cell := range []string{"(1,234.5)", "4 Mar 2024 5:05 pm +01", "Zürich", "18:00", "$"} {
		f.Add(cell)
	}
	encoder, _ := NewRowEncoder(sampleSpec)
	f.Fuzz(func(t *testing.T, cell string) {
		row := make([]float32, encoder.Width)
		for i := range encoder.Columns {
			_ = encoder.Columns[i].Text(row, cell, Notation{})
		}
		for _, value := range row {
			if math.IsInf(float64(value), 0) {
				t.Errorf("got %v", row)
			}
		}
	})
}
