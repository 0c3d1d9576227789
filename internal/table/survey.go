package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/moot/moot/internal/preprocess"
)

// survey is what one column was found to hold.
type survey struct {
	source
	column  preprocess.Column
	ignored string // the reason, if it is
	levels  []level
	missing int
	strays  tally // text among numbers or dates
}

// tally counts cells of some kind, and keeps the first for a message.
type tally struct {
	count int
	first string
}

func (c *tally) add(t *Table, row int, cell string) {
	if c.count++; c.count == 1 {
		c.first = fmt.Sprintf("%.40q (%s)", cell, t.place(t.rows[row]))
	}
}

const (
	// fewValues is the most distinct numbers that may be codes and not quantities.
	fewValues = 12
	counter   = "counts the rows"
)

func (t *Table) survey(j int, role role) (survey, error) {
	s := survey{source: source{at: j}, column: preprocess.Column{Name: t.Names[j], Position: j + 1}}
	if role == label || role == ignored {
		s.ignored = "as asked"
		return s, nil
	}
	numbers := make([]float64, 0, t.Len())
	if j < len(t.rows[0].numbers) && role != forcedCategory {
		for _, r := range t.rows {
			if value := r.numbers[j]; math.Abs(value) <= math.MaxFloat64 {
				numbers = append(numbers, value)
			}
		}
		s.missing = t.Len() - len(numbers)
		s.asQuantities(t, numbers, role == forcedNumber)
		return s, nil
	}
	cells := t.column(j)
	others := map[string]int{} // the cells that are neither numbers nor placeholders
	for _, cell := range cells {
		if value, ok := parseAnyNumber(cell); ok {
			numbers = append(numbers, value)
		} else if !preprocess.IsPlaceholder(cell) {
			others[cell]++
		}
	}
	dates, words, distinctDates := 0, 0, 0
	for cell, n := range others {
		if isDate(cell) {
			dates, distinctDates = dates+n, distinctDates+1
		} else {
			words += n
		}
	}
	var err error
	switch {
	case role == forcedCategory:
		s.asText(cells, true)
	case role == forcedNumber || mostly(len(numbers), dates+words, func() int { return distinct(numbers) }):
		err = s.asNumbers(t, cells, numbers, role == forcedNumber)
	case mostly(dates, len(numbers)+words, func() int { return distinctDates }):
		err = s.asDates(t, cells)
	default:
		s.asText(cells, false)
	}
	return s, err
}

// mostly decides whether a column is of a type that some cells fit and others do
// not. A few strays are slips. Many, among few distinct values, make a category:
// 2, 3, 4, "5 or more".
func mostly(fitting, strays int, distinct func() int) bool {
	return fitting > strays && (strays <= max(1, fitting/20) || distinct() > fewValues)
}

func distinct(numbers []float64) int {
	sorted := slices.Clone(numbers)
	slices.Sort(sorted)
	return len(slices.Compact(sorted))
}

// tallyUnread counts the cells that parse does not take.
func (s *survey) tallyUnread(t *Table, cells []string, parse func(cell string) bool) {
	for i, cell := range cells {
		switch {
		case parse(cell):
		case preprocess.IsPlaceholder(cell):
			s.missing++
		default:
			s.strays.add(t, i, cell)
		}
	}
	s.column.Lenient = s.strays.count > 0
}

// asNumbers takes the values that the cells have with a decimal point, where they have one.
func (s *survey) asNumbers(t *Table, cells []string, values []float64, forced bool) (err error) {
	if s.notation.Decimal, err = t.decimalMark(s.at, cells); err != nil {
		return err
	}
	if s.notation.Decimal != preprocess.Point || len(values) < len(cells) {
		values = values[:0]
		s.tallyUnread(t, cells, func(cell string) bool {
			value, ok := preprocess.ParseNumber(cell, s.notation.Decimal)
			if ok {
				values = append(values, value)
			}
			return ok
		})
	}
	s.asQuantities(t, values, forced)
	return nil
}

// asQuantities takes a column's numbers, and ignores it if they only identify rows.
func (s *survey) asQuantities(t *Table, values []float64, forced bool) {
	s.column.Type = preprocess.Number
	s.ignoreIfFlat(values, t.Len())
	if len(values) == t.Len() {
		s.numbers = values
	}
	if s.ignored != "" || slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) {
		return
	}
	n, kinds, least := len(values), distinct(values), slices.Min(values)
	switch {
	case forced:
	case kinds*10 >= n*9 && n >= 4 && t.Header && namesID(s.column):
		s.ignored = "an id"
	case kinds == t.Len() && slices.Max(values)-least < 1.1*float64(n) && (n >= 100 || n >= 10 && (least == 0 || least == 1)):
		s.ignored = counter
	case kinds <= fewValues && kinds*2 <= n:
		s.column.Lenient = true // these may be codes, and text a code not seen before
	}
}

