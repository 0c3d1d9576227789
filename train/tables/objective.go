// Package tables meta-trains the table generator, on synthetic tables only.
//
// The generator reads a table's in-hand rows and emits a classifier, which is scored on oracle rows
// that the generator never sees. The two methods differ in what the oracle tells the trainer.
package tables

import (
	"math/rand/v2"

	"github.com/moot/moot/internal/metrics"
)

// The training methods.
const (
	// Supervised back-propagates the log loss on the oracle rows.
	Supervised = "supervised"
	// Reinforce hears only the accuracy of sampled answers.
	Reinforce = "reinforce"
)

// answers are a classifier's probabilities for the oracle rows, with the true classes.
type answers struct {
	probabilities []float32 // [rows, classes]
	labels        []int
	classes       int
}

func (a answers) row(i int) []float32 { return a.probabilities[i*a.classes : (i+1)*a.classes] }

func (a answers) logLoss() float64 { return metrics.LogLoss(a.probabilities, a.labels, a.classes) }

// An objective returns weight times the gradient of its loss with respect to the logits behind the
// answers. libtorch carries that back through the classifier and the generator.
type objective func(rng *rand.Rand, a answers, weight float64) []float32

var objectives = map[string]objective{Supervised: supervised, Reinforce: reinforce}

// lossFloor keeps a task that is nearly solved from outweighing the rest.
const lossFloor = 0.15

// supervised descends log(log loss + lossFloor), so that easy and hard tasks count alike.
func supervised(_ *rand.Rand, a answers, weight float64) []float32 {
	scale := float32(weight / (a.logLoss() + lossFloor) / float64(len(a.labels)))
	gradient := make([]float32, len(a.probabilities))
	for i, p := range a.probabilities {
		gradient[i] = scale * p
	}
	for i, label := range a.labels {
		gradient[i*a.classes+label] -= scale
	}
	return gradient
}

// samples is the paper's number of draws for one estimate.
const samples = 1000

// reinforce ascends the expected accuracy of answers drawn from the classifier, by the mean over
// the draws of (accuracy − baseline)·∇log p(answers). The baseline is the mean of the other draws,
// so the estimate is unbiased.
func reinforce(rng *rand.Rand, a answers, weight float64) []float32 {
	// ∇log p is the draw, one-hot, less the probabilities. The latter cancel, as advantages sum to 0.
	drawn, rewarded := make([]float64, len(a.probabilities)), make([]float64, len(a.probabilities))
	picks, meanReward := make([]int, len(a.labels)), 0.0
	for range samples {
		reward := 0.0
		for i, label := range a.labels {
			if picks[i] = draw(rng, a.row(i)); picks[i] == label {
				reward += 1 / float64(len(a.labels))
			}
		}
		for i, class := range picks {
			drawn[i*a.classes+class]++
			rewarded[i*a.classes+class] += reward
		}
		meanReward += reward / samples
	}
	gradient := make([]float32, len(drawn))
	for i := range gradient {
		gradient[i] = float32(-weight * (rewarded[i] - meanReward*drawn[i]) / (samples - 1))
	}
	return gradient
}

func draw(rng *rand.Rand, probabilities []float32) int {
	left := rng.Float32()
	for class, p := range probabilities {
		if left -= p; left < 0 {
			return class
		}
	}
	return len(probabilities) - 1
}
