//go:build libtorch

package advocacy

import (
	"math/rand/v2"
	"slices"

	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/internal/torch"
)

// Learner takes training steps on batches that its caller supplies.
type Learner struct {
	model    *train.Model
	net      *advocacy.Net
	settings Settings
	// mode is torch.Train, except where a test needs BatchNorm's statistics frozen.
	mode torch.Mode

	judge     *train.Optimizer
	advocates *train.Optimizer // nil if the method trains none
}

// NewLearner adds the method's optimisers to a model made from net.Params().
func NewLearner(model *train.Model, net *advocacy.Net, s Settings) *Learner {
	l := &Learner{model: model, net: net, settings: s, mode: torch.Train}
	model.Session.SpareThreadsForLanes()
	l.judge = model.NewOptimizer("judge", net.JudgeParams(), s.Settings)
	if s.Method.trainsAdvocates() {
		l.advocates = model.NewOptimizer("advocates", net.AdvocateParams(), s.Settings)
	}
	if s.Grounding > 0 {
		l.darkenMaps()
	}
	return l
}

// Learn updates the Judge and the advocates on a batch [len(labels), input shape...].
// As in Algorithm 1, all the gradients come from one forward pass. The caller
// frees the step's tensors, with a scope.
func (l *Learner) Learn(inputs []float32, labels []int, at train.Position) train.Metrics {
	frozen := l.settings.judgeFrozen(at.Epoch)
	g := l.gradients(l.batch(inputs, len(labels)), labels, frozen, at.Rand)
	if !frozen {
		l.judge.Step(g.judge, at.Rate)
	}
	if l.advocates != nil {
		l.advocates.Step(g.advocates, at.Rate*l.settings.AdvocateRate)
	}
	return g.verdict.metrics()
}

func (l *Learner) batch(inputs []float32, examples int) *torch.Tensor {
	return l.model.Session.Floats(inputs, append([]int{examples}, l.net.Config.Input...)...)
}

// gradients are in the order of each optimiser's parameters.
type gradients struct {
	judge, advocates []*torch.Tensor
	verdict          verdict
}

// gradients cuts the graph at the evidence, so that the method decides what crosses the cut.
func (l *Learner) gradients(x *torch.Tensor, labels []int, frozenJudge bool, random *rand.Rand) gradients {
	session, layers := l.model.Session, l.model.Weights.Layers(l.mode)
	judgeLayers := layers
	if frozenJudge {
		judgeLayers = l.model.Weights.Layers(torch.Eval)
	}

	var code, maps *torch.Tensor // maps are [batch, advocates, channels, sides...]
	evidence, seen := x, x
	if l.settings.Grounding > 0 {
		seen = x.Leaf()
	}
	switch {
	case l.advocates != nil:
		code = l.net.Encode(layers, seen).(*torch.Tensor)
		maps = l.net.Decode(layers, code).(*torch.Tensor)
		evidence = l.net.Evidence(layers, maps.Detach(), x).(*torch.Tensor).Leaf()
	case l.settings.Method == Random:
		session.NoGrad(func() { evidence = l.net.Evidence(layers, l.net.Maps(layers, x), x).(*torch.Tensor) })
	}
	v := newVerdict(session, l.net.Judge(judgeLayers, evidence).(*torch.Tensor), labels)

	wrt := l.judge.Params
	if l.usesJudgeGradient() {
		wrt = append(slices.Clip(wrt), evidence)
	}
	ofJudgeLoss := backward(v.logits, v.seed(v.truth, l.settings.LabelSmoothing), wrt...)
	g := gradients{judge: ofJudgeLoss[:len(l.judge.Params)], verdict: v}
	if l.advocates == nil {
		return g
	}

	atEvidence := l.plead(v, evidence, ofJudgeLoss[len(g.judge):], random)
	// Evidence is maps ⊙ x, so the same product carries a gradient back. Maps are
	// never negative, so the L1 penalty adds a constant.
	atMaps := l.net.Evidence(layers, atEvidence, x).(*torch.Tensor).ShiftInPlace(l.penalty(len(labels)))
	outputs, seeds := []*torch.Tensor{maps}, []*torch.Tensor{atMaps}
	switch {
	case l.net.Config.Probe:
		probe := l.probe(code, labels)
		l.ground(atMaps, v, maps, seen, probe.marginSlopes(seen))
		outputs, seeds = append(outputs, probe.logits), append(seeds, probe.seed(probe.truth, probeSmoothing).Scale(l.settings.Grounding))
	case l.settings.Grounding > 0:
		l.ground(atMaps, v, maps, seen, v.energySlopes(maps, seen))
	}
	g.advocates = torch.GradFrom(outputs, seeds, l.advocates.Params...)
	return g
}

