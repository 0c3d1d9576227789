//go:build libtorch

package advocacy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/internal/torch"
)

const classes = 3

var (
	methods     = []Method{Honest, Advocacy, MultiAttention, Attention, Random, Judge, Cooperative}
	labels      = []int{0, 1, 2, 1, 0, 0}
	imageShape  = []int{1, 16, 16}
	seriesShape = []int{2, 20}
)

// bench is a learner with one batch of noise.
type bench struct {
	*Learner
	inputs []float32
}

// exactly is the paper's recipe, with a penalty large enough to show in the gradients.
func exactly(method Method) Settings {
	s := Paper.Defaults(method, Traits{Classes: classes})
	s.L1 = 0.5
	return s
}

func withBench(t *testing.T, s Settings, shape []int, test func(bench)) {
	t.Helper()
	net, err := advocacy.New(s.Network(&dataset.Data{Classes: make([]string, classes), Shape: shape}))
	if err != nil {
		t.Fatal(err)
	}
	err = torch.Run(torch.Options{Threads: 1}, func(session *torch.Session) error {
		session.Seed(5)
		inputs := session.Randn(append([]int{len(labels)}, shape...)...).Floats()
		test(bench{NewLearner(train.NewModel(session, net.Params(), 1), net, s), inputs})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// byName returns the gradients that the learner would step on.
func (b bench) byName(random *rand.Rand) map[string][]float32 {
	b.model.Session.Seed(9)
	g := b.gradients(b.batch(b.inputs, len(labels)), labels, false, random)
	named := map[string][]float32{}
	for i, p := range trainable(b.net.JudgeParams()) {
		named[p.Name] = g.judge[i].Floats()
	}
	for i, gradient := range g.advocates {
		named[trainable(b.net.AdvocateParams())[i].Name] = gradient.Floats()
	}
	return named
}

func trainable(params []nn.Param) []nn.Param {
	return slices.DeleteFunc(params, func(p nn.Param) bool { return p.Statistic })
}

// naive is Algorithm 1 written out on the plain backend, with a pass of its own for each loss.
type naive struct {
	bench
	gradients map[string][]float32
}

// crossEntropy is the batch's mean of −Σ target·log p.
func (n naive) crossEntropy(logits nn.Tensor, target func(label, class int) float64) *torch.Tensor {
	var targets []float32
	for _, label := range labels {
		for class := range classes {
			targets = append(targets, float32(target(label, class)))
		}
	}
	weights := n.model.Session.Floats(targets, len(labels), classes)
	return logits.(*torch.Tensor).LogSoftmax().Mul(weights).Sum().Scale(-1 / float64(len(labels)))
}

// add differentiates a loss for the parameters. If speaker is not −1, the other advocates' maps are constants.
func (n naive) add(params []nn.Param, speaker int, loss func(logits nn.Tensor, maps *torch.Tensor) *torch.Tensor) {
	n.model.Session.Seed(9)
	layers, x := n.model.Weights.PlainLayers(n.mode), n.batch(n.inputs, len(labels))
	var maps *torch.Tensor
	evidence := nn.Tensor(x)
	if n.net.Config.Advocates > 0 {
		maps = n.net.Maps(layers, x).(*torch.Tensor)
		if speaker >= 0 {
			parts := make([]*torch.Tensor, classes)
			for i := range parts {
				if parts[i] = maps.Narrow(1, i, 1); i != speaker {
					parts[i] = parts[i].Detach()
				}
			}
			maps = torch.Cat(1, parts...)
		}
		evidence = n.net.Evidence(layers, maps, x)
	}
	params = trainable(params)
	for i, gradient := range torch.Grad(loss(n.net.Judge(layers, evidence), maps), n.model.Weights.Trainable(params)...) {
		sum := gradient.Floats()
		for k, earlier := range n.gradients[params[i].Name] {
			sum[k] += earlier
		}
		n.gradients[params[i].Name] = sum
	}
}

func reference(b bench) map[string][]float32 {
	n, s := naive{b, map[string][]float32{}}, b.settings
	truth := func(label, class int) float64 { return indicator(class == label) }
	smoothed := func(label, class int) float64 {
		return s.LabelSmoothing/classes + (1-s.LabelSmoothing)*truth(label, class)
	}
	advocateLoss := func(i int, logits nn.Tensor, maps *torch.Tensor) *torch.Tensor {
		own := n.crossEntropy(logits, func(_, class int) float64 { return indicator(class == i) })
		return own.Add(maps.Narrow(1, i, 1).Mean().Scale(s.L1))
	}

	if s.Method == Cooperative {
		n.add(b.net.Params(), -1, func(logits nn.Tensor, maps *torch.Tensor) *torch.Tensor {
			sum := n.crossEntropy(logits, truth)
			for i := range classes {
				sum = sum.Add(advocateLoss(i, logits, maps))
			}
			return sum.Scale(1.0 / (classes + 1))
		})
		return n.gradients
	}
	n.add(b.net.JudgeParams(), -1, func(logits nn.Tensor, _ *torch.Tensor) *torch.Tensor { return n.crossEntropy(logits, smoothed) })
	if s.Method == Attention || s.Method == MultiAttention {
		n.add(b.net.AdvocateParams(), -1, func(logits nn.Tensor, maps *torch.Tensor) *torch.Tensor {
			return n.crossEntropy(logits, smoothed).Add(maps.Mean().Scale(s.L1))
		})
	}
	for i := range classes {
		if s.Method == Advocacy {
			n.add(b.net.AdvocateParams(), i, func(logits nn.Tensor, maps *torch.Tensor) *torch.Tensor { return advocateLoss(i, logits, maps) })
		}
		if s.Method == Honest {
			n.add(b.net.AdvocateParams(), i, func(logits nn.Tensor, maps *torch.Tensor) *torch.Tensor {
				return n.crossEntropy(logits, func(label, class int) float64 {
					switch {
					case label != i:
						return s.CrossGradient * smoothed(label, class)
					case s.Gradient == OnePass:
						return smoothed(label, class)
					}
					return truth(label, class)
				}).Add(maps.Mean().Scale(s.L1))
			})
		}
	}
	return n.gradients
}

// worst returns the parameter whose gradient is furthest from the wanted one, and
// by how much. A part is measured against its own largest gradient, because some,
// such as that of a bias before BatchNorm, are zero but for rounding.
func worst(got, want map[string][]float32) (name string, distance float64) {
	part := func(name string) string {
		if strings.HasPrefix(name, "advocate.") {
			return name[:len("advocate.0")]
		}
		return name[:strings.Index(name, ".")]
	}
	largest := map[string]float64{}
	for name, values := range want {
		largest[part(name)] = max(largest[part(name)], float64(slices.Max(values)), -float64(slices.Min(values)))
	}
	if len(got) != len(want) {
		return fmt.Sprint(len(got), " parameters, not ", len(want)), math.Inf(1)
	}
	for candidate, values := range want {
		for k, value := range values {
			if d := math.Abs(float64(got[candidate][k]-value)) / largest[part(candidate)]; !(d <= distance) {
				name, distance = candidate, d
			}
		}
	}
	return name, distance
}

// Rounding alone gives about 1e-5, but a ReLU that the two backends put on either
// side of 0 gives more. A wrong rule gives 0.1 or more.
const tolerance = 0.01

func TestEachPartGetsTheGradientOfItsOwnLoss(t *testing.T) {
	cases := map[string]Settings{}
	for _, method := range methods {
		cases[string(method)] = exactly(method)
	}
	variant := exactly(Advocacy)
	variant.SeparateEncoders, variant.Maps, variant.AdvocateBlocks, variant.JudgeBlocks = true, nn.ReLU, 2, 2
	cases["advocacy, other network"] = variant

	for name, s := range cases {
		for _, shape := range [][]int{imageShape, seriesShape} {
			withBench(t, s, shape, func(b bench) {
				if param, distance := worst(b.byName(nil), reference(b)); !(distance < tolerance) {
					t.Errorf("%s on %v: %s is off by %.2g", name, shape, param, distance)
				}
			})
		}
	}
}

func TestShortcutsFromTheJudgesPassAreExactOnlyWithFrozenStatistics(t *testing.T) {
	printed := exactly(Honest)
	printed.Gradient = OnePass
	mixed := exactly(Honest)
	mixed.CrossGradient, mixed.LabelSmoothing = 0.3, 0.1
	fast := Fast.Defaults(Honest, Traits{Classes: classes, Examples: 100, Shape: imageShape})
	fast.Grounding = 0 // which has a test of its own
	for _, s := range []Settings{printed, mixed, fast} {
		for mode, exact := range map[torch.Mode]bool{torch.Eval: true, torch.Train: false} {
			withBench(t, s, imageShape, func(b bench) {
				b.mode = mode
				if param, distance := worst(b.byName(nil), reference(b)); (distance < tolerance) != exact {
					t.Errorf("%+v, mode %v: %s is off by %.2g", s, mode, param, distance)
				}
			})
		}
	}
}

// turns is a source of random numbers under which IntN(classes) counts up from a given value.
type turns struct{ next uint64 }

func (t *turns) Uint64() uint64 {
	t.next++
	return math.MaxUint64 / (2 * classes) * (2*(t.next%classes) + 1)
}

func TestSampledIsExactOnAverageWithFrozenStatistics(t *testing.T) {
	s := exactly(Advocacy)
	s.Gradient, s.L1 = Sampled, 0
	withBench(t, s, imageShape, func(b bench) {
		b.mode = torch.Eval
		mean := map[string][]float32{}
		for first := range uint64(classes) { // every advocate argues every example once
			for name, values := range b.byName(rand.New(&turns{first})) {
				if mean[name] == nil {
					mean[name] = make([]float32, len(values))
				}
				for k, value := range values {
					mean[name][k] += value / classes
				}
			}
		}
		if param, distance := worst(mean, reference(b)); !(distance < tolerance) {
			t.Errorf("%s is off by %.2g", param, distance)
		}
	})
}

func TestAStepChangesOnlyThePartsThatLearn(t *testing.T) {
	frozen := exactly(Advocacy)
	frozen.FreezeJudge = 2
	for _, c := range []struct {
		settings         Settings
		epoch            int
		judge, advocates bool
	}{
		{frozen, 1, true, true},
		{frozen, 2, false, true},
		{exactly(Random), 0, true, false},
	} {
		withBench(t, c.settings, seriesShape, func(b bench) {
			before := b.model.Weights.State()
			b.Learn(b.inputs, labels, train.Position{Epoch: c.epoch, Rate: 1})
			after := b.model.Weights.State()
			changed := func(p nn.Param) bool { return !slices.Equal(before[p.Name].Data, after[p.Name].Data) }
			judge := slices.ContainsFunc(b.net.JudgeParams(), changed)
			advocates := slices.ContainsFunc(trainable(b.net.AdvocateParams()), changed)
			if judge != c.judge || advocates != c.advocates {
				t.Errorf("%s, epoch %d: the Judge changed: %v; the advocates: %v", c.settings.Method, c.epoch, judge, advocates)
			}
		})
	}
}
