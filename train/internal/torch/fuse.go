//go:build libtorch

package torch

import (
	"slices"

	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train/internal/lanes"
)

// fused is the backend that hands runs of convolutions, large linear layers and
// sigmoids to package lanes, and every other layer to libtorch.
type fused struct{ plain }

// A fusion is a pass of the engine. To libtorch its output is a leaf, so [Grad]
// carries gradients across it.
type fusion struct {
	pass interface {
		Backward(dy []float32, r lanes.Request)
	}
	in, out *Tensor
	params  [][]stageTensors // by branch and stage
	whole   bool             // it cannot find just some channels of its input's gradient
}

// stageTensors are the tensors behind a lanes.Params. Some may be nil.
type stageTensors struct{ weight, scale, shift *Tensor }

func (t stageTensors) memory(of func(*Tensor) []float32) lanes.Params {
	var values [3][]float32
	for i, tensor := range []*Tensor{t.weight, t.scale, t.shift} {
		if tensor != nil {
			values[i] = of(tensor)
		}
	}
	return lanes.Params{Weight: values[0], Scale: values[1], Shift: values[2]}
}

// Fuse implements [nn.Fuser], for a chain of stages or for branches that are each one chain.
func (l fused) Fuse(x nn.Tensor, layers nn.Sequence) (nn.Tensor, int) {
	s, f := l.session, &fusion{in: x.(*Tensor)}
	call := lanes.Call{Shape: f.in.Shape(), Training: l.mode == Train, Record: !s.noGrad}
	branches, isBranches := layers[0].(nn.Branches)
	if !isBranches {
		branches = nn.Branches{layers}
	}
	taken := 1
	for _, branch := range branches {
		chain, params, rest := l.takeChain(branch.Flat(), call.Shape)
		if len(chain) == 0 || isBranches && len(rest) > 0 {
			return nil, 0
		}
		if !isBranches {
			taken = len(layers) - len(rest)
		}
		call.Branches, f.params = append(call.Branches, chain), append(f.params, params)
	}
	shape := call.Branches[0].OutShape(call.Shape)
	shape[1] *= len(branches)
	f.out = s.filled(libtch.AtgEmpty, shape)
	call.X, call.Y = f.in.memory(), f.out.memory()
	f.pass = s.engine.Forward(call)
	return s.record(f), taken
}

func (l fused) Linear(x nn.Tensor, d nn.Linear) nn.Tensor {
	s, in := l.session, x.(*Tensor)
	shape := in.Shape()
	if len(shape) != 2 || shape[1] != d.In || !lanes.SuitsLinear(d, shape[0]) {
		return l.plain.Linear(x, d)
	}
	params := stageTensors{weight: l.Get(d.Weight()), shift: l.Get(d.Bias())}
	f := &fusion{in: in, out: s.filled(libtch.AtgEmpty, []int{shape[0], d.Out}), params: [][]stageTensors{{params}}, whole: true}
	f.pass = s.engine.Linear(d, params.memory((*Tensor).memory), in.memory(), f.out.memory())
	return s.record(f)
}

func (l fused) Activate(x nn.Tensor, activation nn.Activation) nn.Tensor {
	if activation != nn.Sigmoid {
		return l.plain.Activate(x, activation)
	}
	s, in := l.session, x.(*Tensor)
	f := &fusion{in: in, out: s.filled(libtch.AtgEmpty, in.Shape()), whole: true}
	f.pass = s.engine.Sigmoid(in.memory(), f.out.memory())
	return s.record(f)
}

// peak is [Tensor.Max] on the last axis.
func (s *Session) peak(in *Tensor) *Tensor {
	shape := in.Shape()
	f := &fusion{in: in, out: s.filled(libtch.AtgEmpty, shape[:len(shape)-1]), whole: true}
	f.pass = s.engine.Peak(in.memory(), f.out.memory())
	return s.record(f)
}

// record puts a fusion on the tape, if gradients are wanted, and returns its output.
func (s *Session) record(f *fusion) *Tensor {
	if !s.noGrad {
		s.tape = append(s.tape, f)
		f.out = f.out.Leaf()
	}
	return f.out
}

// takeChain takes as many leading layers as make a chain on an input of this shape.
func (l fused) takeChain(layers nn.Sequence, shape []int) (chain lanes.Chain, params []stageTensors, rest nn.Sequence) {
	for {
		stage, tensors, after := l.takeStage(layers)
		if tensors.weight == nil {
			return chain, params, layers
		}
		// One value has no statistics: the plain BatchNorm says so.
		shape = lanes.Chain{stage}.OutShape(shape)
		if shape == nil || l.mode == Train && sizes.Product(shape) == shape[1] {
			return chain, params, layers
		}
		chain, params, layers = append(chain, stage), append(params, tensors), after
	}
}

// takeStage matches a convolution, and then any of BatchNorm, ReLU and pooling.
func (l fused) takeStage(layers nn.Sequence) (stage lanes.Stage, t stageTensors, rest nn.Sequence) {
	if len(layers) == 0 {
		return stage, t, layers
	}
	conv, ok := layers[0].(nn.Conv)
	if !ok {
		return stage, t, layers
	}
	stage.Conv, t.weight, rest = conv, l.Get(conv.Weight()), layers[1:]
	if conv.HasBias {
		t.shift = l.Get(conv.Bias())
	} else if len(rest) > 0 {
		if norm, ok := rest[0].(nn.BatchNorm); ok && norm.Channels == conv.Out {
			t.scale, t.shift, rest = l.Get(norm.Scale()), l.Get(norm.Shift()), rest[1:]
			stage.Mean, stage.Variance = l.Get(norm.Mean()).memory(), l.Get(norm.Variance()).memory()
		}
	}
	stage.Params = t.memory((*Tensor).memory)
	rest, stage.ReLU = cutLayer(rest, nn.ReLU)
	rest, stage.Pool = cutLayer(rest, nn.MaxPool{Dims: conv.Dims})
	return stage, t, rest
}

func cutLayer(layers nn.Sequence, first nn.Layer) (rest nn.Sequence, found bool) {
	if slices.Index(layers, first) == 0 {
		return layers[1:], true
	}
	return layers, false
}
