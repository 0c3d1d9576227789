//go:build libtorch

package torch

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/nn"
)

// fataler is what testing.T and rapid.T share.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func inSession(t fataler, work func(*Session)) {
	t.Helper()
	if err := Run(Options{Threads: 1}, func(s *Session) error { work(s); return nil }); err != nil {
		t.Fatalf("%v", err)
	}
}

func newNet(t fataler, c advocacy.Config) *advocacy.Net {
	t.Helper()
	net, err := advocacy.New(c)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return net
}

func TestFaultsBecomeErrors(t *testing.T) {
	norm := nn.BatchNorm{Name: "norm", Channels: 3}
	for want, work := range map[string]func(*Session){
		"must match the size": func(s *Session) { s.Zeros(2).Add(s.Zeros(3)) },
		"after its scope ended": func(s *Session) {
			var x *Tensor
			s.Scope(func() { x = s.Zeros(1) })
			x.Floats()
		},
		"must be detached": func(s *Session) {
			conv := nn.Conv{Name: "conv", Dims: 1, In: 1, Out: 1, Kernel: 1, Stride: 1}
			l := s.NewWeights(conv.Params(), 1).Layers(Eval)
			s.Scope(func() { nn.Sequence{conv}.Apply(l, s.Zeros(1, 1, 1)).(*Tensor).Sum().Keep() })
		},
		"3 values cannot make": func(s *Session) { s.Floats(make([]float32, 3), 2, 2) },
		"does not list it":     func(s *Session) { norm.Apply(s.NewWeights(nil, 1).Layers(Eval), s.Zeros(2, 3)) },
		"at least 2":           func(s *Session) { norm.Apply(s.NewWeights(norm.Params(), 1).Layers(Train), s.Zeros(1, 3)) },
	} {
		if kernels, _ := findKernels(); kernels == portable && want == "must be detached" {
			continue
		}
		err := Run(Options{Threads: 1}, func(s *Session) error { work(s); return nil })
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
}

func TestDevices(t *testing.T) {
	cases := map[string]string{"gpu": "unknown device", "cuda:-1": "unknown device", "cuda:999": "not available"}
	if libtch.AtcCudaDeviceCount() == 0 {
		cases["cuda"] = "CUDA libtorch"
	}
	for device, want := range cases {
		err := Run(Options{Device: device}, func(*Session) error { return nil })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", device, err, want)
		}
	}
}

func TestKeepAndNoGrad(t *testing.T) {
	inSession(t, func(s *Session) {
		x := s.Floats([]float32{1, 2, 3}, 3).Leaf()
		unused := s.Zeros(2).Leaf()
		var constant *Tensor
		s.Scope(func() {
			s.NoGrad(func() {
				s.NoGrad(func() {})
				constant = x.Scale(2).Keep()
			})
		})
		grads := Grad(x.Mul(constant).Sum(), x, unused)
		if got := append(grads[0].Floats(), grads[1].Floats()...); !slices.Equal(got, []float32{2, 4, 6, 0, 0}) {
			t.Errorf("gradients = %v", got)
		}
	})
}

func TestWeightsStartAsInPyTorch(t *testing.T) {
	up := nn.Conv{Name: "up", Dims: 2, In: 64, Out: 16, Kernel: 2, Stride: 2, Transposed: true}
	dense := nn.Linear{Name: "dense", In: 400, Out: 300}
	inSession(t, func(s *Session) {
		w := s.NewWeights(nn.Sequence{up, dense}.Params(), 1)
		for _, c := range []struct {
			param nn.Param
			bound float64
		}{{up.Weight(), 1. / 8}, {dense.Weight(), 1. / 20}, {dense.Bias(), 1. / 20}} {
			values := w.Get(c.param).Floats()
			low, high := float64(slices.Min(values)), float64(slices.Max(values))
			if math.Abs(low/c.bound+0.98) > 0.021 || math.Abs(high/c.bound-0.98) > 0.021 {
				t.Errorf("%s spans %g to %g, want ±%g", c.param.Name, low, high, c.bound)
			}
		}
	})
}

func TestStateRoundTrips(t *testing.T) {
	dense := nn.Linear{Name: "dense", In: 3, Out: 2}
	inSession(t, func(s *Session) {
		a, b := s.NewWeights(dense.Params(), 1), s.NewWeights(dense.Params(), 2)
		same := func() bool { return slices.Equal(a.Get(dense.Weight()).Floats(), b.Get(dense.Weight()).Floats()) }
		if same() {
			t.Error("two seeds gave the same weights")
		}
		if err := b.SetState(a.State()); err != nil || !same() {
			t.Errorf("the state was not restored: %v", err)
		}
		for want, other := range map[string]nn.Linear{"lacks": {Name: "other", In: 3, Out: 2}, "has shape": {Name: "dense", In: 2, Out: 3}} {
			if err := b.SetState(s.NewWeights(other.Params(), 1).State()); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}

func TestMemoryStaysFlat(t *testing.T) {
	resident := func() int {
		statm, err := os.ReadFile("/proc/self/statm")
		if err != nil {
			t.Fatal(err)
		}
		pages, _ := strconv.Atoi(strings.Fields(string(statm))[1])
		return pages * os.Getpagesize() >> 20
	}
	net := newNet(t, advocacy.Paper(3, 1, 28, 28))
	inSession(t, func(s *Session) {
		w := s.NewWeights(net.Params(), 1)
		train := func(steps int) {
			for range steps { // each needs over 10 MiB
				s.Scope(func() {
					logits, _ := net.Forward(w.Layers(Train), s.Randn(16, 1, 28, 28))
					Grad(logits.(*Tensor).Mean(), w.Trainable(net.Params())...)
				})
			}
		}
		train(10)
		before := resident()
		train(40)
		if grown := resident() - before; grown > 40 {
			t.Errorf("40 steps took %d MiB more", grown)
		}
	})
}
