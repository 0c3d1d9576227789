//go:build libtorch

package torch

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/nn"
)

// Weights holds a network's parameters, as contiguous tensors in PyTorch's shapes.
type Weights struct {
	session *Session
	params  []nn.Param
	tensors map[string]*Tensor
}

// NewWeights initialises the parameters. A parameter's values depend only on
// the seed and on its description: not on the device, nor on the others.
func (s *Session) NewWeights(params []nn.Param, seed uint64) *Weights {
	w := &Weights{session: s, params: params, tensors: make(map[string]*Tensor, len(params))}
	for _, p := range params {
		if w.tensors[p.Name] != nil {
			failf("two parameters are named %s", p.Name)
		}
		t := s.Floats(initialValues(p, seed), p.Shape...)
		if !p.Statistic {
			t = t.Leaf()
		}
		w.tensors[p.Name] = t
	}
	return w
}

func initialValues(p nn.Param, seed uint64) []float32 {
	name := fnv.New64a()
	name.Write([]byte(p.Name))
	return p.Draw(rand.New(rand.NewPCG(seed, name.Sum64())))
}

// Get returns a parameter's tensor.
func (w *Weights) Get(p nn.Param) *Tensor {
	t := w.tensors[p.Name]
	if t == nil {
		failf("the network uses the parameter %s, but does not list it", p.Name)
	}
	return t
}

// Trainable returns the tensors of params in order, without the running statistics.
func (w *Weights) Trainable(params []nn.Param) []*Tensor {
	var tensors []*Tensor
	for _, p := range params {
		if !p.Statistic {
			tensors = append(tensors, w.Get(p))
		}
	}
	return tensors
}

// State copies out every parameter, running statistics included.
func (w *Weights) State() runfolder.Tensors {
	state := make(runfolder.Tensors, len(w.params))
	for _, p := range w.params {
		state[p.Name] = runfolder.Tensor{Shape: p.Shape, Data: w.Get(p).Floats()}
	}
	return state
}

// SetState overwrites every parameter in place. Other entries are ignored.
func (w *Weights) SetState(state runfolder.Tensors) error {
	for _, p := range w.params {
		saved, ok := state[p.Name]
		if !ok {
			return fmt.Errorf("the checkpoint lacks the parameter %s", p.Name)
		}
		if !slices.Equal(saved.Shape, p.Shape) {
			return fmt.Errorf("the checkpoint's %s has shape %v, but the network needs %v", p.Name, saved.Shape, p.Shape)
		}
	}
	for _, p := range w.params {
		w.Get(p).SetFloats(state[p.Name].Data)
	}
	return nil
}

// SetFloats overwrites the values of t in place.
func (t *Tensor) SetFloats(data []float32) {
	s := t.session
	s.Scope(func() {
		libtch.AtCopy_(t.Detach().c(), s.Floats(data, t.Shape()...).c())
		check()
	})
}
