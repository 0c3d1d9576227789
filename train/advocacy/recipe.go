//go:build libtorch

package advocacy

import (
	"math"

	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train"
)

// Traits are what a recipe knows about the data.
type Traits struct {
	Classes    int
	Examples   int // for training, before any limit or split
	Channels   int
	Series     bool
	Mirrorable bool
}

// Defaults returns the recipe's settings for a method and a kind of data.
func (r Recipe) Defaults(method Method, data Traits) Settings {
	s := paperRecipe(method)
	if r == Fast {
		s = fastRecipe(method, data)
	}
	if method == Cooperative {
		s.LabelSmoothing = float64(data.Classes) / float64(data.Classes+1)
	}
	return s
}

// paperRecipe is the paper's section 3.2. The batch, the epoch limit and the L1
// weight, which the paper omits, are those of its authors' code.
func paperRecipe(method Method) Settings {
	return Settings{
		Method: method, Recipe: Paper,
		Settings: train.Settings{
			Seed: 1, Epochs: 100, Batch: 512, Optimizer: train.Adam, LR: 1e-4, Schedule: train.Constant,
			Momentum: 0.9, Patience: 10, Keep: train.KeepBest,
		},
		Validation: 0.1, Gradient: Exact, AdvocateRate: 1, L1: 0.02, Maps: nn.Sigmoid,
	}
}

const (
	// Past this many validation examples, more are worth less than they would be in training.
	fastValidation = 3000
	// A series of this many channels is taken for a record of noisy, overlapping measurements.
	manyChannels = 16
)

// fastRecipe lists its departures from the paper's. They were chosen on validation data.
func fastRecipe(method Method, data Traits) Settings {
	s := paperRecipe(method)
	s.Recipe = Fast
	s.Batch, s.LR, s.Schedule, s.Patience, s.RefreshStatistics = 64, 3e-3, train.OneCycle, 0, 16
	s.Validation = min(s.Validation, math.Ceil(100*fastValidation/float64(data.Examples))/100)
	s.Epochs = data.epochs(240_000, 2, 30)

	switch {
	case !data.Series:
		s.LabelSmoothing, s.Mirror = 0.1, data.Mirrorable
	case data.Channels >= manyChannels:
		// Such records are memorised in a few epochs, and their few validation examples pick no better than the last.
		s.Epochs, s.WeightDecay, s.Keep = data.epochs(32_000, 8, 30), 1, train.KeepLast
		s.Augmentation = Augmentation{Shift: 4, Noise: 0.7, DropChannel: 0.15}
	default:
		s.Noise = 0.1
	}

	if method == Honest {
		s.Gradient, s.CrossGradient = OnePass, 0.3
	}
	if method == Advocacy {
		// At the Judge's own rate, the advocates learn to deceive it faster than it adapts.
		s.Gradient, s.AdvocateRate = Sampled, 0.1
	}
	return s
}

// epochs returns how many it takes to show the network about this many examples.
func (t Traits) epochs(examples float64, least, most int) int {
	return min(max(int(math.Round(examples/float64(t.Examples))), least), most)
}
