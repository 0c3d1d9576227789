//go:build libtorch

package generator

import (
	"context"
	"math/rand/v2"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/internal/torch"
)

const (
	validationBatches = 10
	validationBatch   = 50
	referenceTasks    = 8

	// lossLimit is far above the hinge loss of an untrained network, which is about the margin.
	lossLimit = 1000
)

// trainer implements [train.Trainer].
type trainer struct {
	settings  Settings
	kind      generator.Kind
	net       *generator.Net
	model     *train.Model
	optimizer *train.Optimizer
}

func newTrainer(s Settings, kind generator.Kind, net *generator.Net, model *train.Model) *trainer {
	return &trainer{s, kind, net, model, model.NewOptimizer("generator", net.Params(), s.Settings)}
}

// Step reports the hinge loss, whichever objective it follows, and the oracle accuracy.
func (t *trainer) Step(at train.Position) train.Metrics {
	supervised := hinge(t.settings.Margin)
	followed := supervised
	if t.settings.reinforces(at.Step) {
		followed = reinforce(t.settings.Samples)
	}
	tasks := t.draw(at)
	policies, gradients := t.differentiate(followed, tasks, at.Rand)
	t.optimizer.Step(gradients, at.Rate)

	metrics := train.Metrics{}
	for i, task := range tasks {
		loss, _ := supervised(at.Rand, task, policies[i])
		metrics[train.Loss] += loss / float64(len(tasks))
		metrics["accuracy"] += task.ExpectedAccuracy(policies[i].mean) / float64(len(tasks))
	}
	return metrics
}

// draw returns a step's tasks. A fixed task keeps its points and their order.
func (t *trainer) draw(at train.Position) []generator.Task {
	s := t.settings
	source := t.kind.Training(s.Seed)
	if s.FixedTasks == 0 {
		return source.Tasks(at.Step*s.Batch, s.Batch)
	}
	tasks := make([]generator.Task, s.Batch)
	for i := range tasks {
		tasks[i] = source.Task(at.Rand.IntN(s.FixedTasks))
	}
	return tasks
}

// differentiate returns each task's policy, and the gradient of the mean objective
// with respect to each parameter.
func (t *trainer) differentiate(o objective, tasks []generator.Task, rng *rand.Rand) ([]policy, []*torch.Tensor) {
	mean, stddev := t.forward(generator.Input(tasks), len(tasks))
	means, stddevs := mean.Floats(), stddev.Floats()
	policies := make([]policy, len(tasks))
	var byMean, byStddev []float32 // the gradients at the two outputs
	for i, task := range tasks {
		policies[i] = policy{generator.BoundaryAt(means, i), generator.BoundaryAt(stddevs, i)}
		_, gradient := o(rng, task, policies[i])
		for j := range generator.BoundarySize {
			byMean = append(byMean, float32(gradient.mean[j]/float64(len(tasks))))
			byStddev = append(byStddev, float32(gradient.stddev[j]/float64(len(tasks))))
		}
	}
	session := t.model.Session
	seeds := []*torch.Tensor{session.Floats(byMean, mean.Shape()...), session.Floats(byStddev, stddev.Shape()...)}
	return policies, torch.GradFrom([]*torch.Tensor{mean, stddev}, seeds, t.optimizer.Params...)
}

// layers adds constants to the libtorch backend.
type layers struct {
	nn.Layers
	session *torch.Session
}

func (l layers) Constant(values []float32, shape ...int) nn.Tensor {
	return l.session.Floats(values, shape...)
}

// forward serves training and testing alike, since no layer behaves differently in the two.
func (t *trainer) forward(data []float32, batch int) (mean, stddev *torch.Tensor) {
	l := layers{t.model.Weights.PlainLayers(torch.Eval), t.model.Session}
	m, s := t.net.Forward(l, l.Constant(data, batch, generator.InHandRows, generator.RowSize))
	return m.(*torch.Tensor), s.(*torch.Tensor)
}

// generate is the network as a [generator.Func].
func (t *trainer) generate(data []float32, batch int) (means []float32, _ error) {
	t.model.Session.Scope(func() {
		t.model.Session.NoGrad(func() {
			mean, _ := t.forward(data, batch)
			means = mean.Floats()
		})
	})
	return means, nil
}

// Validate takes as its loss the oracle error on unseen tasks, which, unlike the
// hinge loss, does not fall as a boundary's scale changes.
func (t *trainer) Validate(context.Context) (train.Metrics, error) {
	accuracy := 0.0
	for batch := range validationBatches {
		tasks := t.kind.Validation().Tasks(batch*validationBatch, validationBatch)
		boundaries, err := generator.Func(t.generate).Boundaries(tasks)
		if err != nil {
			return nil, train.Divergence(err.Error())
		}
		for i, task := range tasks {
			accuracy += task.ExpectedAccuracy(boundaries[i]) / (validationBatches * validationBatch)
		}
	}
	return train.Metrics{train.Loss: 1 - accuracy, "accuracy": accuracy}, nil
}

// Test scores the oracle sets of unseen tasks. After a run on fixed tasks it
// scores those too, to show how much was memorised.
func (t *trainer) Test(ctx context.Context) (train.Metrics, runfolder.Reference, error) {
	report, err := generator.Score(ctx, t.generate, t.kind.Test(), generator.TestTasks)
	if err != nil {
		return nil, runfolder.Reference{}, err
	}
	scores := train.Metrics{
		"accuracy":         report.Generator.Oracle,
		"in_hand_accuracy": report.Generator.InHand,
		"svm_accuracy":     report.SVM.Oracle,
		"bayes_accuracy":   report.Bayes.Oracle,
	}
	if fixed := min(t.settings.FixedTasks, generator.TestTasks); fixed > 0 {
		report, err = generator.Score(ctx, t.generate, t.kind.Training(t.settings.Seed), fixed)
		scores["training_tasks_accuracy"] = report.Generator.Oracle
	}
	return scores, t.reference(), err
}

func (t *trainer) reference() runfolder.Reference {
	data := generator.Input(t.kind.Test().Tasks(0, referenceTasks))
	mean, stddev := t.forward(data, referenceTasks)
	return runfolder.Reference{
		Inputs: runfolder.Tensors{
			generator.InputName: {Shape: []int{referenceTasks, generator.InHandRows, generator.RowSize}, Data: data},
		},
		Outputs: runfolder.Tensors{
			generator.MeanName:   mean.Stored(),
			generator.StddevName: stddev.Stored(),
		},
	}
}
