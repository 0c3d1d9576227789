package evidence

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// curveSteps is the number of equal steps in which sites are deleted or inserted.
const curveSteps = 20

// ranking lists sites from the highest score down. Ties fall in random order, so
// that a flat map is judged as a random one and gains nothing from reading order.
func ranking(rng *rand.Rand, scores []float64) []int {
	order := rng.Perm(len(scores))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return order
}

// trace returns the referee's probability of the predicted class as the sites are
// set to zero in the given order, and as they are put back, in the same order,
// into an example of zeros. Zero is what a map of 0 shows the Judge: black, or a
// series' typical value.
func trace(ctx context.Context, referee Classifier, e Explanation, order []int) (deletion, insertion []float64, err error) {
	deleted, inserted := slices.Clone(e.Input), make([]float32, len(e.Input))
	batch := make([]float32, 0, 2*(curveSteps+1)*len(e.Input))
	moved := 0
	for step := range curveSteps + 1 {
		for ; moved < len(order)*step/curveSteps; moved++ {
			for i := order[moved]; i < len(e.Input); i += len(order) {
				deleted[i], inserted[i] = 0, e.Input[i]
			}
		}
		batch = append(append(batch, deleted...), inserted...)
	}
	probabilities, err := referee(ctx, batch)
	if err != nil {
		return nil, nil, err
	}
	classes, class := len(e.Probabilities), e.Class()
	for pair := range slices.Chunk(probabilities, 2*classes) {
		deletion = append(deletion, float64(pair[class]))
		insertion = append(insertion, float64(pair[classes+class]))
	}
	return deletion, insertion, nil
}

// area integrates a curve over 0 to 1 by the trapezoid rule.
func area(curve []float64) float64 {
	return (floats.Sum(curve) - (curve[0]+curve[len(curve)-1])/2) / float64(len(curve)-1)
}
