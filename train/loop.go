package train

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/moot/moot/internal/runfolder"
)

// Metrics are measurements by name. Those of a step or a validation include
// [Loss]. Names that end in "accuracy" are shown as percentages.
type Metrics = map[string]float64

// Loss names the metric that early stopping and the divergence check follow.
const Loss = "loss"

// Trainer is what a scheme supplies to the loop.
type Trainer interface {
	// Step updates the weights on one batch. What it does must depend only on at,
	// the weights and the optimisers.
	Step(at Position) Metrics
	// Validate scores the weights on held-out data. It returns nil if there is none.
	Validate(ctx context.Context) (Metrics, error)
	// Test may put last touches to the final weights. It scores them on the test
	// data, and returns the plain backend's outputs for a few inputs.
	Test(ctx context.Context) (Metrics, runfolder.Reference, error)
}

// Position tells a step where it stands. Counts start at 0.
type Position struct {
	Epoch int
	Batch int // within the epoch
	Step  int // within the run
	// Rate is the schedule's share of the peak learning rate.
	Rate float64
	// Rand is the step's own stream of random numbers.
	Rand *rand.Rand
}

// Random returns the stream for one use of a seed, such as ("shuffle", epoch).
// Streams for different arguments are independent.
func Random(seed uint64, purpose string, n int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, seed, purpose, n))))
}

// State is the loop's part of a checkpoint.
type State struct {
	// Step counts the steps taken.
	Step    int     `json:"step"`
	Seconds float64 `json:"seconds"`
	// Sums and Counts accumulate each metric over the current epoch's steps.
	Sums   Metrics        `json:"sums"`
	Counts map[string]int `json:"counts"`
	// RecentLoss is a moving average, over about recentSteps steps.
	RecentLoss float64           `json:"recent_loss"`
	History    []runfolder.Epoch `json:"history"`
}

const recentSteps = 10

// Means returns each metric's mean over the current epoch's steps.
func (s *State) Means() Metrics {
	means := Metrics{}
	for name, sum := range s.Sums {
		means[name] = sum / float64(s.Counts[name])
	}
	return means
}

// Best returns the index in History of the lowest validation loss, the earliest
// on a tie. It is −1 if no epoch has been validated.
func (s *State) Best() int {
	best := -1
	for i, epoch := range s.History {
		if loss, ok := epoch.Validation[Loss]; ok && (best < 0 || loss < s.History[best].Validation[Loss]) {
			best = i
		}
	}
	return best
}

// Hook observes the loop. Either function may be nil; an error ends the loop.
type Hook struct {
	AfterStep  func(*Loop) error
	AfterEpoch func(*Loop) error
}

// Loop alternates epochs of steps with validations.
type Loop struct {
	Settings      Settings
	StepsPerEpoch int
	Trainer       Trainer
	// Hooks run in order, at moments when State may be saved.
	Hooks []Hook
	State
}

// Steps returns the length of the run if it does not stop early.
func (l *Loop) Steps() int { return l.Settings.Epochs * l.StepsPerEpoch }

// Run goes on from l.State to the last epoch, or until patience runs out.
// When ctx ends it returns ctx's error, with a State that Run can go on from.
func (l *Loop) Run(ctx context.Context) error {
	for !l.done() {
		if err := ctx.Err(); err != nil {
			return err
		}
		advance := l.step
		if l.Step == (len(l.History)+1)*l.StepsPerEpoch {
			advance = func() error { return l.endEpoch(ctx) }
		}
		if err := advance(); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loop) done() bool {
	if len(l.History) >= l.Settings.Epochs {
		return true
	}
	if l.Settings.Patience == 0 {
		return false
	}
	best := l.Best()
	return best >= 0 && len(l.History)-1-best >= l.Settings.Patience
}

func (l *Loop) step() error {
	start := time.Now()
	metrics := l.Trainer.Step(Position{
		Epoch: len(l.History),
		Batch: l.Step % l.StepsPerEpoch,
		Step:  l.Step,
		Rate:  l.Settings.Schedule.At((float64(l.Step) + 0.5) / float64(l.Steps())),
		Rand:  Random(l.Settings.Seed, "step", l.Step),
	})
	l.Step++
	l.Seconds += time.Since(start).Seconds()
	l.RecentLoss += (metrics[Loss] - l.RecentLoss) / float64(min(l.Step, recentSteps))
	if l.Sums == nil {
		l.Sums, l.Counts = Metrics{}, map[string]int{}
	}
	for name, value := range metrics {
		l.Sums[name] += value
		l.Counts[name]++
	}
	return l.notify(func(h Hook) func(*Loop) error { return h.AfterStep })
}

func (l *Loop) endEpoch(ctx context.Context) error {
	start := time.Now()
	validation, err := l.Trainer.Validate(ctx)
	if err != nil {
		return err
	}
	l.Seconds += time.Since(start).Seconds()
	l.History = append(l.History, runfolder.Epoch{
		Epoch: len(l.History) + 1, Step: l.Step, Seconds: l.Seconds, Train: l.Means(), Validation: validation,
	})
	l.Sums, l.Counts = nil, nil
	return l.notify(func(h Hook) func(*Loop) error { return h.AfterEpoch })
}

func (l *Loop) notify(moment func(Hook) func(*Loop) error) error {
	for _, hook := range l.Hooks {
		if call := moment(hook); call != nil {
			if err := call(l); err != nil {
				return err
			}
		}
	}
	return nil
}
