package synthetic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// clusters draws the class first and the measurements from it, as with species or diagnoses. A
// class is one or more clouds of hidden factors, each with its own place and spread.
func (w *world) clusters() ([]record, []int) {
	shares, perClass := w.classOdds(), 1
	if w.chance(0.45) {
		perClass = w.count(2, 8)
	}
	labels := fill(w.rows, func(int) int { return w.pick(shares) })
	clouds := fill(w.rows, func(i int) int { return labels[i]*perClass + w.IntN(perClass) })
	apart, scatter, unevenness := w.scale(0.35, 3), w.scale(0.3, 1.5), w.scale(0.05, 0.6)
	factor := func(strength float64) variable {
		places, offsets := w.normal(w.classes), w.normal(w.classes*perClass)
		spreads := w.odds(w.classes*perClass, unevenness*min(2*strength, 1))
		return standardise(fill(w.rows, func(i int) float64 {
			return strength*(places[labels[i]]+scatter*offsets[clouds[i]]) + spreads[clouds[i]]*w.NormFloat64()
		}))
	}
	factors := fill(w.count(1, min(w.sources+1, 14)), func(int) variable { return factor(apart * w.logNormal(0.7)) })
	for range w.IntN(3) { // Nuisances, such as overall size, that move many columns at once.
		factors = append(factors, w.normal(w.rows))
	}
	measurements := w.measure(factors)
	if w.chance(0.5) { // Columns that also tell of the class on their own.
		share := w.Float64()
		for j, strength := range w.relevance(w.sources) {
			floats.Scale(share, measurements[j])
			floats.AddScaled(measurements[j], 1-share, factor(0.7*apart*strength))
			standardise(measurements[j])
		}
	}
	return w.recordAll(measurements), labels
}

// rule draws the measurements first and the class from what was recorded, as with loans or games.
func (w *world) rule() ([]record, []int) {
	measurements := fill(w.sources, func(int) variable { return w.normal(w.rows) })
	switch {
	case w.chance(0.65):
		measurements = w.measure(measurements[:w.count(min(2, w.sources), w.sources)])
	case w.chance(0.4):
		measurements = fill(w.sources, func(int) variable {
			return standardise(fill(w.rows, func(int) float64 { return w.Float64() }))
		})
	}
	records := w.recordAll(measurements)
	causes := fill(w.sources, func(j int) variable { return records[j].meaning })
	relevance := w.relevance(w.sources)
	forms := []func([]variable, []float64) variable{w.mix, w.additive, w.network, w.products, w.trees}
	form, straightShare := forms[w.IntN(len(forms))], w.scale(0.1, 2)
	noise := w.scale(0.03, 1.2)
	if w.chance(0.4) {
		noise = w.scale(0.5, 1.8)
	}
	return records, w.classify(func() variable {
		score := form(causes, relevance)
		floats.AddScaled(score, straightShare, w.mix(causes, relevance))
		return w.noisy(standardise(score), noise)
	})
}

// causalGraph draws a chain of quantities, each a noisy function of earlier ones. The class is cut
// from one of them, so the columns include its causes, its effects and bystanders.
func (w *world) causalGraph() ([]record, []int) {
	nodes := fill(w.count(2, 8), func(int) variable { return w.normal(w.rows) })
	roots, noise, curved, parents := len(nodes), w.scale(0.08, 0.8), w.Float64(), w.count(2, 6)
	for range w.sources + 1 + w.IntN(w.sources) {
		strengths := make([]float64, len(nodes))
		for range parents {
			strengths[w.IntN(len(nodes))] = 1
		}
		node := w.mix(nodes, strengths)
		if w.chance(curved) {
			node = w.bent(node)
		}
		nodes = append(nodes, w.noisy(node, noise*w.logNormal(0.6)))
	}
	nodes = nodes[w.IntN(roots+1):]
	w.Shuffle(len(nodes), func(a, b int) { nodes[a], nodes[b] = nodes[b], nodes[a] })
	hidden := nodes[w.sources:]
	labels := w.classify(func() variable { return w.noisy(hidden[w.IntN(len(hidden))], noise/2) })
	return w.recordAll(nodes[:w.sources]), labels
}

// measure returns one noisy view of the factors per source.
func (w *world) measure(factors []variable) []variable {
	noise, focus, curved := w.scale(0.08, 1.5), w.scale(0.3, 2), w.chance(0.3)
	weights, idle := w.odds(len(factors), 0.5), max(w.Float64()-0.55, 0)
	return fill(w.sources, func(int) variable {
		if w.chance(idle) {
			return w.normal(w.rows)
		}
		strengths := w.odds(len(factors), focus)
		floats.Mul(strengths, weights)
		view := w.mix(factors, strengths)
		if curved && w.chance(0.5) {
			view = w.bent(view)
		}
		return w.noisy(view, noise*w.logNormal(0.5))
	})
}

// classify cuts one score into ordered classes, or lets a score per class compete.
func (w *world) classify(score func() variable) []int {
	shares := w.classOdds()
	if w.classes == 2 || w.chance(0.45) {
		return cut(score(), shares)
	}
	scores := fill(w.classes, func(class int) variable {
		s := score()
		floats.AddConst(0.4*math.Log(shares[class]), s)
		return s
	})
	return fill(w.rows, func(i int) int {
		return floats.MaxIdx(fill(w.classes, func(class int) float64 { return scores[class][i] }))
	})
}

func (w *world) classOdds() []float64 { return w.odds(w.classes, w.scale(0.15, 1.3)) }

// relevance draws how much each of n columns matters, from all alike to one or two alone. The
// greatest is 1.
func (w *world) relevance(n int) []float64 {
	relevance := w.odds(n, w.scale(0.2, 2))
	if w.chance(0.3) {
		for _, j := range w.Perm(n)[w.count(1, n):] {
			relevance[j] = 0
		}
	}
	floats.Scale(1/slices.Max(relevance), relevance)
	return relevance
}

func (w *world) additive(causes []variable, relevance []float64) variable {
	return w.mix(fill(len(causes), func(j int) variable { return w.bent(causes[j]) }), relevance)
}

func (w *world) network(causes []variable, relevance []float64) variable {
	units := fill(w.count(2, 12), func(int) variable { return w.bent(w.mix(causes, relevance)) })
	return w.mix(units, w.odds(len(units), 0))
}

func (w *world) products(causes []variable, relevance []float64) variable {
	terms := fill(w.count(1, 6), func(int) variable {
		a, b, shift := causes[w.pick(relevance)], causes[w.pick(relevance)], w.NormFloat64()
		return standardise(fill(w.rows, func(i int) float64 { return (a[i] + shift) * b[i] }))
	})
	return w.mix(terms, w.odds(len(terms), 0))
}

// trees sums a few conjunctions of thresholds, as the leaves of decision trees do.
func (w *world) trees(causes []variable, relevance []float64) variable {
	leaves := fill(w.count(2, 12), func(int) variable {
		leaf := slices.Repeat(variable{1}, w.rows)
		for range w.count(2, 4) {
			cause, side := causes[w.pick(relevance)], w.NormFloat64()
			threshold := cause[w.IntN(w.rows)]
			for i, value := range cause {
				if side*(value-threshold) < 0 {
					leaf[i] = 0
				}
			}
		}
		return leaf
	})
	return w.mix(leaves, w.odds(len(leaves), 0))
}
