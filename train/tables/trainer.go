//go:build libtorch

package tables

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/algebra"
	"github.com/moot/moot/modelzoo/tablegen"
	"github.com/moot/moot/modelzoo/tablegen/synthetic"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/internal/torch"
)

// Settings define a run. They are those of "moot train generator" that apply to tables.
type Settings struct {
	Task   string `json:"task"`
	Method string `json:"method"`
	train.Settings
	Steps int `json:"steps"` // in an epoch
}

// Defaults train the shipped generator.
var Defaults = Settings{
	Task: "tables", Method: Supervised, Steps: 1000,
	Settings: train.Settings{
		Seed: 1, Epochs: 5, Batch: 4, Optimizer: train.Adam, LR: 0.004, Schedule: train.OneCycle,
		Momentum: 0.9, WeightDecay: 0.02, Clip: 0.5, Keep: train.KeepLast,
	},
}

const (
	// A run of fewer steps an epoch than these is scored on as many tasks as it has steps.
	validationTasks, testTasks = 200, 1000
	// linearShare of the training tasks are prepared as for a linear classifier, and train only that.
	// In the others, the linear classifier's loss counts for linearWeight.
	linearShare, linearWeight = 0.1, 0.1
)

// maxBatch holds a step's memory, about 20 MB a task, to a few gigabytes.
const maxBatch = 256

// NewJob returns the run that s describes.
func NewJob(s Settings) (*train.Job, error) {
	if s.Batch > maxBatch {
		return nil, exit.Usagef("--batch is at most %d tables, not %d", maxBatch, s.Batch)
	}
	if objectives[s.Method] == nil {
		return nil, exit.Usagef("--method is %s or %s, not %q", Supervised, Reinforce, s.Method)
	}
	net := tablegen.New(tablegen.Default)
	return &train.Job{
		Kind:          tablegen.Kind,
		Network:       tablegen.Default,
		Data:          runfolder.Data{Name: s.Task, TestExamples: min(testTasks, s.Steps)},
		Settings:      s,
		Summary:       fmt.Sprintf("table generator: %d synthetic tables, method %s", s.Epochs*s.Steps*s.Batch, s.Method),
		StepsPerEpoch: s.Steps,
		Params:        net.Params(),
		NewTrainer: func(m *train.Model) train.Trainer {
			return &trainer{Model: m, settings: s, net: net, optimizer: m.NewOptimizer("generator", net.Params(), s.Settings)}
		},
	}, nil
}

type trainer struct {
	*train.Model
	settings  Settings
	net       *tablegen.Generator
	optimizer *train.Optimizer
}

// episode is what the generator made of one task.
type episode struct {
	emitted tablegen.Output[algebra.Matrix]
	oracle  algebra.Matrix // the oracle rows' features
	labels  []int          // and their classes, in the generator's order
	classes int
}

func prepare(table tablegen.Table, linear bool) *tablegen.Prepared {
	prepared, err := tablegen.Prepare(table, linear)
	if err != nil {
		panic(err) // Synthetic tables are well within the limits.
	}
	return prepared
}

func (t *trainer) forward(in tablegen.Input[tablegen.Matrix]) tablegen.Output[algebra.Matrix] {
	var loaded tablegen.Input[algebra.Matrix]
	tablegen.Load(t.Weights.Algebra(), in.Ports(), loaded.Ports())
	return t.net.Forward(loaded)
}

func (t *trainer) play(task synthetic.Task, linear bool) episode {
	prepared := prepare(task.InHand, linear)
	features, labels := prepared.Encode(task.Oracle)
	e := episode{emitted: t.forward(prepared.Input(0)), oracle: features.On(t.Weights.Algebra()), classes: labels.Columns}
	for i := range labels.Rows {
		e.labels = append(e.labels, metrics.Predicted(labels.Row(i)))
	}
	return e
}

// answer applies one of the emitted classifiers to the oracle rows.
func (e episode) answer(linear bool) (*torch.Tensor, answers) {
	var logits *torch.Tensor
	if linear {
		logits = tablegen.LineLogits(e.emitted.Linear, e.oracle).Tensor.(*torch.Tensor)
	} else {
		logits = tablegen.Logits(e.emitted.Full, e.oracle).Tensor.(*torch.Tensor)
	}
	return logits, answers{logits.Detach().Softmax().Floats(), e.labels, e.classes}
}

