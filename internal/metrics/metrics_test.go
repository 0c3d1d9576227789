package metrics

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func twoClasses(positive ...float32) (probabilities []float32) {
	for _, p := range positive {
		probabilities = append(probabilities, 1-p, p)
	}
	return probabilities
}

// The expected values are scikit-learn's.
func TestScoreWithTies(t *testing.T) {
	got := Score(twoClasses(0.125, 0.375, 0.375, 0.75, 0.75, 0.875, 0.25), []int{0, 0, 1, 1, 0, 1, 0}, 2)
	for name, pair := range map[string][2]float64{
		"accuracy": {got.Accuracy, 0.7142857143}, "log loss": {got.LogLoss, 0.5256505962}, "AUROC": {*got.AUROC, 0.8333333333},
		"AUPR": {*got.AUPR, 0.8222222222}, "average precision": {*got.AveragePrecision, 0.7555555556},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, pair[0], pair[1])
		}
	}
	if want := [][]int{{3, 1}, {1, 2}}; !reflect.DeepEqual(got.Confusion, want) {
		t.Errorf("confusion is %v, want %v", got.Confusion, want)
	}
}

func TestScoreStaysFinite(t *testing.T) {
	got := Score(twoClasses(1, 1), []int{0, 0}, 2)
	if got.AUROC != nil || math.IsInf(got.LogLoss, 0) || Score(nil, nil, 3).Accuracy != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAUROCIsTheShareOfPairsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		labels := append(rapid.SliceOf(rapid.IntRange(0, 1)).Draw(t, "labels"), 0, 1)
		scores := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0.25, 0.5, 1}), len(labels), len(labels)).Draw(t, "scores")
		var inOrder, pairs float64
		for i := range labels {
			for j := range labels {
				if labels[i] > labels[j] {
					pairs++
					if scores[i] > scores[j] {
						inOrder++
					} else if scores[i] == scores[j] {
						inOrder += 0.5
					}
				}
			}
		}
		if got := MeanAUROC(twoClasses(scores...), labels, 2); math.Abs(got-inOrder/pairs) > 1e-12 {
			t.Fatalf("got %v, want %v", got, inOrder/pairs)
		}
	})
}
