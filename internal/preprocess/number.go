package preprocess

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Decimal is the mark between a number's whole part and its fraction.
type Decimal string

// The decimal marks. The zero Decimal means that it is not known.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// ParseNumber reads a trimmed cell as a finite number, written as spreadsheets
// and people do: "1,234.5", "(12)", "12-", "$5", "5%" (0.05), or a time of day
// such as "18:00" (0.75). An unknown mark is taken as Point.
func ParseNumber(cell string, mark Decimal) (float64, bool) {
	point, group := byte('.'), byte(',')
	if mark == Comma {
		point, group = group, point
	}
	if value, ok := parsePlain(cell, point); ok {
		return value, true
	}
	if point == '.' && isScientific(cell) {
		if value, err := strconv.ParseFloat(cell, 64); err == nil {
			return value, true
		}
	}
	if !strings.ContainsFunc(cell, unicode.IsDigit) {
		return 0, false
	}
	cell = strings.Map(narrow, cell)
	if strings.Contains(cell, ":") {
		clock, rest, ok := parseClock(cell)
		return clock.Seconds() / secondsPerDay, ok && rest == ""
	}
	cell, negative := cutSign(cell)
	cell, percent := strings.CutSuffix(cell, "%")
	digits, ok := ungroup(strings.TrimSpace(cell), point, group)
	if !ok {
		return 0, false
	}
	if percent {
		digits += "e-2"
	}
	value, err := strconv.ParseFloat(digits, 64)
	if negative {
		value = -value
	}
	return value, err == nil
}

// parsePlain reads the usual short number. Up to 15 digits and the power of ten
// are both exact, so the quotient is correctly rounded, as ParseFloat's result is.
func parsePlain(cell string, point byte) (float64, bool) {
	cell, negative := strings.CutPrefix(cell, "-")
	if len(cell) > 15 {
		return 0, false
	}
	mantissa, places := int64(0), -1
	for i := range len(cell) {
		switch c := cell[i]; {
		case c >= '0' && c <= '9':
			mantissa = mantissa*10 + int64(c-'0')
		case c == point && places < 0 && len(cell) > 1:
			places = len(cell) - 1 - i
		default:
			return 0, false
		}
	}
	if negative {
		mantissa = -mantissa
	}
	return float64(mantissa) / math.Pow10(max(places, 0)), cell != ""
}

// isScientific keeps "inf", hexadecimal and underscores away from ParseFloat.
func isScientific(cell string) bool {
	for i := range len(cell) {
		if c := cell[i]; (c < '0' || c > '9') && c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return false
		}
	}
	return len(cell) > 1
}

// cutSign removes a sign, in any of its forms, and a currency symbol.
func cutSign(cell string) (rest string, negative bool) {
	trim := func(text string) string {
		return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) })
	}
	cell = trim(cell)
	switch {
	case strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, ")"):
		return trim(cell[1 : len(cell)-1]), true
	case strings.HasPrefix(cell, "-"):
		return trim(cell[1:]), true
	case strings.HasSuffix(cell, "-"):
		return trim(cell[:len(cell)-1]), true
	}
	return trim(strings.TrimPrefix(cell, "+")), false
}

// ungroup rewrites an unsigned number for ParseFloat. Thousands separators count
// only where they belong, which is what tells "1,5" from "1,500".
func ungroup(cell string, point, group byte) (string, bool) {
	mantissa, exponent := cell, ""
	if at := strings.IndexAny(cell, "eE"); at >= 0 {
		mantissa, exponent = cell[:at], cell[at:]
	}
	whole, fraction, _ := strings.Cut(mantissa, string(point))
	if fraction != "" && !isDigits(fraction) || strings.Contains(exponent, "_") {
		return "", false
	}
	if whole == "" || isDigits(whole) {
		return whole + "." + fraction + exponent, true
	}
	groups := strings.Split(strings.Map(func(r rune) rune {
		if r == rune(group) || r == '\'' || r == '’' || unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, whole), " ")
	for i, digits := range groups {
		fits := len(digits) == 3 || len(digits) == 2 && i < len(groups)-1 // 12,34,567 in India
		if i == 0 {
			fits = len(digits) <= 3 && !strings.HasPrefix(digits, "0")
		}
		if !fits || !isDigits(digits) {
			return "", false
		}
	}
	return strings.Join(groups, "") + "." + fraction, exponent == ""
}
