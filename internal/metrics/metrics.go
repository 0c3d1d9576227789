// Package metrics scores a classifier's probabilities against true labels.
//
// Every function takes probabilities as a row-major [examples, classes] matrix
// and labels as class indices, one per example.
package metrics

import (
	"fmt"
	"math"
	"strings"
)

// Scores holds every measure that applies to a set of predictions.
type Scores struct {
	Examples int     `json:"examples"`
	Accuracy float64 `json:"accuracy"`
	LogLoss  float64 `json:"log_loss"`

	// The ranking measures take class 1 as positive. They are nil unless there
	// are two classes and both occur. AUPR is the trapezoid area under the
	// precision-recall curve; AveragePrecision is the area under its steps.
	AUROC            *float64 `json:"auroc,omitempty"`
	AUPR             *float64 `json:"aupr,omitempty"`
	AveragePrecision *float64 `json:"average_precision,omitempty"`

	// Confusion counts examples by [true class][predicted class].
	Confusion [][]int `json:"confusion"`
}

// Score computes all the measures.
func Score(probabilities []float32, labels []int, classes int) Scores {
	scores := Scores{
		Examples:  len(labels),
		Accuracy:  Accuracy(probabilities, labels, classes),
		LogLoss:   LogLoss(probabilities, labels, classes),
		Confusion: Confusion(probabilities, labels, classes),
	}
	if classes == 2 {
		if areas, ok := rank(probabilities, labels, classes, 1); ok {
			scores.AUROC, scores.AUPR, scores.AveragePrecision = &areas.roc, &areas.pr, &areas.steps
		}
	}
	return scores
}

// IsAccuracy reports whether the metric of this name is a share, to be shown as a percentage.
func IsAccuracy(name string) bool { return strings.HasSuffix(name, "accuracy") }

// Format writes a metric's value for a person.
func Format(name string, value float64) string {
	if IsAccuracy(name) {
		return fmt.Sprintf("%.2f%%", 100*value)
	}
	return fmt.Sprintf("%.4f", value)
}

// Predicted returns the most probable class of one example, the first on a tie.
func Predicted(probabilities []float32) int {
	best := 0
	for class, p := range probabilities {
		if p > probabilities[best] {
			best = class
		}
	}
	return best
}

// Accuracy returns the share of examples predicted rightly, or 0 if there are none.
func Accuracy(probabilities []float32, labels []int, classes int) float64 {
	right := 0
	for i, label := range labels {
		if Predicted(probabilities[i*classes:][:classes]) == label {
			right++
		}
	}
	return float64(right) / float64(max(len(labels), 1))
}

// leastProbability, the float32 epsilon, keeps one certain mistake from making
// the log loss infinite.
const leastProbability = 0x1p-23

// LogLoss returns the mean negative log probability of the true class, in nats.
func LogLoss(probabilities []float32, labels []int, classes int) float64 {
	sum := 0.0
	for i, label := range labels {
		sum -= math.Log(max(float64(probabilities[i*classes+label]), leastProbability))
	}
	return sum / float64(max(len(labels), 1))
}

// Confusion counts examples by [true class][predicted class].
func Confusion(probabilities []float32, labels []int, classes int) [][]int {
	counts := make([][]int, classes)
	for class := range counts {
		counts[class] = make([]int, classes)
	}
	for i, label := range labels {
		counts[label][Predicted(probabilities[i*classes:][:classes])]++
	}
	return counts
}
