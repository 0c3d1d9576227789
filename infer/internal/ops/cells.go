package ops

import (
	"math"
	"slices"
	"strings"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

// A cell is what one kind of recurrent operator does at each step.
type cell struct {
	gates, states int
	activations   []string // the defaults
	resetsFirst   bool     // the last gate's product with R takes the state after cellRow.reset
	advance       func(cellRow)
}

// A cellRow is one sequence at one step.
type cellRow struct {
	input, gates []float32 // x·Wᵀ and h·Rᵀ with their biases; gates may be overwritten
	h, c         []float32 // the states, updated in place
	spare, late  []float32 // where the cell resets first, the reset state and its product with R
	peepholes    []float32
	squashes     []squash
}

// A squash is an activation of a recurrent operator.
type squash struct {
	kernel.Map
	parameters [2]float32
	clip       float32
}

func (s squash) apply(dst, src []float32) { s.Apply(dst, src, s.parameters[0], s.parameters[1]) }

// gate adds the input's share to a gate, clips it and activates it.
func (s squash) gate(gate, input []float32) {
	kernel.ZipAdd.Apply(gate, gate, input)
	if s.clip < math.MaxFloat32 {
		kernel.Maps["Clip"].Apply(gate, gate, -s.clip, s.clip)
	}
	s.apply(gate, gate)
}

// readSquashes returns the activations of each direction. Each takes the next alpha and beta, if it has them.
func readSquashes(n *Node, defaults []string, directions int) [][]squash {
	names := Attr(n, "activations", slices.Repeat(defaults, directions))
	n.Require(len(names) >= len(defaults)*directions, "%d activations, want %d", len(names), len(defaults)*directions)
	given, clip := [][]float32{n.Floats("activation_alpha"), n.Floats("activation_beta")}, n.Float("clip", math.MaxFloat32)
	n.Require(clip > 0, "clip is %v", clip)
	known := []string{"Sigmoid", "Tanh", "Relu", "LeakyRelu", "HardSigmoid", "Elu", "Softplus"}
	var all []squash
	for _, name := range names {
		i := slices.IndexFunc(known, func(s string) bool { return strings.EqualFold(s, name) })
		if i < 0 {
			n.Unsupported("activation %q", name)
			continue
		}
		a := activations[known[i]]
		s := squash{kernel.Maps[a.vector], a.defaults, clip}
		for k := range a.attributes {
			if len(given[k]) > 0 {
				s.parameters[k], given[k] = given[k][0], given[k][1:]
			}
		}
		all = append(all, s)
	}
	return slices.Collect(slices.Chunk(all, len(defaults)))
}

func scaleAndAdd(x, scale, addend []float32) {
	row := func(s []float32) kernel.Matrix { return kernel.Matrix{Data: s, Step: 1} }
	kernel.Affine(x, row(x), row(scale), row(addend), 1, len(x))
}

func rnnCell(*Node) cell {
	return cell{gates: 1, states: 1, activations: []string{"Tanh"}, advance: func(r cellRow) {
		r.squashes[0].gate(r.gates, r.input)
		copy(r.h, r.gates)
	}}
}

// gruCell has the gates update, reset and candidate, in that order.
func gruCell(n *Node) cell {
	resetsFirst := !n.Bool("linear_before_reset", false)
	return cell{gates: 3, states: 1, activations: []string{"Sigmoid", "Tanh"}, resetsFirst: resetsFirst, advance: func(r cellRow) {
		size, candidate := len(r.h), r.late
		if !resetsFirst {
			r.squashes[0].gate(r.gates[:2*size], r.input)
			kernel.ZipMul.Apply(candidate, r.gates[size:], r.gates[2*size:])
		}
		r.squashes[1].gate(candidate, r.input[2*size:])
		kernel.ZipSub.Apply(r.h, r.h, candidate)
		scaleAndAdd(r.h, r.gates, candidate)
	}}
}

// reset activates a GRU's first two gates, and leaves the reset state in spare.
func (r *cellRow) reset() {
	r.squashes[0].gate(r.gates, r.input)
	kernel.ZipMul.Apply(r.spare, r.h, r.gates[len(r.h):])
}

// lstmCell has the gates input, output, forget and candidate, and peepholes for the first three.
func lstmCell(n *Node) cell {
	n.Optional(recurrentPeepholes, Only(tensor.Float32))
	coupled := n.Bool("input_forget", false)
	return cell{gates: 4, states: 2, activations: []string{"Sigmoid", "Tanh", "Tanh"}, advance: func(r cellRow) {
		size := len(r.h)
		in, out, forget, candidate := r.gates[:size], r.gates[size:2*size], r.gates[2*size:3*size], r.gates[3*size:]
		if r.peepholes == nil {
			r.squashes[0].gate(r.gates[:3*size], r.input)
		} else {
			r.peep(0)
			r.peep(2)
		}
		r.squashes[1].gate(candidate, r.input[3*size:])
		if coupled {
			for i, v := range in {
				forget[i] = 1 - v
			}
		}
		kernel.ZipMul.Apply(candidate, candidate, in)
		scaleAndAdd(r.c, forget, candidate)
		if r.peepholes != nil {
			r.peep(1)
		}
		r.squashes[2].apply(r.h, r.c)
		kernel.ZipMul.Apply(r.h, r.h, out)
	}}
}

// peep activates one of an LSTM's gates, which also sees the cell state.
func (r *cellRow) peep(i int) {
	start := i * len(r.h)
	gate := r.gates[start:][:len(r.h)]
	kernel.ZipMul.Apply(r.spare, r.c, r.peepholes[start:])
	kernel.ZipAdd.Apply(gate, gate, r.spare)
	r.squashes[0].gate(gate, r.input[start:])
}