func drawTask(rng *rand.Rand) synthetic.Task { return synthetic.Draw(rng, synthetic.RandomSize(rng)) }

// Step implements [train.Trainer].
func (t *trainer) Step(at train.Position) train.Metrics {
	var outputs, seeds []*torch.Tensor
	learn := func(logits *torch.Tensor, a answers, weight float64) {
		outputs = append(outputs, logits)
		seeds = append(seeds, t.Session.Floats(objectives[t.settings.Method](at.Rand, a, weight), logits.Shape()...))
	}
	tasks := rand.New(rand.NewPCG(at.Rand.Uint64(), 0)) // Its own stream, so that both methods meet the same tasks.
	scores, share := train.Metrics{}, 1/float64(t.settings.Batch)
	for range t.settings.Batch {
		linear := tasks.Float64() < linearShare
		task := drawTask(tasks)
		e := t.play(task, linear)
		weight := share * taskWeight(len(task.InHand.Labels))
		logits, a := e.answer(true)
		if !linear {
			learn(logits, a, weight*linearWeight)
			logits, a = e.answer(false)
		}
		learn(logits, a, weight)
		scores[train.Loss] += share * a.logLoss()
		scores["accuracy"] += share * a.accuracy()
	}
	t.optimizer.Step(torch.GradFrom(outputs, seeds, t.optimizer.Params...), at.Rate)
	return scores
}

// Validate implements [train.Trainer].
func (t *trainer) Validate(ctx context.Context) (train.Metrics, error) {
	return t.score(ctx, "validation", min(validationTasks, t.settings.Steps))
}

// Test implements [train.Trainer].
func (t *trainer) Test(ctx context.Context) (train.Metrics, runfolder.Reference, error) {
	scores, err := t.score(ctx, "test", min(testTasks, t.settings.Steps))
	return scores, t.reference(), err
}

// score averages over tasks that are the same in every run, whatever its seed.
func (t *trainer) score(ctx context.Context, purpose string, tasks int) (train.Metrics, error) {
	scores := train.Metrics{}
	for i := range tasks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var a answers
		t.Session.Scope(func() {
			t.Session.NoGrad(func() { _, a = t.play(drawTask(train.Random(0, purpose, i)), false).answer(false) })
		})
		scores[train.Loss] += a.logLoss() / float64(tasks)
		scores["accuracy"] += a.accuracy() / float64(tasks)
		scores["auroc"] += metrics.MeanAUROC(a.probabilities, a.labels, a.classes) / float64(tasks)
	}
	return scores, nil
}

// reference records what libtorch emits for one small table, for the export to be checked against.
func (t *trainer) reference() runfolder.Reference {
	size := synthetic.Size{Rows: 24, OracleRows: 1, Sources: 4, Classes: 3}
	in := prepare(synthetic.Draw(train.Random(0, "reference", 0), size).InHand, false).Input(0)
	// Centres that nearly coincide can trade weight at no cost, and rounding would decide the trade.
	const centres = 3
	in.Centres.Rows, in.Centres.Values = centres, in.Centres.Values[:centres*in.Centres.Columns]
	emitted := t.forward(in)

	reference := runfolder.Reference{Inputs: runfolder.Tensors{}, Outputs: runfolder.Tensors{}}
	for _, port := range in.Ports() {
		m := port.Matrix
		reference.Inputs[port.Name] = runfolder.Tensor{Shape: []int{m.Rows, m.Columns}, Data: m.Values}
	}
	for _, port := range emitted.Ports() {
		reference.Outputs[port.Name] = port.Matrix.Tensor.(*torch.Tensor).Stored()
	}
	return reference
}

func (a answers) accuracy() float64 { return metrics.Accuracy(a.probabilities, a.labels, a.classes) }

// taskWeight favours larger tables. Their loss hangs less on the generator's choices, so their
// gradients are smaller.
func taskWeight(rows int) float64 { return math.Pow(float64(rows)/100, 0.35) }
