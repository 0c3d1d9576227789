//go:build libtorch

package train

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train/internal/torch"
)

var (
	bowlParams   = []nn.Param{{Name: "a", Shape: []int{2, 1}, Center: 1}, {Name: "b", Shape: []int{1}, Center: -2}}
	bowlSettings = Settings{Epochs: 4, Optimizer: Adam, LR: 0.1, Momentum: 0.9, Keep: KeepLast}
)

// bowl minimises the sum of the weights' squares.
type bowl struct {
	model     *Model
	optimizer *Optimizer
	// validate, if set, gives the validation loss for the weight b.
	validate  func(b float64) float64
	afterStep func(Position)
}

func (b *bowl) Step(at Position) Metrics {
	weights := torch.Flatten(b.optimizer.Params)
	loss := weights.Mul(weights).Sum()
	b.optimizer.Step(torch.Grad(loss, b.optimizer.Params...), at.Rate)
	if b.afterStep != nil {
		b.afterStep(at)
	}
	return Metrics{Loss: loss.Item()}
}

func (b *bowl) Validate(context.Context) (Metrics, error) {
	if b.validate == nil {
		return nil, nil
	}
	return Metrics{Loss: b.validate(b.optimizer.Params[1].Item())}, nil
}

func (b *bowl) Test(ctx context.Context) (Metrics, runfolder.Reference, error) {
	return Metrics{"b": b.optimizer.Params[1].Item()}, runfolder.Reference{}, ctx.Err()
}

func (b bowl) job(s Settings) *Job {
	return &Job{
		Kind: "bowl", Settings: s, Data: runfolder.Data{Name: "none"}, StepsPerEpoch: 3, Params: bowlParams,
		NewTrainer: func(m *Model) Trainer {
			b.model, b.optimizer = m, m.NewOptimizer("all", bowlParams, s)
			return &b
		},
	}
}

func resuming(dir string) Options {
	return Options{Out: dir, Resume: true, Threads: 1, CheckpointSeconds: 60}
}

func finish(t *testing.T, job *Job, dir string) *runfolder.Run {
	t.Helper()
	run, err := job.Run(t.Context(), resuming(dir), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// The expected values are PyTorch 2.13's after 12 steps, with AdamW or SGD and clip_grad_norm_.
func TestOptimizersMatchPyTorch(t *testing.T) {
	for _, c := range []struct {
		optimizer   string
		decay, clip float64
		want        float64
	}{
		{Adam, 0, 0, -0.8435153},
		{Adam, 0.5, 3, -0.2142668},
		{SGD, 0, 0, -0.8565530},
		{SGD, 0, 3, -0.5505580},
	} {
		s := bowlSettings
		s.Optimizer, s.WeightDecay, s.Clip = c.optimizer, c.decay, c.clip
		if got := finish(t, bowl{}.job(s), t.TempDir()).Scores["b"]; math.Abs(got-c.want) > 1e-5 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// The validation loss is least after the second epoch, so the best weights must outlive each interruption.
func TestInterruptedAtEveryStepTheBestWeightsAreTheSame(t *testing.T) {
	s := bowlSettings
	s.Keep = KeepBest
	b := bowl{validate: func(b float64) float64 { return math.Abs(b + 1.4) }}
	want := finish(t, b.job(s), t.TempDir())
	short := bowlSettings
	short.Epochs = 2
	if second := finish(t, b.job(short), t.TempDir()); want.Scores["b"] != second.Scores["b"] {
		t.Errorf("kept b = %v, but after two epochs it was %v", want.Scores["b"], second.Scores["b"])
	}

	dir := t.TempDir()
	for step := range 12 {
		ctx, cancel := context.WithCancel(t.Context())
		b.afterStep = func(at Position) {
			if cancel(); at.Step != step {
				t.Errorf("went on from step %d, not %d", at.Step, step)
			}
		}
		if _, err := b.job(s).Run(ctx, resuming(dir), io.Discard); err == nil || !strings.Contains(err.Error(), "--resume") {
			t.Fatalf("step %d: %v", step, err)
		}
	}
	got := finish(t, b.job(s), dir)
	if got.Checksums["weights.safetensors"] != want.Checksums["weights.safetensors"] {
		t.Errorf("b = %v, but %v when unbroken", got.Scores["b"], want.Scores["b"])
	}
	if history, err := got.Metrics(); err != nil || len(history) != 4 {
		t.Errorf("metrics: %v, %v", history, err)
	}
}

func TestAnExistingRunIsNeverReplaced(t *testing.T) {
	dir := t.TempDir()
	finish(t, bowl{}.job(bowlSettings), dir)
	before, _ := os.ReadFile(filepath.Join(dir, "run.json"))
	idle := bowl{afterStep: func(Position) { t.Error("a finished run was trained again") }}
	for want, change := range map[string]func(*Job, *Options){
		"":                  func(_ *Job, o *Options) { o.Threads = 2 },
		"add --resume":      func(_ *Job, o *Options) { o.Resume = false },
		"of another kind":   func(j *Job, _ *Options) { j.Kind = "plate" },
		"on other data":     func(j *Job, _ *Options) { j.Data.Hash = "ff" },
		"other class names": func(j *Job, _ *Options) { j.Labels = []string{"renamed"} },
		"--lr 0.1, not 0.2": func(j *Job, _ *Options) { s := bowlSettings; s.LR = 0.2; j.Settings = s },
	} {
		job, options := idle.job(bowlSettings), resuming(dir)
		change(job, &options)
		_, err := job.Run(t.Context(), options, io.Discard)
		explained := err != nil && strings.Contains(err.Error(), want) && strings.Contains(err.Error(), "--out")
		if want == "" && err != nil || want != "" && !explained {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if after, _ := os.ReadFile(filepath.Join(dir, "run.json")); string(before) != string(after) {
		t.Errorf("run.json became:\n%s", after)
	}
}

func TestADivergedRunStaysDiverged(t *testing.T) {
	overshooting := bowlSettings
	overshooting.Optimizer, overshooting.LR = SGD, 1e6
	useless := bowl{validate: func(float64) float64 { return 100 }}.job(bowlSettings)
	useless.LossLimit = 50
	for _, job := range []*Job{bowl{}.job(overshooting), useless} {
		dir := t.TempDir()
		for range 2 {
			if _, err := job.Run(t.Context(), resuming(dir), io.Discard); !errors.Is(err, runfolder.ErrDiverged) {
				t.Errorf("got %v", err)
			}
		}
		if run, err := runfolder.Read(dir); err != nil || run.Status != runfolder.Diverged {
			t.Errorf("the folder holds %+v, %v", run, err)
		}
	}
}

func TestQuickEpochsBeforeADivergenceAreRecorded(t *testing.T) {
	losses := []float64{3, 2, 1, math.NaN()}
	job := bowl{validate: func(float64) (loss float64) {
		loss, losses = losses[0], losses[1:]
		return loss
	}}.job(bowlSettings)
	run, err := job.Run(t.Context(), resuming(t.TempDir()), io.Discard)
	if !errors.Is(err, runfolder.ErrDiverged) {
		t.Fatalf("got %v", err)
	}
	if history, err := run.Metrics(); err != nil || len(history) != 3 {
		t.Errorf("metrics: %v, %v", history, err)
	}
}
