//go:build libtorch

package generator

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/internal/torch"
)

// small returns the settings of a run of a few quick steps.
func small(network generator.Architecture) Settings {
	s := Defaults
	s.Network, s.Width, s.Batch, s.Epochs, s.Steps, s.Samples = network, 8, 4, 2, 6, 50
	return s
}

func newJob(t *testing.T, s Settings) *train.Job {
	t.Helper()
	job, err := NewJob(s)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func withTrainer(t *testing.T, s Settings, work func(*trainer)) {
	t.Helper()
	job := newJob(t, s)
	err := torch.Run(torch.Options{Threads: 1}, func(session *torch.Session) error {
		work(job.NewTrainer(train.NewModel(session, job.Params, s.Seed)).(*trainer))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Each parameter is moved along its own gradient, where the mean loss must change
// at the rate of that gradient's norm.
func TestEveryParameterGetsTheGradientOfTheObjective(t *testing.T) {
	tasks := generator.Gaussian.Validation().Tasks(0, 2)
	for _, c := range []struct {
		name      string
		network   generator.Architecture
		objective objective
		tolerance float64
	}{
		{"printed hinge", generator.Paper, hinge(0), 0.02},
		{"hinge with a margin", generator.Set, hinge(1), 0.02},
		{"REINFORCE", generator.Paper, reinforce(30_000), 0.1},
	} {
		withTrainer(t, small(c.network), func(tr *trainer) {
			meanLoss := func() (loss float64, gradients []*torch.Tensor) {
				_, gradients = tr.differentiate(func(rng *rand.Rand, task generator.Task, p policy) (float64, policy) {
					taskLoss, gradient := c.objective(rng, task, p)
					loss += taskLoss / float64(len(tasks))
					return taskLoss, gradient
				}, tasks, rand.New(rand.NewPCG(1, 2)))
				return loss, gradients
			}
			_, gradients := meanLoss()
			for i, param := range tr.optimizer.Params {
				const step, rounding = 1e-3, 1e-4 // float32's error in the loss, over the step
				norm := math.Sqrt(gradients[i].Mul(gradients[i]).Sum().Item())
				start := tr.model.Session.Floats(param.Floats(), param.Shape()...)
				lossAt := func(distance float64) float64 {
					param.SetFloats(start.Add(gradients[i].Scale(distance / norm)).Floats())
					defer param.SetFloats(start.Floats())
					loss, _ := meanLoss()
					return loss
				}
				if slope := (lossAt(step) - lossAt(-step)) / (2 * step); !(math.Abs(slope-norm) < c.tolerance*norm+rounding) {
					t.Errorf("%s, %s: gradient %g, finite differences %g", c.name, tr.net.Params()[i].Name, norm, slope)
				}
			}
		})
	}
}

func TestOnlyTheSetNetworkIgnoresRowOrder(t *testing.T) {
	task := generator.Gaussian.Validation().Task(0)
	reversed := generator.Task{InHand: slices.Clone(task.InHand)}
	slices.Reverse(reversed.InHand)
	for network, ignores := range map[generator.Architecture]bool{generator.Paper: false, generator.Set: true} {
		withTrainer(t, small(network), func(tr *trainer) {
			means, _ := tr.generate(generator.Input([]generator.Task{task, reversed}), 2)
			if same := math.Abs(float64(means[0]-means[3])) < 1e-6; same != ignores {
				t.Errorf("%s network: reversing the rows turns %v into %v", network, means[:3], means[3:])
			}
		})
	}
}

func TestFixedTasksComeBackAndFreshOnesDoNot(t *testing.T) {
	for fixed, want := range map[int]int{0: 40, 3: 3} {
		s := small(generator.Set)
		s.FixedTasks = fixed
		withTrainer(t, s, func(tr *trainer) {
			firstPoints := map[generator.Point]bool{}
			for step := range 10 {
				for _, task := range tr.draw(train.Position{Step: step, Rand: train.Random(1, "step", step)}) {
					firstPoints[task.InHand[0]] = true
				}
			}
			if len(firstPoints) != want {
				t.Errorf("--fixed-tasks %d gave %d different tasks, want %d", fixed, len(firstPoints), want)
			}
		})
	}
}

func TestEitherObjectiveAloneLearns(t *testing.T) {
	s := small(generator.Set)
	s.Task, s.Width, s.Batch, s.LR = string(generator.Line), 32, 16, 0.01
	s.Pretrain = 0
	for name, parity := range map[string]int{"hinge": 0, "REINFORCE": 1} {
		withTrainer(t, s, func(tr *trainer) {
			for i := range 200 {
				tr.model.Session.Scope(func() {
					tr.Step(train.Position{Step: 2*i + parity, Rate: 1, Rand: train.Random(1, "step", i)})
				})
			}
			if metrics, err := tr.Validate(t.Context()); err != nil || metrics["accuracy"] < 0.75 {
				t.Errorf("%s: validation gave %v, %v", name, metrics, err)
			}
		})
	}
}

// interrupted cancels a run after one of its steps, and skips the slow test.
type interrupted struct {
	*trainer
	after  int
	cancel func()
}

func (i interrupted) Step(at train.Position) train.Metrics {
	if at.Step == i.after {
		i.cancel()
	}
	return i.trainer.Step(at)
}

func (i interrupted) Test(context.Context) (train.Metrics, runfolder.Reference, error) {
	return nil, i.reference(), nil
}

func runUntil(t *testing.T, s Settings, dir string, step int) (*runfolder.Run, error) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job := newJob(t, s)
	newTrainer := job.NewTrainer
	job.NewTrainer = func(m *train.Model) train.Trainer { return interrupted{newTrainer(m).(*trainer), step, cancel} }
	return job.Run(ctx, train.Options{Out: dir, Resume: true, Threads: 1, CheckpointSeconds: 60}, io.Discard)
}

func TestResumingEndsWithTheSameWeights(t *testing.T) {
	const never = -1
	s := small(generator.Paper)
	unbroken, err := runUntil(t, s, t.TempDir(), never)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, step := range []int{2, 8} { // before and during REINFORCE
		if _, err := runUntil(t, s, dir, step); err == nil {
			t.Fatalf("the run went on past step %d", step)
		}
	}
	resumed, err := runUntil(t, s, dir, never)
	if err != nil {
		t.Fatal(err)
	}
	if len(resumed.Checksums) == 0 || !reflect.DeepEqual(resumed.Checksums, unbroken.Checksums) {
		t.Errorf("resumed: %v\nunbroken: %v", resumed.Checksums, unbroken.Checksums)
	}
}

func TestAWildLearningRateDiverges(t *testing.T) {
	for _, lr := range []float64{100, 1e30} {
		s := small(generator.Paper)
		s.LR = lr
		if _, err := runUntil(t, s, t.TempDir(), -1); !errors.Is(err, runfolder.ErrDiverged) {
			t.Errorf("--lr %g gave %v", lr, err)
		}
	}
}

func TestCommand(t *testing.T) {
	execute := func(args string) (string, error) {
		var out strings.Builder
		command := Scheme.Command()
		command.SetOut(&out)
		command.SetErr(io.Discard)
		command.SetArgs(append(strings.Fields(args), "--threads", "1", "--out", filepath.Join(t.TempDir(), "run")))
		err := command.ExecuteContext(t.Context())
		return out.String(), err
	}
	out, err := execute("--task line --fixed-tasks 5 --width 4 --epochs 1 --steps 2")
	if err != nil || !strings.Contains(out, "bayes_accuracy 100.00%") || !strings.Contains(out, "training_tasks_accuracy") {
		t.Errorf("got %q, %v", out, err)
	}
	for args, want := range map[string]string{
		"--task tables --margin 1": "--margin does not apply",
		"--batch 5000":             "at most 4096",
	} {
		if _, err := execute(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", args, err, want)
		}
	}
}
