package preprocess

import (
	"strings"
	"unicode"
)

// Trim removes the spaces and invisible characters around a cell.
func Trim(cell string) string {
	if n := len(cell); n > 0 && cell[0] > ' ' && cell[0] < 0x7f && cell[n-1] > ' ' && cell[n-1] < 0x7f {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\u200b' || r == '\ufeff'
	})
}

// Plain removes the differences of typing that are not of meaning: full-width
// forms, runs and kinds of space, a closing full stop, and the ".0" that
// spreadsheets and data frames add to whole numbers.
func Plain(cell string) string {
	cell = strings.Join(strings.Fields(strings.Map(narrow, Trim(cell))), " ")
	whole, zeros, found := strings.Cut(cell, ".")
	if found && whole != "" && strings.Trim(zeros, "0") == "" && (zeros == "" || isDigits(strings.TrimPrefix(whole, "-"))) {
		return whole
	}
	return cell
}

// Fold is Plain without letter case.
func Fold(cell string) string { return strings.ToLower(Plain(cell)) }

func narrow(r rune) rune {
	switch {
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	case r == '−' || r == '–':
		return '-'
	}
	return r
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// IsMissing reports whether a trimmed cell stands for no value, in a column of any type.
func IsMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", `\n`,
		"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!":
		return true
	}
	return false
}

// IsPlaceholder reports whether a trimmed cell stands for no value among numbers
// or dates. Among text, "-" and "none" are values like any other.
func IsPlaceholder(cell string) bool {
	switch strings.ToLower(cell) {
	case "-", "--", "–", "—", ".", "..", "none", "nil", "nat", "missing", "unknown",
		"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity":
		return true
	}
	return IsMissing(cell)
}

// ParseBoolean reads true and false, yes and no, and their initials, in any case.
func ParseBoolean(cell string) (value, ok bool) {
	switch Fold(cell) {
	case "true", "t", "yes", "y":
		return true, true
	case "false", "f", "no", "n":
		return false, true
	}
	return false, false
}
