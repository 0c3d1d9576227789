package tables

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func answersOf(logits []float64) answers {
	a := answers{labels: []int{0, 2}, classes: 3}
	for row := range slices.Chunk(logits, a.classes) {
		total := math.Exp(row[0]) + math.Exp(row[1]) + math.Exp(row[2])
		for _, logit := range row {
			a.probabilities = append(a.probabilities, float32(math.Exp(logit)/total))
		}
	}
	return a
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	losses := map[string]func(answers) float64{
		Supervised: func(a answers) float64 { return math.Log(a.logLoss() + lossFloor) },
		Reinforce:  func(a answers) float64 { return 1 - float64(a.row(0)[0]+a.row(1)[2])/2 }, // the expected error
	}
	const weight, estimates, step = 2, 100, 0.01
	logits := []float64{0.3, -0.5, 1, 0, 0.8, 0.4}
	for method, loss := range losses {
		rng, mean := rand.New(rand.NewPCG(1, 2)), make([]float64, len(logits))
		for range estimates {
			for i, g := range objectives[method](rng, answersOf(logits), weight) {
				mean[i] += float64(g) / estimates
			}
		}
		for i := range logits {
			up, down := slices.Clone(logits), slices.Clone(logits)
			up[i], down[i] = up[i]+step, down[i]-step
			if want := weight * (loss(answersOf(up)) - loss(answersOf(down))) / (2 * step); math.Abs(mean[i]-want) > 0.004 {
				t.Errorf("%s: the gradient at logit %d is %.4f, want %.4f", method, i, mean[i], want)
			}
		}
	}
}
