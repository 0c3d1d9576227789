package synthetic

import (
	"math"
	"slices"
)

// record is a column as someone would write it down.
type record struct {
	cells  variable
	levels int // of a category, whose cells are its levels; 0 for a number
	// meaning is what is left of the measurement in the cells, standardised, for rules to act on.
	meaning variable
}

// The ways to record a measurement.
const (
	asNumber = iota
	asSkewed
	asMostlyZero
	asGrade
	asFlag
	asCategory
)

// chooseRecording decides how the table's columns tend to be recorded. Real tables are often all
// of one kind: measurements, answers to a form, or counts.
func (w *world) chooseRecording() {
	mixed := []float64{asNumber: 3, asSkewed: 2, asMostlyZero: 0.7, asGrade: 1.5, asFlag: 2, asCategory: 1.5}
	measured := []float64{asNumber: 3, asSkewed: 1.5, asMostlyZero: 0.1, asGrade: 0.1}
	answered := []float64{asGrade: 0.7, asFlag: 2, asCategory: 1}
	counted := []float64{asSkewed: 1, asMostlyZero: 2, asGrade: 0.5}
	w.recordings = [][]float64{mixed, measured, answered, counted}[w.pick([]float64{4, 4, 1.5, 0.8})]
	for i := range w.recordings {
		w.recordings[i] *= w.logNormal(0.8)
	}
	w.skew = w.scale(0.25, 1.3)
}

func (w *world) recordAll(measurements []variable) []record {
	return fill(len(measurements), func(j int) record { return w.record(measurements[j]) })
}

func (w *world) record(v variable) record {
	skew := w.skew * w.logNormal(0.4)
	switch w.pick(w.recordings) {
	case asSkewed:
		return w.warped(v, func(x float64) float64 { return math.Exp(skew * min(x, 6)) })
	case asMostlyZero:
		floor := 2*w.Float64() - 0.7
		r := w.warped(v, func(x float64) float64 { return math.Expm1(skew * max(min(x, 6)-floor, 0)) })
		r.meaning = standardise(fill(len(v), func(i int) float64 { return max(r.meaning[i], floor) }))
		return r
	case asGrade:
		return graded(cut(v, w.odds(w.count(3, 10), 0.7)))
	case asFlag:
		return graded(cut(v, w.odds(2, 0.9)))
	case asCategory:
		return w.category(v)
	}
	return record{cells: slices.Clone(v), meaning: v}
}

// warped records f(v). What matters may be the measurement or the number written down.
func (w *world) warped(v variable, f func(float64) float64) record {
	r := record{cells: fill(len(v), func(i int) float64 { return f(v[i]) }), meaning: v}
	if w.chance(0.25) {
		r.meaning = standardise(slices.Clone(r.cells))
	}
	return r
}

func graded(grades []int) record {
	cells := fill(len(grades), func(i int) float64 { return float64(grades[i]) })
	return record{cells: cells, meaning: standardise(slices.Clone(cells))}
}

// category records bands of v under shuffled codes, which are sometimes left to pass for numbers.
func (w *world) category(v variable) record {
	levels := w.count(3, 9)
	bands := cut(w.noisy(v, w.scale(0.1, 1)), w.odds(levels, 0.8))
	r, codes := graded(bands), w.Perm(levels)
	for i, band := range bands {
		r.cells[i] = float64(codes[band])
	}
	if w.chance(0.85) {
		r.levels = levels
	}
	return r
}

// spoil adds outliers, missing cells and wrong labels, each to some tables.
func (w *world) spoil(records []record, labels []int) {
	outliers, gaps := w.chance(0.15), w.chance(0.25)
	for _, r := range records {
		if outliers && r.levels == 0 && w.chance(0.3) {
			for range w.rows / 60 {
				r.cells[w.IntN(w.rows)] *= w.scale(2, 20)
			}
		}
		if gaps && w.chance(0.4) {
			rate, telling := w.scale(0.005, 0.3), w.odds(w.classes, w.scale(0.05, 1))
			for i, label := range labels {
				if w.chance(rate * telling[label]) {
					r.cells[i] = math.NaN()
				}
			}
		}
	}
	if w.chance(0.25) {
		for range int(w.scale(0.005, 0.08) * float64(w.rows)) {
			labels[w.IntN(w.rows)] = labels[w.IntN(w.rows)]
		}
	}
}
