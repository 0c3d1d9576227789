package train

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Divergence is the error of a run whose weights have become worthless. It says how that showed.
type Divergence string

func (d Divergence) Error() string { return string(d) }

// StopOnDivergence ends the loop with a [Divergence] when a metric is not finite,
// or when the recent training loss passes limit. A limit of 0 is no limit.
// It must precede the hooks that save anything.
func StopOnDivergence(limit float64) Hook {
	return Hook{
		AfterStep: func(l *Loop) error {
			if limit > 0 && l.RecentLoss > limit {
				return Divergence(fmt.Sprintf("the training loss had risen to %.3g by step %d", l.RecentLoss, l.Step))
			}
			return checkFinite("training", l.Sums, l.Step)
		},
		AfterEpoch: func(l *Loop) error {
			return checkFinite("validation", l.History[len(l.History)-1].Validation, l.Step)
		},
	}
}

func checkFinite(stage string, metrics Metrics, step int) error {
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		if value := metrics[name]; math.IsNaN(value) || math.IsInf(value, 0) {
			return Divergence(fmt.Sprintf("the %s %s was %v at step %d", stage, name, value, step))
		}
	}
	return nil
}
