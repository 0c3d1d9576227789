package table

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/moot/moot/internal/preprocess"
)

// maxLevels is the most values of one category that get an input.
const maxLevels = 100

// level is one value of a text column, under all its spellings.
type level struct {
	name      string // the commonest spelling
	spellings []string
	count     int
}

// levelKey is the same for spellings of one value. Codes of one or two letters
// keep their case, which often matters: the genotypes AA, Aa and aa.
func levelKey(cell string) string {
	plain := preprocess.Plain(norm.NFC.String(cell))
	if _, boolean := preprocess.ParseBoolean(plain); utf8.RuneCountInString(plain) <= 2 && !boolean {
		return plain
	}
	return strings.ToLower(plain)
}

// groupLevels returns a column's values, commonest first, and counts its missing cells.
func groupLevels(cells []string) (levels []level, missing int) {
	counts := map[string]int{}
	for _, cell := range cells {
		counts[cell]++
	}
	spellings := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	naIsCode := allCodes(spellings)
	byKey := map[string]int{}
	for _, spelling := range spellings {
		if preprocess.IsMissing(spelling) && (spelling != "NA" || !naIsCode) {
			missing += counts[spelling]
			continue
		}
		key := levelKey(spelling)
		at, known := byKey[key]
		if !known {
			at, byKey[key], levels = len(levels), len(levels), append(levels, level{name: spelling})
		}
		levels[at].spellings = append(levels[at].spellings, spelling)
		levels[at].count += counts[spelling]
	}
	slices.SortFunc(levels, func(a, b level) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.name, b.name)) })
	return levels, missing
}

// allCodes reports values that are codes in capitals, such as EU and APAC, among
// which NA is North America or Namibia.
func allCodes(spellings []string) bool {
	pairs := 0
	for _, s := range spellings {
		_, boolean := preprocess.ParseBoolean(s)
		switch {
		case preprocess.IsMissing(s):
		case boolean || len(s) > 5 || strings.ContainsFunc(s, func(r rune) bool { return r < 'A' || r > 'Z' }):
			return false
		case len(s) == 2:
			pairs++
		}
	}
	return pairs > 0
}

// leastCount is how many rows must share a value for the model to name it. The
// model is handed around, so it must not name what belongs to a row or two.
func leastCount(rows int) int {
	if rows < 30 {
		return 2
	}
	return min(max(3, rows/100), 25)
}

func (s *survey) asText(cells []string, forced bool) {
	s.levels, s.missing = groupLevels(cells)
	s.column.Type = preprocess.Category
	kinds, present := len(s.levels), len(cells)-s.missing
	common := 0
	for common < min(kinds, maxLevels) && s.levels[common].count >= leastCount(len(cells)) {
		common++
	}
	switch {
	case kinds == 0:
		s.ignored = "empty"
	case kinds == 1 && s.missing == 0:
		s.ignored = "constant"
	case areBoolean(s.levels):
		s.column.Type = preprocess.Boolean
	case !forced && kinds > 3 && (kinds*2 > present || kinds > 20 && kinds*5 > present && s.levels[0].count*10 < present):
		s.ignored = "ids or free text"
	case common == 0:
		s.ignored = "no value recurs often enough"
	default:
		s.keepLevels(common)
	}
}

// areBoolean wants both truth values, and no initials that could be codes for
// different things, as f and n are.
func areBoolean(levels []level) bool {
	initials := map[bool]byte{}
	for _, l := range levels {
		truth, ok := preprocess.ParseBoolean(l.name)
		if !ok {
			return false
		}
		if word := preprocess.Fold(l.name); len(word) == 1 {
			if initials[truth] != 0 {
				return false
			}
			initials[truth] = word[0]
		}
	}
	first, _ := preprocess.ParseBoolean(levels[0].name)
	return slices.ContainsFunc(levels, func(l level) bool { truth, _ := preprocess.ParseBoolean(l.name); return truth != first })
}

// keepLevels gives inputs to the n commonest levels.
func (s *survey) keepLevels(n int) {
	c := &s.column
	c.Levels, c.Aliases, c.Pooled = nil, map[string]string{}, n < len(s.levels)
	for _, l := range s.levels[:n] {
		name := norm.NFC.String(l.name)
		c.Levels = append(c.Levels, name)
		if decomposed := norm.NFD.String(name); decomposed != name {
			c.Aliases[decomposed] = name
		}
	}
	slices.Sort(c.Levels)
}

// fitLevels pools more of the largest categories until the inputs are within the budget.
func fitLevels(surveys []survey, budget int) {
	for limit := maxLevels / 2; limit > 0; limit /= 2 {
		inputs := 0
		for _, s := range surveys {
			if s.ignored == "" {
				inputs += len(s.column.Inputs())
			}
		}
		if inputs <= budget {
			return
		}
		for i := range surveys {
			if len(surveys[i].column.Levels) > limit {
				surveys[i].keepLevels(limit)
			}
		}
	}
}
