// Package advocacy defines the networks of Advocacy Learning (Fox and Wiens).
//
// Each class has an advocate that draws an attention map over the input. The
// maps times the input are the evidence, from which the Judge picks a class:
//
//	x ─▶ encoder ─▶ decoder i ─▶ map i ─▶ map i ⊙ x ─▶ Judge ─▶ logits
package advocacy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moot/moot/modelzoo/nn"
)

// Net is an advocacy net. It holds no weights; the backend does.
type Net struct {
	Config Config

	encoder   nn.Sequence // empty unless advocates share it
	advocates nn.Sequence // the rest of them; empty for the Judge alone
	judge     nn.Sequence
	// The sides to which each part's input is padded, so that no pooling drops a value.
	advocateSides, judgeSides []int
}

// New builds the network that c describes.
func New(c Config) (*Net, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	n := &Net{Config: c}
	n.judge, n.judgeSides = judge(c)
	if c.Advocates > 0 {
		n.encoder, n.advocates = advocates(c)
		n.advocateSides, _ = fit(c.sides(), encoderMargin)
	}
	size := 0
	for _, p := range n.Params() {
		size += p.Size()
	}
	if size > MaxParams {
		return nil, fmt.Errorf("the network would have %d parameters, over the limit of %d: use smaller inputs or fewer blocks", size, MaxParams)
	}
	return n, nil
}

// Forward returns the logits [batch, classes] and the maps, which are nil for
// the Judge alone.
func (n *Net) Forward(l nn.Layers, x nn.Tensor) (logits, maps nn.Tensor) {
	if n.Config.Advocates == 0 {
		return n.Judge(l, x), nil
	}
	maps = n.Maps(l, x)
	return n.Judge(l, n.Evidence(l, maps, x)), maps
}

// Maps returns every advocate's attention map. There must be an advocate.
func (n *Net) Maps(l nn.Layers, x nn.Tensor) nn.Tensor { return n.Decode(l, n.Encode(l, x)) }

// Encode is the half of Maps that the advocates share: [batch, features, positions...].
// With separate encoders it only pads.
func (n *Net) Encode(l nn.Layers, x nn.Tensor) nn.Tensor {
	return n.encoder.Apply(l, n.pad(l, x, n.advocateSides))
}

// Probe classifies from each feature's greatest value in Encode's output. It
// guides the maps in training, and has no part in Forward.
func (n *Net) Probe() nn.Linear {
	return nn.Linear{Name: "encoder.probe", In: features, Out: n.Config.Classes}
}

// Decode is the other half of Maps.
func (n *Net) Decode(l nn.Layers, code nn.Tensor) nn.Tensor {
	c := n.Config
	maps := n.advocates.Apply(l, code) // [batch, advocates·channels, padded sides...]
	if !slices.Equal(n.advocateSides, c.sides()) {
		maps = l.Crop(maps, c.sides()...)
	}
	return l.Reshape(maps, c.MapShape()...) // [batch, advocates, channels, sides...]
}

// Evidence multiplies each map by the input: [batch, advocates, channels, sides...].
func (n *Net) Evidence(l nn.Layers, maps, x nn.Tensor) nn.Tensor {
	return l.Mul(maps, l.Reshape(x, append([]int{1}, n.Config.Input...)...))
}

// Judge returns the logits for the evidence, or for x where there are no advocates.
func (n *Net) Judge(l nn.Layers, evidence nn.Tensor) nn.Tensor {
	c := n.Config
	if c.Advocates > 0 {
		evidence = l.Reshape(evidence, append([]int{c.evidenceChannels()}, c.sides()...)...)
	}
	return n.judge.Apply(l, n.pad(l, evidence, n.judgeSides)) // [batch, classes]
}

// Params lists the advocates' parameters, then the Judge's.
func (n *Net) Params() []nn.Param { return append(n.AdvocateParams(), n.JudgeParams()...) }

// AdvocateParams lists the parameters of the encoders and decoders. Those of
// advocate i alone are named "advocate.i.…", and the shared ones "encoder.…".
func (n *Net) AdvocateParams() []nn.Param {
	params := nn.Sequence{n.encoder, n.advocates}.Params()
	if n.Config.Probe {
		params = append(params, n.Probe().Params()...)
	}
	return params
}

// Head is the Judge's last layer, which gives the logits.
func (n *Net) Head() nn.Linear { return n.judge[len(n.judge)-1].(nn.Linear) }

// MapBiases lists each advocate's last bias, which sets the level of its maps.
func (n *Net) MapBiases() []nn.Param {
	return slices.DeleteFunc(n.AdvocateParams(), func(p nn.Param) bool { return !strings.HasSuffix(p.Name, ".out.bias") })
}

// JudgeParams lists the Judge's parameters, which are named "judge.…".
func (n *Net) JudgeParams() []nn.Param { return n.judge.Params() }

// pad lengthens the sides of x with zeros.
func (n *Net) pad(l nn.Layers, x nn.Tensor, sides []int) nn.Tensor {
	if slices.Equal(sides, n.Config.sides()) {
		return x
	}
	after := slices.Clone(sides)
	for i, side := range n.Config.sides() {
		after[i] -= side
	}
	return l.Pad(x, after...)
}
