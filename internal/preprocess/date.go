package preprocess

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The date orders. The zero DateOrder means that it is not known.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// pattern is a regular expression that is compiled when first used, so that
// programs which read no tables neither link regexp nor pay for it at start-up.
type pattern struct {
	source   string
	once     sync.Once
	compiled *regexp.Regexp
}

func (p *pattern) groups(text string) []string {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.source) })
	return p.compiled.FindStringSubmatch(text)
}

// dateForms lists the ways to write a date, in lower case. The letters say what
// each group is: year, month, day, or 1 and 2 for a day and month in either order.
// What follows the date is the last group.
var dateForms = [...]struct {
	fields  string
	pattern pattern
}{
	{"ymd", pattern{source: `^(\d{4})[-/.](\d\d?)[-/.](\d\d?)($|[t, ].*)`}},
	{"12y", pattern{source: `^(\d\d?)/(\d\d?)/(\d{4}|\d\d)($|[, ].*)`}},
	{"12y", pattern{source: `^(\d\d?)-(\d\d?)-(\d{4})($|[, ].*)`}},
	{"dmy", pattern{source: `^(\d\d?)\. ?(\d\d?)\. ?(\d{4})($|[, ].*)`}},
	{"dmy", pattern{source: `^(\d\d)\.(\d\d)\.(\d\d)($|[, ].*)`}},
	{"dmy", pattern{source: `^(?:[a-z]+day, )?(\d\d?)(?:st|nd|rd|th)?[- ]([a-z]{3,9})\.?[-, ]+(\d{4}|\d\d)($|[, ].*)`}},
	{"mdy", pattern{source: `^(?:[a-z]+day, )?([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})($|[, ].*)`}},
	{"ym", pattern{source: `^(\d{4})-(\d\d)()$`}},
	{"my", pattern{source: `^([a-z]{3,9})[- ](\d{4})()$`}},
}

// ParseDate reads a trimmed cell as a date, with or without a time. A time without
// a zone is taken as UTC, so the machine's own zone never matters. An unknown
// order is taken as DayFirst.
func ParseDate(cell string, order DateOrder) (time.Time, bool) {
	const shortest, longest = len("1/1/24"), 64
	if len(cell) < shortest || len(cell) > longest || !strings.ContainsAny(cell, "0123456789") {
		return time.Time{}, false
	}
	cell = Fold(cell)
	for f := range dateForms {
		form := &dateForms[f]
		groups := form.pattern.groups(cell)
		if groups == nil {
			continue
		}
		year, month, day := 0, 0, 1
		for i, field := range form.fields {
			switch text := groups[i+1]; {
			case field == 'y':
				year = parseYear(text)
			case field == 'm', field == '1' && order == MonthFirst, field == '2' && order != MonthFirst:
				month = parseMonth(text)
			default:
				day, _ = strconv.Atoi(text)
			}
		}
		date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		if int(date.Month()) != month || date.Day() != day {
			return time.Time{}, false
		}
		return addTime(date, strings.TrimLeft(groups[len(groups)-1], "t, "))
	}
	return time.Time{}, false
}

// parseYear takes two digits to mean 1930 to 2029, as Excel does.
func parseYear(text string) int {
	year, _ := strconv.Atoi(text)
	if len(text) == 2 {
		return 1930 + (year+70)%100
	}
	return year
}

func parseMonth(text string) int {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), text) {
			return int(month)
		}
	}
	return 0
}

var (
	clockForm = pattern{source: `(?i)^(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?\s*(?:([ap])m)?\s*(.*)$`}
	zoneForm  = pattern{source: `^(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?(?: utc)?$`}
)

// parseClock reads a time of day, to the second, and returns what follows it.
func parseClock(text string) (clock time.Duration, rest string, ok bool) {
	groups := clockForm.groups(text)
	if groups == nil {
		return 0, "", false
	}
	hour, minute, second := digitsOrZero(groups[1]), digitsOrZero(groups[2]), digitsOrZero(groups[3])
	switch strings.ToLower(groups[4]) {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	return time.Duration(hour*3600+minute*60+second) * time.Second, groups[5], true
}

func addTime(date time.Time, text string) (time.Time, bool) {
	if text == "" {
		return date, true
	}
	clock, rest, ok := parseClock(text)
	zone := zoneForm.groups(rest)
	if !ok || zone == nil {
		return time.Time{}, false
	}
	offset := digitsOrZero(zone[2])*3600 + digitsOrZero(zone[3])*60
	if zone[1] == "-" {
		offset = -offset
	}
	return date.Add(clock - time.Duration(offset)*time.Second).In(time.FixedZone("", offset)), true
}

func digitsOrZero(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}

// DatePart is a number drawn from a date.
type DatePart string

// The parts of a date. All but Days follow the date's own time zone.
const (
	Days    DatePart = "days"    // since 1970-01-01 UTC, with a fraction
	Month   DatePart = "month"   // 1 to 12
	Weekday DatePart = "weekday" // Monday is 0
	Hour    DatePart = "hour"    // since midnight, with a fraction
)

// Of returns this part of a date.
func (p DatePart) Of(date time.Time) float64 {
	switch p {
	case Month:
		return float64(date.Month())
	case Weekday:
		return float64((date.Weekday() + 6) % 7)
	case Hour:
		hour, minute, second := date.Clock()
		return float64(hour*3600+minute*60+second) / 3600
	}
	return float64(date.Unix()) / secondsPerDay
}
