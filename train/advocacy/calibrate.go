//go:build libtorch

package advocacy

import (
	"context"
	"math"
)

// calibrate is temperature scaling, folded into the Judge's last layer. It changes
// no prediction, but undoes the low confidence that label smoothing leaves.
func (t *trainer) calibrate(ctx context.Context) error {
	probabilities, err := t.predict(ctx, t.validation)
	if err != nil {
		return err
	}
	factor := logitScale(probabilities, t.validation.Labels(), t.net.Config.Classes)
	for _, p := range t.net.Head().Params() {
		t.model.Weights.Get(p).Detach().ScaleInPlace(factor)
	}
	return nil
}

// logitScale returns the factor on the logits that minimises the log loss. Targets
// are softened by one example's worth, or a set without a mistake would ask for certainty.
func logitScale(probabilities []float32, labels []int, classes int) float64 {
	doubt := 1 / float64(len(labels)+1)
	slope := func(factor float64) (sum float64) {
		for example, label := range labels {
			var total, expected, targeted float64
			for class, p := range probabilities[example*classes:][:classes] {
				logit := math.Log(max(float64(p), math.SmallestNonzeroFloat32))
				weight := math.Exp(factor * logit)
				total += weight
				expected += weight * logit
				targeted += logit * (doubt/float64(classes) + (1-doubt)*indicator(class == label))
			}
			sum += expected/total - targeted
		}
		return sum
	}
	// The loss is convex in the factor, so bisect its slope.
	low, high := 1.0/16, 16.0
	for range 20 {
		if middle := math.Sqrt(low * high); slope(middle) > 0 {
			high = middle
		} else {
			low = middle
		}
	}
	return math.Sqrt(low * high)
}