// usesJudgeGradient reports whether any of the Judge's own gradient reaches the advocates.
func (l *Learner) usesJudgeGradient() bool {
	s := l.settings
	if s.Method == Honest {
		return s.Gradient == OnePass || s.CrossGradient > 0
	}
	return s.Method.trainsAdvocates() && s.Method != Advocacy
}

// plead returns the gradient that the advocates follow, at the evidence.
// ofJudge holds that of the Judge's loss if the method uses it.
func (l *Learner) plead(v verdict, evidence *torch.Tensor, ofJudge []*torch.Tensor, random *rand.Rand) *torch.Tensor {
	s := l.settings
	fromJudge := func(own float64) *torch.Tensor {
		return v.weigh(ofJudge[0], func(b, advocate int) float64 {
			if advocate == v.labels[b] {
				return own
			}
			return s.CrossGradient
		})
	}
	switch {
	case s.Method != Honest && s.Method != Advocacy:
		return ofJudge[0]
	case s.Gradient == Sampled:
		return pleadSampled(v, evidence, random)
	case s.Gradient == OnePass:
		return fromJudge(1)
	case s.CrossGradient > 0:
		return pleadExactly(v, evidence, true).Add(fromJudge(0))
	default:
		return pleadExactly(v, evidence, s.Method == Honest)
	}
}

// pleadExactly gives advocate i the gradient of −log p[i], on every example or only on its class's.
func pleadExactly(v verdict, evidence *torch.Tensor, honest bool) *torch.Tensor {
	seeds := make([]*torch.Tensor, v.classes)
	for i := range seeds {
		seeds[i] = v.seed(func(b int) (int, float64) { return i, indicator(!honest || v.labels[b] == i) }, 0)
	}
	return torch.GradEach(v.logits, seeds, evidence)
}

// pleadSampled equals pleadExactly on average, but for what BatchNorm's statistics carry between examples.
func pleadSampled(v verdict, evidence *torch.Tensor, random *rand.Rand) *torch.Tensor {
	speakers := make([]int, len(v.labels))
	for b := range speakers {
		speakers[b] = random.IntN(v.classes)
	}
	seed := v.seed(func(b int) (int, float64) { return speakers[b], float64(v.classes) }, 0)
	return v.weigh(backward(v.logits, seed, evidence)[0], func(b, advocate int) float64 { return indicator(advocate == speakers[b]) })
}

// penalty is the L1 term's gradient at each value of the maps. Each advocate's loss
// on an example carries L1 times the mean map, so the term keeps its weight against the cross-entropy.
func (l *Learner) penalty(examples int) float64 {
	c := l.net.Config
	losses := 1.0
	if l.settings.Method == Advocacy {
		losses = float64(c.Classes)
	}
	if l.settings.Method == Cooperative {
		losses = float64(c.Classes) / float64(c.Classes+1)
	}
	return l.settings.L1 * losses / float64(examples*sizes.Product(c.MapShape()))
}

func backward(output, seed *torch.Tensor, wrt ...*torch.Tensor) []*torch.Tensor {
	return torch.GradFrom([]*torch.Tensor{output}, []*torch.Tensor{seed}, wrt...)
}
