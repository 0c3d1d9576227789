//go:build libtorch

package train

import (
	"fmt"
	"math"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/train/internal/torch"
)

// PyTorch's defaults for Adam.
const (
	adamBeta2   = 0.999
	adamEpsilon = 1e-8
)

// Optimizer is Adam or SGD with momentum, as PyTorch defines them, with AdamW's
// decoupled weight decay. It keeps its parameters and moments in one vector each,
// so a step takes the same few operations however many parameters there are.
type Optimizer struct {
	// Params are the tensors that Step updates, in the order of its gradients.
	Params []*torch.Tensor

	session  *torch.Session
	settings Settings
	weights  *torch.Tensor
	moments  []*torch.Tensor // SGD: the velocity; Adam: the mean and the mean square
	steps    int
}

func newOptimizer(session *torch.Session, params []*torch.Tensor, s Settings) *Optimizer {
	o := &Optimizer{Params: params, session: session, settings: s, weights: torch.Pack(params)}
	o.moments = []*torch.Tensor{session.Zeros(o.weights.Shape()...)}
	if s.Optimizer == Adam {
		o.moments = append(o.moments, session.Zeros(o.weights.Shape()...))
	}
	return o
}

// Step updates the parameters, at this share of the peak learning rate.
func (o *Optimizer) Step(gradients []*torch.Tensor, share float64) {
	s := o.settings
	rate := s.LR * share
	o.steps++
	o.session.NoGrad(func() {
		if s.Clip > 0 {
			all := torch.Flatten(gradients)
			gradients = []*torch.Tensor{all.ScaleInPlace(min(1, s.Clip/math.Sqrt(all.Mul(all).Sum().Item())))}
		}
		if s.WeightDecay > 0 {
			o.weights.ScaleInPlace(1 - rate*s.WeightDecay)
		}
		if s.Optimizer == Adam {
			torch.Update(o.adam(rate), o.weights, o.moments[0], o.moments[1], gradients)
		} else {
			velocity := o.moments[0].ScaleInPlace(s.Momentum).AddInPlace(torch.Flatten(gradients))
			o.weights.AddInPlace(velocity.Scale(-rate))
		}
	})
}

// adam is weights −= rate·m̂ / (√v̂ + ε), with the bias corrections moved into the rate and ε.
func (o *Optimizer) adam(rate float64) torch.Adam {
	beta1 := o.settings.Momentum
	meanBias := 1 - math.Pow(beta1, float64(o.steps))
	rootBias := math.Sqrt(1 - math.Pow(adamBeta2, float64(o.steps)))
	return torch.Adam{MeanShare: 1 - beta1, SquareShare: 1 - adamBeta2, Epsilon: adamEpsilon * rootBias, Rate: rate * rootBias / meanBias}
}

// state stores the step count as a float32. That is exact to 2²⁴, long after
// the bias corrections, its only use, have reached 1.
func (o *Optimizer) state() runfolder.Tensors {
	state := runfolder.Tensors{"steps": {Shape: []int{1}, Data: []float32{float32(o.steps)}}}
	for i, moment := range o.moments {
		state[momentName(i)] = moment.Stored()
	}
	return state
}

func (o *Optimizer) setState(state runfolder.Tensors) error {
	for name, own := range o.state() {
		if len(state[name].Data) != len(own.Data) {
			return fmt.Errorf("its %s has %d values, not %d", name, len(state[name].Data), len(own.Data))
		}
	}
	o.steps = int(state["steps"].Data[0])
	for i, moment := range o.moments {
		moment.SetFloats(state[momentName(i)].Data)
	}
	return nil
}

func momentName(i int) string { return fmt.Sprint("moment", i+1) }
