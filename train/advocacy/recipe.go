//go:build libtorch

package advocacy

import (
	"math"

	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train"
)

// Traits are what a recipe knows about the data.
type Traits struct {
	Classes    int
	Examples   int   // for training, before any limit or split
	Shape      []int // of one example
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

// Sizes of training set, in examples, at which the fast recipe changes.
const (
	// Below this, a validation set would cost more than it told.
	tooFewToValidate = 500
	// Below this, a network has the epochs to memorise its examples unless they are distorted.
	fewExamples = 10_000
	// Past this many validation examples, more are worth less than they would be in training.
	mostValidation = 3000
)

// fastBatchValues bounds a batch's evidence, and so a step's memory, to about 2.5 GB: some 150 bytes a value.
const fastBatchValues = 1 << 24

// A series of this many channels is taken for a record of noisy, overlapping measurements.
const manyChannels = 16

// fastRecipe lists its departures from the paper's.
func fastRecipe(method Method, data Traits) Settings {
	s := paperRecipe(method)
	s.Recipe = Fast
	s.LR, s.Schedule, s.Patience, s.RefreshStatistics = 3e-3, train.OneCycle, 0, 16
	s.Calibrate = true
	s.suitSize(data.Examples)
	if len(data.Shape) == 2 {
		s.suitSeries(data)
	} else {
		s.suitImages(data)
	}
	for s.Batch > 2 && s.Batch*data.Classes*sizes.Product(data.Shape) > fastBatchValues {
		s.Batch /= 2
	}
	if method == Honest {
		s.Gradient, s.CrossGradient, s.Grounding, s.Probe = OnePass, 0.3, 1, true
	}
	if method == Advocacy {
		// At the Judge's own rate, the advocates learn to deceive it faster than it adapts.
		s.Gradient, s.AdvocateRate = Sampled, 0.1
	}
	return s
}

func (s *Settings) suitSize(examples int) {
	// Ten times the examples take a quarter of the epochs: 282 for 50, and 4 for 60,000.
	s.Epochs = min(max(int(math.Round(4*math.Pow(60_000/float64(examples), 0.6))), 2), 300)
	s.Batch = 64
	s.Validation = min(s.Validation, math.Ceil(100*mostValidation/float64(examples))/100)
	if examples < fewExamples {
		// So few validation examples pick no better an epoch than the schedule's last.
		s.Batch, s.Keep = 32, train.KeepLast
	}
	if examples < tooFewToValidate {
		s.Batch, s.Validation = 16, 0
	}
}

func (s *Settings) suitImages(data Traits) {
	s.LabelSmoothing, s.Mirror = 0.1, data.Mirrorable
	if data.Examples < fewExamples {
		s.Shift, s.Rotate, s.Zoom = min(data.Shape[1], data.Shape[2])/14, 10, 0.1
	}
}

func (s *Settings) suitSeries(data Traits) {
	channels, steps := data.Shape[0], data.Shape[1]
	if channels >= manyChannels && data.Examples >= tooFewToValidate {
		// Such records are memorised within a few epochs, however distorted.
		s.Epochs, s.Batch, s.WeightDecay = max(s.Epochs*2/5, 8), 64, 1
		s.Augmentation = Augmentation{Shift: steps / 12, Noise: 0.7, DropChannel: 0.15}
		return
	}
	s.LabelSmoothing = 0.1
	s.Augmentation = Augmentation{Shift: steps / 25, Noise: 0.25}
}
