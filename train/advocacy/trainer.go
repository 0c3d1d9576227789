//go:build libtorch

package advocacy

import (
	"context"

	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/internal/torch"
)

// referenceExamples is how many test examples a run keeps, with their outputs, to check exports by.
const referenceExamples = 16

// splits are the examples of a run.
type splits struct{ train, validation, test *dataset.Set }

// batchSize is the size of every step. An epoch leaves out the examples that fill
// no batch, which differ from epoch to epoch.
func (s splits) batchSize(settings Settings) int { return min(settings.Batch, s.train.Len()) }

// trainer feeds a Learner from a data set.
type trainer struct {
	*Learner
	splits
	order      []int // the shuffle of orderEpoch
	orderEpoch int
	inputs     []float32 // reused between batches
}

func (t *trainer) Step(at train.Position) train.Metrics {
	if t.order == nil || t.orderEpoch != at.Epoch {
		t.order, t.orderEpoch = train.Random(t.settings.Seed, "shuffle", at.Epoch).Perm(t.train.Len()), at.Epoch
	}
	size := t.batchSize(t.settings)
	indices := t.order[at.Batch*size:][:size]
	labels := make([]int, size)
	for b, index := range indices {
		labels[b] = t.train.Label(index)
	}
	t.inputs = t.train.Batch(t.inputs, indices)
	t.settings.Augmentation.apply(t.inputs, t.net.Config.Input, at.Rand)
	measured := t.Learn(t.inputs, labels, at)
	if at.Step == 0 {
		t.forgetInitialStatistics()
	}
	return measured
}

// forgetInitialStatistics leaves BatchNorm's running averages at the first batch's
// values. The initial variance of 1 can be a thousand times the real one, and would
// spoil every score for a hundred steps: the whole of a run on little data.
func (t *trainer) forgetInitialStatistics() {
	for _, p := range t.net.Params() {
		if p.Statistic {
			t.model.Weights.Get(p).ShiftInPlace(-(1 - nn.BatchNormMomentum) * p.Center).ScaleInPlace(1 / nn.BatchNormMomentum)
		}
	}
}

func (t *trainer) Validate(ctx context.Context) (train.Metrics, error) {
	if t.validation.Len() == 0 {
		return nil, nil
	}
	return t.score(ctx, t.validation)
}

func (t *trainer) Test(ctx context.Context) (train.Metrics, runfolder.Reference, error) {
	scores, err := t.score(ctx, t.test)
	if err != nil {
		return nil, runfolder.Reference{}, err
	}
	examples := min(referenceExamples, t.test.Len())
	x := t.batch(t.test.Range(nil, 0, examples), examples)
	reference := runfolder.Reference{Inputs: runfolder.Tensors{"x": stored(x)}, Outputs: runfolder.Tensors{}}
	t.model.Session.NoGrad(func() {
		logits, maps := t.net.Forward(t.model.Weights.PlainLayers(torch.Eval), x)
		reference.Outputs["probabilities"] = stored(logits.(*torch.Tensor).Softmax())
		if maps != nil {
			reference.Outputs["attention"] = stored(maps.(*torch.Tensor))
		}
	})
	return scores, reference, nil
}

func stored(t *torch.Tensor) runfolder.Tensor {
	return runfolder.Tensor{Shape: t.Shape(), Data: t.Floats()}
}

func (t *trainer) score(ctx context.Context, set *dataset.Set) (train.Metrics, error) {
	session, classes := t.model.Session, t.net.Config.Classes
	probabilities := make([]float32, 0, set.Len()*classes)
	for from := 0; from < set.Len(); from += t.settings.Batch {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		to := min(from+t.settings.Batch, set.Len())
		t.inputs = set.Range(t.inputs, from, to)
		session.Scope(func() {
			session.NoGrad(func() {
				logits, _ := t.net.Forward(t.model.Weights.Layers(torch.Eval), t.batch(t.inputs, to-from))
				probabilities = append(probabilities, logits.(*torch.Tensor).Softmax().Floats()...)
			})
		})
	}
	scores := metrics.Score(probabilities, set.Labels(), classes)
	result := train.Metrics{train.Loss: scores.LogLoss, "accuracy": scores.Accuracy}
	if scores.AUROC != nil {
		result["auroc"], result["aupr"], result["average_precision"] = *scores.AUROC, *scores.AUPR, *scores.AveragePrecision
	}
	return result, nil
}
