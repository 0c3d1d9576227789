//go:build libtorch

package advocacy

import (
	"math"

	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/internal/torch"
)

// verdict is the Judge's answer on a batch. Every loss here is a cross-entropy on
// it, so its gradient at the logits is the probabilities less the target.
type verdict struct {
	session       *torch.Session
	logits        *torch.Tensor // [batch, classes]
	probabilities []float32
	labels        []int
	classes       int
	loss          float64 // the mean cross-entropy with the labels, unsmoothed
}

func newVerdict(session *torch.Session, logits *torch.Tensor, labels []int) verdict {
	values := logits.Detach().LogSoftmax().Floats()
	v := verdict{session: session, logits: logits, probabilities: values, labels: labels, classes: len(values) / len(labels)}
	for b, label := range labels {
		v.loss -= float64(values[b*v.classes+label]) / float64(len(labels))
	}
	for i, logarithm := range values {
		values[i] = float32(math.Exp(float64(logarithm)))
	}
	return v
}

func (v verdict) metrics() train.Metrics {
	return train.Metrics{train.Loss: v.loss, "accuracy": metrics.Accuracy(v.probabilities, v.labels, v.classes)}
}

// A claim is the class that a loss wants for one example, and that example's weight in it.
type claim func(example int) (class int, weight float64)

// seed returns the gradient at the logits of the batch's mean weighted cross-entropy
// with the claimed classes, after spreading a share of each target over all classes.
func (v verdict) seed(claimed claim, smoothing float64) *torch.Tensor {
	return v.table(func(b, class int) float64 {
		wanted, weight := claimed(b)
		target := smoothing/float64(v.classes) + (1-smoothing)*indicator(class == wanted)
		return weight * (float64(v.probabilities[b*v.classes+class]) - target) / float64(len(v.labels))
	})
}

// truth is the Judge's claim.
func (v verdict) truth(example int) (class int, weight float64) { return v.labels[example], 1 }

// table returns the [batch, classes] tensor of these cells.
func (v verdict) table(cell func(example, class int) float64) *torch.Tensor {
	cells := make([]float32, len(v.probabilities))
	for i := range cells {
		cells[i] = float32(cell(i/v.classes, i%v.classes))
	}
	return v.session.Floats(cells, len(v.labels), v.classes)
}

// weigh multiplies each example's slice for each advocate, in a tensor of [batch, classes, ...].
func (v verdict) weigh(t *torch.Tensor, weight func(example, advocate int) float64) *torch.Tensor {
	batch := len(v.labels)
	return t.Reshape(batch, v.classes, -1).Mul(v.table(weight).Reshape(batch, v.classes, 1)).Reshape(t.Shape()...)
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
