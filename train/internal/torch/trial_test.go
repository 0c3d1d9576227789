//go:build libtorch

package torch

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train/internal/lanes"
)

func forEachKernelSet(t *testing.T, test func(*testing.T)) {
	for _, name := range lanes.Sets() {
		t.Run(name, func(t *testing.T) {
			t.Setenv("MOOT_KERNELS", name)
			test(t)
		})
	}
}

// A trial is a network, and a way to run it.
type trial struct {
	params  []nn.Param
	forward func(nn.Layers, nn.Tensor) nn.Tensor
	shape   []int
	mode    Mode
	threads int
	rounded bool // the input is whole numbers, so pooling meets ties
	seed    uint64
}

func netTrial(t fataler, c advocacy.Config, batch int, mode Mode) trial {
	net := newNet(t, c)
	forward := func(l nn.Layers, x nn.Tensor) nn.Tensor { logits, _ := net.Forward(l, x); return logits }
	return trial{params: net.Params(), forward: forward, shape: append([]int{batch}, c.Input...), mode: mode, threads: 2}
}

// run returns the output, every gradient and the running statistics, by name,
// and the number of fusions.
func (c trial) run(t fataler, backend func(*Weights, Mode) nn.Layers) (results map[string][]float32, fusions int) {
	params := slices.Clone(c.params)
	for i, p := range params {
		switch {
		case p.Spread > 0:
		case p.Center == 1 && !p.Statistic: // scales of both signs
			params[i].Center, params[i].Spread = 0.5, 1
		default:
			params[i].Spread = 0.3
		}
	}
	results = map[string][]float32{}
	err := Run(Options{Threads: c.threads}, func(s *Session) error {
		s.Seed(c.seed)
		w, values := s.NewWeights(params, c.seed), s.Randn(c.shape...).Floats()
		for i, v := range values {
			if c.rounded {
				values[i] = float32(math.Round(float64(v)))
			}
		}
		x := s.Floats(values, c.shape...).Leaf()
		y := c.forward(backend(w, c.mode), x).(*Tensor)
		grads := GradFrom([]*Tensor{y}, []*Tensor{s.Randn(y.Shape()...)}, append(w.Trainable(params), x)...)
		for _, p := range params {
			if p.Statistic {
				results[p.Name] = w.Get(p).Floats()
			} else {
				results["d "+p.Name], grads = grads[0].Floats(), grads[1:]
			}
		}
		results["output"], results["d input"], fusions = y.Floats(), grads[0].Floats(), len(s.tape)
		return nil
	})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return results, fusions
}

// distance is the root mean square of got − want, relative to that of want plus floor.
func distance(got, want []float32, floor float64) float64 {
	var errors, squares float64
	for i, w := range want {
		errors += math.Pow(float64(got[i]-w), 2)
		squares += math.Pow(float64(w), 2)
	}
	n := float64(len(want))
	return math.Sqrt(errors/n) / (math.Sqrt(squares/n) + floor)
}

// compare checks the fast backend against the plain one. Rounding now and then
// puts a value on the other side of a ReLU or a pooling, which moves gradients
// by a percent or more. So outputs must agree for each seed, and gradients for one.
func (c trial) compare(t fataler, wantFusions int) {
	t.Helper()
	var worstName string
	var worst float64
	for c.seed = 0; c.seed < 8; c.seed++ {
		got, fusions := c.run(t, (*Weights).Layers)
		want, _ := c.run(t, (*Weights).PlainLayers)
		if fusions != wantFusions {
			t.Fatalf("%d fusions, want %d", fusions, wantFusions)
		}
		worst = 0
		for name := range want {
			tolerance, floor := 1e-4, 1e-3
			if strings.HasPrefix(name, "d ") {
				tolerance, floor = 0.5, 0.1 // before a BatchNorm, some gradients are only rounding
			}
			d := distance(got[name], want[name], floor)
			if len(got[name]) != len(want[name]) || !(d <= tolerance) {
				t.Fatalf("%s differs from the plain form by %.2g", name, d)
			}
			if d > worst {
				worstName, worst = name, d
			}
		}
		if worst < 1e-3 {
			return
		}
	}
	t.Fatalf("for every seed the plain form differs, the last time in %s by %.2g", worstName, worst)
}
