//go:build libtorch

package torch

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/nn"
)

// drawChain returns a few stages that fit an input with these channels and sides.
func drawChain(t *rapid.T, channels int, sides []int) func(name string) nn.Sequence {
	type stage struct {
		conv             nn.Conv
		norm, relu, pool bool
	}
	var stages []stage
	for range rapid.IntRange(1, 3).Draw(t, "stages") {
		c := nn.Conv{Dims: len(sides), In: channels, Out: rapid.IntRange(1, 21).Draw(t, "out"), Kernel: 3, Stride: 1}
		if rapid.Bool().Draw(t, "unusual") {
			c.Kernel, c.Stride = rapid.IntRange(1, 5).Draw(t, "kernel"), rapid.IntRange(1, 2).Draw(t, "stride")
			c.Transposed = rapid.Bool().Draw(t, "transposed") && slices.Max(sides) < 16
		} else if rapid.Bool().Draw(t, "wide") {
			c.Out = 16 + c.Out%5
		}
		if !c.Transposed {
			c.Kernel = min(c.Kernel, slices.Min(sides))
		}
		c.Pad = rapid.IntRange(0, (c.Kernel-1)/2).Draw(t, "pad")
		s := stage{norm: rapid.Bool().Draw(t, "norm"), relu: rapid.Bool().Draw(t, "relu"), pool: rapid.Bool().Draw(t, "pool")}
		c.HasBias = !s.norm && rapid.Bool().Draw(t, "bias")
		for i := range sides {
			sides[i] = c.OutSide(sides[i])
			s.pool = s.pool && sides[i]%2 == 0
		}
		for i := 0; s.pool && i < len(sides); i++ {
			sides[i] /= 2
		}
		s.conv, channels = c, c.Out
		stages = append(stages, s)
	}
	return func(name string) (layers nn.Sequence) {
		for i, s := range stages {
			s.conv.Name = fmt.Sprint(name, ".", i)
			layers = append(layers, s.conv)
			for layer, wanted := range []bool{s.norm, s.relu, s.pool} {
				if wanted {
					layers = append(layers, nn.Sequence{nn.BatchNorm{Name: s.conv.Name + ".norm", Channels: s.conv.Out}, nn.ReLU, nn.MaxPool{Dims: s.conv.Dims}}[layer])
				}
			}
		}
		return layers
	}
}

func TestRandomChainsMatchThePlainForm(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			shape := append([]int{rapid.IntRange(5, 35).Draw(t, "batch"), rapid.IntRange(1, 13).Draw(t, "channels")},
				rapid.SliceOfN(rapid.IntRange(2, 14), 1, 2).Draw(t, "sides")...)
			chain, branches := drawChain(t, shape[1], slices.Clone(shape[2:])), nn.Branches{}
			for i := range rapid.IntRange(1, 3).Draw(t, "branches") {
				branches = append(branches, chain(fmt.Sprint(i)))
			}
			trial{
				params: branches.Params(), forward: nn.Sequence{branches}.Apply, shape: shape,
				mode: Mode(rapid.IntRange(0, 1).Draw(t, "mode")), threads: rapid.IntRange(1, 3).Draw(t, "threads"),
			}.compare(t, 1)
		})
	})
}

func TestSmallPlanesInGroupsOfBlocksMatchThePlainForm(t *testing.T) {
	layers := nn.Sequence{
		nn.Conv{Name: "a", Dims: 2, In: 9, Out: 16, Kernel: 3, Stride: 1}, nn.BatchNorm{Name: "a.norm", Channels: 16}, nn.ReLU,
		nn.Conv{Name: "b", Dims: 2, In: 16, Out: 17, Kernel: 3, Stride: 1}, nn.ReLU, nn.MaxPool{Dims: 2},
	}
	forEachKernelSet(t, func(t *testing.T) {
		for _, threads := range []int{1, 2} {
			trial{params: layers.Params(), forward: layers.Apply, shape: []int{61, 9, 8, 10}, mode: Train, threads: threads}.compare(t, 1)
		}
	})
}

