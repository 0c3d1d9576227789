package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/moot/moot/internal/runfolder"
)

// script is a trainer that reports given losses and logs its calls.
type script struct {
	step       func(at Position) float64
	validation []float64 // by epoch
	epoch      int
	calls      []string
}

func (s *script) Step(at Position) Metrics {
	s.epoch = at.Epoch
	draw := at.Rand.Float64()
	s.calls = append(s.calls, fmt.Sprint(at.Epoch, at.Batch, at.Step, at.Rate, draw))
	if s.step != nil {
		return Metrics{Loss: s.step(at), "accuracy": 0.5}
	}
	return Metrics{Loss: draw}
}

func (s *script) Validate(context.Context) (Metrics, error) {
	s.calls = append(s.calls, "validate")
	if s.validation == nil {
		return nil, nil
	}
	return Metrics{Loss: s.validation[s.epoch]}, nil
}

func (s *script) Test(context.Context) (Metrics, runfolder.Reference, error) {
	return nil, runfolder.Reference{}, nil
}

func TestALoopStoppedAnywhereGoesOnAsIfUnbroken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := Settings{Seed: 3, Epochs: rapid.IntRange(1, 4).Draw(t, "epochs"), Schedule: OneCycle}
		steps := rapid.IntRange(1, 5).Draw(t, "steps")
		whole, pieces := &script{}, &script{}
		unbroken := &Loop{Settings: settings, StepsPerEpoch: steps, Trainer: whole}
		if err := unbroken.Run(t.Context()); err != nil {
			t.Fatal(err)
		}

		var broken *Loop
		for saved, err := []byte("{}"), context.Canceled; err != nil; saved, _ = json.Marshal(broken.State) {
			ctx, cancel := context.WithCancel(t.Context())
			maybeStop := func(*Loop) error {
				if rapid.Bool().Draw(t, "stop") {
					cancel()
				}
				return nil
			}
			broken = &Loop{Settings: settings, StepsPerEpoch: steps, Trainer: pieces, Hooks: []Hook{{maybeStop, maybeStop}}}
			if err := json.Unmarshal(saved, &broken.State); err != nil {
				t.Fatal(err)
			}
			err = broken.Run(ctx)
			cancel()
		}
		clock := cmp.Options{cmpopts.IgnoreFields(State{}, "Seconds"), cmpopts.IgnoreFields(runfolder.Epoch{}, "Seconds")}
		if diff := cmp.Diff(whole.calls, pieces.calls) + cmp.Diff(unbroken.State, broken.State, clock); diff != "" {
			t.Fatal(diff)
		}
		if want := settings.Epochs * (steps + 1); len(whole.calls) != want {
			t.Fatalf("%d calls, want %d", len(whole.calls), want)
		}
	})
}

func TestPatience(t *testing.T) {
	for patience, want := range map[int]int{0: 8, 1: 2, 2: 5, 3: 8} {
		trainer := &script{validation: []float64{3, 4, 2, 2, 5, 1, 6, 6}}
		loop := &Loop{Settings: Settings{Epochs: 8, Patience: patience}, StepsPerEpoch: 2, Trainer: trainer}
		if err := loop.Run(t.Context()); err != nil || len(loop.History) != want {
			t.Errorf("patience %d: %d epochs (%v), want %d", patience, len(loop.History), err, want)
		}
	}
}

func TestDivergence(t *testing.T) {
	from := func(first, last int, loss float64) func(Position) float64 {
		return func(at Position) float64 {
			if at.Step >= first && at.Step <= last {
				return loss
			}
			return 1
		}
	}
	for _, c := range []struct {
		trainer script
		want    string
	}{
		{script{step: from(20, 20, math.NaN())}, "the training loss was NaN at step 21"},
		{script{step: from(20, 99, 30)}, "the training loss had risen to 11 by step 24"},
		{script{validation: []float64{1, math.Inf(1)}}, "the validation loss was +Inf at step 40"},
		{script{step: from(20, 20, 30)}, ""}, // one bad batch
	} {
		loop := &Loop{Settings: Settings{Epochs: 2}, StepsPerEpoch: 20, Trainer: &c.trainer, Hooks: []Hook{StopOnDivergence(10)}}
		if got, _ := errors.AsType[Divergence](loop.Run(t.Context())); string(got) != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestSchedules(t *testing.T) {
	for schedule, want := range map[Schedule][]float64{
		Constant: {1, 1, 1, 1, 1},
		OneCycle: {0, 0.5, 1, 0.625, 0},
		Cosine:   {1, 0.97553, 0.90451, 0.5, 0},
	} {
		for i, done := range []float64{0, 0.1, 0.2, 0.5, 1} {
			if got := schedule.At(done); math.Abs(got-want[i]) > 1e-5 {
				t.Errorf("%s at %v: got %v, want %v", schedule, done, got, want[i])
			}
		}
	}
}

func TestProgressOffATerminalIsPlainLines(t *testing.T) {
	var log strings.Builder
	progress := NewProgress(&log, 2)
	progress.interval = 0
	trainer := &script{step: func(at Position) float64 { return float64(2 - at.Step) }, validation: []float64{0.25}}
	loop := &Loop{Settings: Settings{Epochs: 1}, StepsPerEpoch: 2, Trainer: trainer, Hooks: []Hook{progress.Hook()}}
	if err := loop.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	const want = "epoch 1/1  step 1/2  loss 2.0000  accuracy 50.00%  Ns left\n" +
		"epoch 1/1  step 2/2  loss 1.5000  accuracy 50.00%  Ns left\n" +
		"epoch 1/1  loss 1.5000  accuracy 50.00%  validation loss 0.2500  Ns left\n"
	if got := regexp.MustCompile(`\d+s left`).ReplaceAllString(log.String(), "Ns left"); got != want {
		t.Errorf("got:\n%s", got)
	}
}
