package metrics

import (
	"cmp"
	"slices"
)

// MeanAUROC returns the mean one-against-rest area under the ROC curve, over
// the classes that occur. With fewer than two it returns chance, 0.5.
func MeanAUROC(probabilities []float32, labels []int, classes int) float64 {
	sum, count := 0.0, 0
	for class := range classes {
		if areas, ok := rank(probabilities, labels, classes, class); ok {
			sum += areas.roc
			count++
		}
	}
	if count == 0 {
		return 0.5
	}
	return sum / float64(count)
}

// areas lie under the ROC curve, and under the precision-recall curve drawn
// with straight lines and with steps.
type areas struct{ roc, pr, steps float64 }

// rank lowers a threshold through the probabilities of one class; tied examples
// cross it together. It reports false if no example, or all, are of that class.
func rank(probabilities []float32, labels []int, classes, class int) (areas, bool) {
	type example struct {
		score    float32
		positive bool
	}
	examples := make([]example, len(labels))
	positives := 0.0
	for i, label := range labels {
		examples[i] = example{probabilities[i*classes+class], label == class}
		if label == class {
			positives++
		}
	}
	negatives := float64(len(labels)) - positives
	if positives == 0 || negatives == 0 {
		return areas{}, false
	}
	slices.SortFunc(examples, func(a, b example) int { return cmp.Compare(b.score, a.score) })

	var sum areas
	var hits, lastHits, lastMisses float64
	lastPrecision := 1.0
	for i, e := range examples {
		if e.positive {
			hits++
		}
		if i+1 < len(examples) && examples[i+1].score == e.score {
			continue
		}
		misses, precision := float64(i+1)-hits, hits/float64(i+1)
		sum.roc += (misses - lastMisses) * (hits + lastHits) / 2
		sum.pr += (hits - lastHits) * (precision + lastPrecision) / 2
		sum.steps += (hits - lastHits) * precision
		lastHits, lastMisses, lastPrecision = hits, misses, precision
	}
	return areas{sum.roc / (positives * negatives), sum.pr / positives, sum.steps / positives}, true
}