func TestUpdateMatchesThePlainForm(t *testing.T) {
	update := func(t *testing.T) (state []float32) {
		err := Run(Options{Threads: 3}, func(s *Session) error {
			s.Seed(1)
			const n = 50_003 // enough for every thread
			weights, mean, square := s.Randn(n), s.Zeros(n), s.Zeros(n)
			for range 2 {
				step := Adam{MeanShare: 0.1, SquareShare: 0.2, Epsilon: 0.3, Rate: 0.4}
				Update(step, weights, mean, square, []*Tensor{s.Randn(3), s.Randn(200, 200), s.Randn(10_000)})
			}
			state = Flatten([]*Tensor{weights, mean, square}).Floats()
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	t.Setenv("MOOT_KERNELS", portable)
	want := update(t)
	forEachKernelSet(t, func(t *testing.T) {
		if !slices.EqualFunc(update(t), want, func(a, b float32) bool { return max(a-b, b-a) < 1e-5 }) {
			t.Error("the weights or moments differ")
		}
	})
}

func TestNetworksMatchThePlainForm(t *testing.T) {
	with := func(c advocacy.Config, change func(*advocacy.Config)) advocacy.Config { change(&c); return c }
	forEachKernelSet(t, func(t *testing.T) {
		for name, c := range map[string]struct {
			config  advocacy.Config
			fusions int
		}{
			"paper":     {advocacy.Paper(4, 1, 28, 28), 4},
			"odd sides": {advocacy.Paper(2, 3, 9, 18), 4},
			"series":    {advocacy.Paper(2, 7, 30), 4},
			"judge":     {with(advocacy.Paper(3, 1, 16, 16), func(c *advocacy.Config) { c.Advocates = 0 }), 1},
			"separate":  {with(advocacy.Paper(3, 1, 16, 16), func(c *advocacy.Config) { c.SeparateEncoders, c.Maps = true, nn.ReLU }), 2},
			"residual":  {with(advocacy.Paper(2, 1, 16, 20), func(c *advocacy.Config) { c.AdvocateBlocks, c.JudgeBlocks = 1, 2 }), 8},
		} {
			for _, mode := range []Mode{Train, Eval} {
				t.Run(fmt.Sprint(name, mode), func(t *testing.T) {
					netTrial(t, c.config, 5, mode).compare(t, c.fusions)
				})
			}
		}
	})
}

func TestPoolingSendsATieToItsFirstValue(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T) {
		for _, shape := range [][]int{{5, 1, 8}, {5, 1, 6, 8}} {
			dims := len(shape) - 2
			layers := nn.Sequence{
				nn.Conv{Name: "conv", Dims: dims, In: 1, Out: 9, Kernel: 1, Stride: 1},
				nn.BatchNorm{Name: "norm", Channels: 9}, nn.ReLU, nn.MaxPool{Dims: dims},
			}
			trial{params: layers.Params(), forward: layers.Apply, shape: shape, mode: Train, threads: 1, rounded: true}.compare(t, 1)
		}
	})
}

func TestMaxOnTheLastAxisMatchesLibtorchEvenOnTies(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T) {
		const rows, width = 5001, 7 // enough for two threads
		values := make([]float32, rows*width)
		for i := range values {
			values[i] = float32(i * i % 11 % 4)
		}
		err := Run(Options{Threads: 2}, func(s *Session) error {
			x, seed := s.Floats(values, rows, width).Leaf(), s.Randn(rows)
			results := func(y *Tensor) []float32 {
				return append(y.Floats(), GradFrom([]*Tensor{y}, []*Tensor{seed}, x)[0].Floats()...)
			}
			if !slices.Equal(results(x.Max(1)), results(x.Reshape(rows, width, 1).Max(1).Reshape(rows))) || len(s.tape) != 1 {
				t.Errorf("the results differ, or %d fusions are not 1", len(s.tape))
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestWhatCannotBeFusedRunsPlainly(t *testing.T) {
	conv := func(name string) nn.Conv { return nn.Conv{Name: name, Dims: 2, In: 2, Out: 2, Kernel: 3, Stride: 1} }
	forEachKernelSet(t, func(t *testing.T) {
		for fusions, layers := range []nn.Sequence{
			{conv("odd"), nn.MaxPool{Dims: 2}},
			{conv("a"), nn.Softplus, nn.MaxPool{Dims: 2}},
			{nn.Branches{{conv("a"), nn.Softplus}, {conv("b"), nn.Softplus}}},
		} {
			trial{params: layers.Params(), forward: layers.Apply, shape: []int{3, 2, 7, 7}, threads: 1}.compare(t, fusions)
		}
	})
}

func TestResultsRepeat(t *testing.T) {
	c := netTrial(t, advocacy.Paper(4, 1, 16, 16), 40, Train)
	first, _ := c.run(t, (*Weights).Layers)
	second, _ := c.run(t, (*Weights).Layers)
	if !maps.EqualFunc(first, second, slices.Equal) {
		t.Error("two runs differ")
	}
}

func TestGradEachMatchesSeparatePasses(t *testing.T) {
	for _, c := range []advocacy.Config{advocacy.Paper(10, 1, 16, 16), advocacy.Paper(3, 2, 15, 16), advocacy.Paper(2, 5, 18)} {
		net := newNet(t, c)
		inSession(t, func(s *Session) {
			l, x := s.NewWeights(net.Params(), 1).Layers(Train), s.Randn(append([]int{18}, c.Input...)...)
			attached := net.Evidence(l, net.Maps(l, x), x).(*Tensor)
			for _, evidence := range []*Tensor{attached, attached.Leaf()} {
				logits := net.Judge(l, evidence).(*Tensor)
				var seeds, want []*Tensor
				for i := range c.Advocates {
					seeds = append(seeds, s.Randn(logits.Shape()...))
					want = append(want, GradFrom([]*Tensor{logits}, seeds[i:], evidence)[0].Narrow(1, i, 1))
				}
				if d := distance(GradEach(logits, seeds, evidence).Floats(), Cat(1, want...).Floats(), 0); !(d < 1e-6) {
					t.Errorf("%v: off by %.2g", c.Input, d)
				}
			}
		})
	}
}

func TestLinearMatchesThePlainForm(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T) {
		for i, c := range []struct{ rows, in, out int }{{16, 256, 256}, {37, 1040, 80}, {23, 48, 1376}} {
			d := nn.Linear{Name: "dense", In: c.in, Out: c.out}
			trial{params: d.Params(), forward: d.Apply, shape: []int{c.rows, c.in}, threads: 1 + i}.compare(t, 1)
		}
	})
}

func TestNetworksTakeAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := advocacy.Paper(2, rapid.SliceOfN(rapid.IntRange(1, 21), 2, 3).Draw(t, "input")...)
		c.Advocates, c.SeparateEncoders = rapid.IntRange(1, 2).Draw(t, "advocates"), rapid.Bool().Draw(t, "separate")
		c.AdvocateBlocks, c.JudgeBlocks = rapid.IntRange(0, 2).Draw(t, "blocks"), rapid.IntRange(0, 2).Draw(t, "Judge's blocks")
		net := newNet(t, c)
		inSession(t, func(s *Session) {
			logits, maps := net.Forward(s.NewWeights(net.Params(), 1).PlainLayers(Eval), s.Zeros(append([]int{1}, c.Input...)...))
			got, want := append(logits.(*Tensor).Shape(), maps.(*Tensor).Shape()...), append([]int{1, 2, 1}, c.MapShape()...)
			if !slices.Equal(got, want) {
				t.Fatalf("the logits and maps have shapes %v, want %v", got, want)
			}
		})
	})
}
