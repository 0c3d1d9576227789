//go:build libtorch

package advocacy

import (
	"context"
	"fmt"
	"math"

	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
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

func (s splits) steps(settings Settings) int { return s.train.Len() / s.batchSize(settings) }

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
	inputs, labels := t.load(at.Batch)
	t.settings.augment(inputs, t.net.Config.Input, at.Rand)
	measured := t.Learn(inputs, labels, at)
	scored := t.validation.Len() > 0 || at.Epoch == t.settings.Epochs-1
	if steps := t.steps(t.settings); scored && at.Batch == steps-1 && t.settings.RefreshStatistics > 0 {
		t.refreshStatistics(min(t.settings.RefreshStatistics, steps), t.settings.judgeFrozen(at.Epoch))
	}
	return measured
}

// load returns one of the current epoch's batches.
func (t *trainer) load(batch int) (inputs []float32, labels []int) {
	size := t.batchSize(t.settings)
	indices := t.order[batch*size:][:size]
	for _, index := range indices {
		labels = append(labels, t.train.Label(index))
	}
	t.inputs = t.train.Batch(t.inputs, indices)
	return t.inputs, labels
}

// refreshStatistics measures BatchNorm's running averages afresh, with the present
// weights and without augmentation. Otherwise they trail the weights by tens of
// steps, which on little data is the whole run.
func (t *trainer) refreshStatistics(batches int, frozenJudge bool) {
	session, weights := t.model.Session, t.model.Weights
	params := t.net.Params()
	forward := func(x nn.Tensor) { t.net.Forward(weights.Layers(torch.Train), x) }
	if frozenJudge {
		params = t.net.AdvocateParams()
		forward = func(x nn.Tensor) { t.net.Maps(weights.Layers(torch.Train), x) }
	}
	scale := func(factor float64) {
		for _, p := range params {
			if p.Statistic {
				weights.Get(p).ScaleInPlace(factor)
			}
		}
	}

	scale(0)
	for batch := range batches {
		inputs, labels := t.load(batch)
		session.Scope(func() { session.NoGrad(func() { forward(t.batch(inputs, len(labels))) }) })
	}
	scale(1 / (1 - math.Pow(1-nn.BatchNormMomentum, float64(batches)))) // the batches' weights now sum to 1
}

func (t *trainer) Validate(ctx context.Context) (train.Metrics, error) {
	if t.validation.Len() == 0 {
		return nil, nil
	}
	return t.score(ctx, t.validation)
}

// checkUnvalidated catches, on training examples, a last step that wrecked a run without validation data.
func (t *trainer) checkUnvalidated(ctx context.Context) error {
	if t.validation.Len() > 0 {
		return nil
	}
	const examples = 256
	scores, err := t.score(ctx, t.train.Sample(examples, 0))
	if loss := scores[train.Loss]; err == nil && loss > lossLimit(t.net.Config.Classes) {
		return train.Divergence(fmt.Sprintf("the final weights' loss on training examples was %.3g", loss))
	}
	return err
}

func (t *trainer) Test(ctx context.Context) (train.Metrics, runfolder.Reference, error) {
	if err := t.checkUnvalidated(ctx); err != nil {
		return nil, runfolder.Reference{}, err
	}
	if t.settings.Calibrate && t.validation.Len() > 0 {
		if err := t.calibrate(ctx); err != nil {
			return nil, runfolder.Reference{}, err
		}
	}
	scores, err := t.score(ctx, t.test)
	if err != nil {
		return nil, runfolder.Reference{}, err
	}
	examples := min(referenceExamples, t.test.Len())
	x := t.batch(t.test.Range(nil, 0, examples), examples)
	reference := runfolder.Reference{Inputs: runfolder.Tensors{modelcard.Input: x.Stored()}, Outputs: runfolder.Tensors{}}
	t.model.Session.NoGrad(func() {
		logits, maps := t.net.Forward(t.model.Weights.PlainLayers(torch.Eval), x)
		reference.Outputs[modelcard.Probabilities] = logits.(*torch.Tensor).Softmax().Stored()
		if maps != nil {
			reference.Outputs[modelcard.Attention] = maps.(*torch.Tensor).Stored()
		}
	})
	return scores, reference, nil
}

// predict returns the probabilities, [examples, classes].
func (t *trainer) predict(ctx context.Context, set *dataset.Set) ([]float32, error) {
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
	return probabilities, nil
}

func (t *trainer) score(ctx context.Context, set *dataset.Set) (train.Metrics, error) {
	probabilities, err := t.predict(ctx, set)
	if err != nil {
		return nil, err
	}
	scores := metrics.Score(probabilities, set.Labels(), t.net.Config.Classes)
	result := train.Metrics{train.Loss: scores.LogLoss, "accuracy": scores.Accuracy}
	if scores.AUROC != nil {
		result["auroc"], result["aupr"], result["average_precision"] = *scores.AUROC, *scores.AUPR, *scores.AveragePrecision
	}
	return result, nil
}