var idName = regexp.MustCompile(`(?i:(^|[^\pL])(id|key|uid|uuid|rowid|idx|nr|no\.?|#)$|^id[^\pL]|^(index|row|row.?num(ber)?|number|record|serial.*|unnamed: 0)$|(account|customer|order|invoice|phone|serial|ticket|case|record|patient).?(number|num)$|phone$)|\p{Ll}(Id|ID)$`)

func namesID(c preprocess.Column) bool {
	return idName.MatchString(c.Name) || c.Position == 1 && c.Name == unnamed(0)
}

// keepCounterIfAlone takes consecutive numbers for a quantity after all, when
// there is nothing else to learn from.
func keepCounterIfAlone(surveys []survey) {
	if slices.ContainsFunc(surveys, func(s survey) bool { return s.ignored == "" }) {
		return
	}
	for i := range surveys {
		if surveys[i].ignored == counter {
			surveys[i].ignored = ""
		}
	}
}

// ignoreIfFlat ignores a column without information, and otherwise sets its origin.
// One value with gaps is kept, since the gaps inform.
func (s *survey) ignoreIfFlat(values []float64, rows int) {
	if len(values) < min(2, rows) {
		s.ignored = "empty"
		if len(values) > 0 {
			s.ignored = "only one cell is filled"
		}
		return
	}
	least, most := slices.Min(values), slices.Max(values)
	switch spread := most - least; {
	case spread == 0 && len(values) == rows:
		s.ignored = "constant"
	case spread > 0 && min(math.Abs(least), math.Abs(most)) > 1e3*spread:
		// A power of two above the spread is exact, and gives away no cell.
		_, exponent := math.Frexp(spread)
		s.column.Origin = math.Ldexp(math.Floor(math.Ldexp(least, -exponent-1)), exponent+1)
	}
}

func (s *survey) asDates(t *Table, cells []string) (err error) {
	s.column.Type = preprocess.Date
	if s.notation.Order, err = t.dateOrder(s.at, cells, ""); err != nil {
		return err
	}
	s.column.Order = s.notation.Order
	var dates []time.Time
	var days []float64
	s.tallyUnread(t, cells, func(cell string) bool {
		date, ok := preprocess.ParseDate(cell, s.notation.Order)
		if ok {
			dates, days = append(dates, date), append(days, preprocess.Days.Of(date))
		}
		return ok
	})
	if s.ignoreIfFlat(days, len(cells)); s.ignored != "" {
		return nil
	}
	// A cycle is worth an input once the dates go round it about twice.
	span := slices.Max(days) - slices.Min(days)
	s.column.Parts = []preprocess.DatePart{preprocess.Days}
	for _, cycle := range []struct {
		part preprocess.DatePart
		days float64
	}{{preprocess.Month, 365}, {preprocess.Weekday, 7}, {preprocess.Hour, 1}} {
		varies := slices.ContainsFunc(dates, func(d time.Time) bool { return cycle.part.Of(d) != cycle.part.Of(dates[0]) })
		if varies && span >= 1.5*cycle.days {
			s.column.Parts = append(s.column.Parts, cycle.part)
		}
	}
	return nil
}

func (s *survey) reading() Reading {
	if s.ignored != "" {
		return Reading{s.column.Name, "ignored", s.ignored}
	}
	var details []string
	add := func(when bool, detail string) {
		if when {
			details = append(details, detail)
		}
	}
	add(len(s.column.Levels) > 0, list(s.column.Levels))
	add(s.column.Pooled, count(len(s.levels)-len(s.column.Levels), "rarer value")+" pooled")
	add(len(s.column.Parts) > 0, "as "+strings.ReplaceAll(strings.Trim(fmt.Sprint(s.column.Parts), "[]"), " ", ", "))
	add(s.notation.Order != "", string(s.notation.Order))
	add(s.notation.Decimal == preprocess.Comma, "decimal comma")
	add(s.missing > 0, fmt.Sprint(s.missing, " missing"))
	add(s.strays.count > 0, fmt.Sprintf("%s of text taken as missing, such as %s", count(s.strays.count, "cell"), s.strays.first))
	return Reading{s.column.Name, string(s.column.Type), strings.Join(details, "; ")}
}
