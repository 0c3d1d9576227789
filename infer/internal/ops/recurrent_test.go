package ops_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
)

// A naiveCell is one direction of a recurrent operator, written as the specification's equations.
type naiveCell struct {
	w, r, bias, peepholes array
	direction             int
	linearBeforeReset     bool
}

// step returns the next hidden and cell states.
func (n naiveCell) step(kind string, x, h, c []float64) (nextH, nextC []float64) {
	size, d := len(h), n.direction
	fromInput := func(gate, j int) float64 {
		return n.bias.at(d, gate*size+j) + sumOver(len(x), func(k int) float64 { return n.w.at(d, gate*size+j, k) * x[k] })
	}
	fromState := func(gate, j int, h []float64) float64 {
		return n.bias.at(d, n.r.shape[1]+gate*size+j) + sumOver(size, func(k int) float64 { return n.r.at(d, gate*size+j, k) * h[k] })
	}
	gate := func(gate, j int, c float64) float64 {
		return 1 / (1 + math.Exp(-fromInput(gate, j)-fromState(gate, j, h)-c*n.peepholes.at(d, gate*size+j)))
	}
	nextH, nextC, reset := make([]float64, size), make([]float64, size), make([]float64, size)
	for j := range reset {
		if kind == "GRU" {
			reset[j] = gate(1, j, 0) * h[j]
		}
	}
	for j := range size {
		switch kind {
		case "RNN":
			nextH[j] = math.Tanh(fromInput(0, j) + fromState(0, j, h))
		case "GRU":
			recalled, z := fromState(2, j, reset), gate(0, j, 0)
			if n.linearBeforeReset {
				recalled = gate(1, j, 0) * fromState(2, j, h)
			}
			nextH[j] = (1-z)*math.Tanh(fromInput(2, j)+recalled) + z*h[j]
		case "LSTM":
			nextC[j] = gate(2, j, c[j])*c[j] + gate(0, j, c[j])*math.Tanh(fromInput(3, j)+fromState(3, j, h))
			nextH[j] = gate(1, j, nextC[j]) * math.Tanh(nextC[j])
		}
	}
	return nextH, nextC
}

func TestRecurrent(t *testing.T) {
	for kind, gates := range map[string]int{"RNN": 1, "GRU": 3, "LSTM": 4} {
		t.Run(kind, rapid.MakeCheck(func(t *rapid.T) {
			steps, batch := rapid.IntRange(1, 3).Draw(t, "steps"), rapid.SampledFrom([]int{1, 2, 5, 26}).Draw(t, "batch")
			features, size := rapid.IntRange(1, 5).Draw(t, "features"), rapid.SampledFrom([]int{1, 3, 17}).Draw(t, "size")
			direction := rapid.SampledFrom([]string{"forward", "reverse", "bidirectional"}).Draw(t, "direction")
			backward := map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}}[direction]
			small := func(shape ...int) array {
				return drawNoise(t, append([]int{len(backward)}, shape...)...).mapped(func(v float64) float64 { return v / 4 })
			}
			x, h, c := drawNoise(t, steps, batch, features), small(batch, size), small(batch, size)
			lengths := rapid.SliceOfN(rapid.IntRange(1, steps), batch, batch).Draw(t, "lengths")
			cell := naiveCell{w: small(gates*size, features), r: small(gates*size, size), bias: small(2 * gates * size), peepholes: scalar(0)}
			n := op(kind, attrs{"direction": direction}, x, cell.w, cell.r, cell.bias, ints(lengths...).as(infer.Int32), h)
			if kind == "LSTM" {
				n.in = append(n.in, c)
			}
			if variant := rapid.Bool().Draw(t, "variant"); variant && kind == "LSTM" {
				cell.peepholes = small(3 * size)
				n.in = append(n.in, cell.peepholes)
			} else if variant && kind == "GRU" {
				cell.linearBeforeReset, n.attrs["linear_before_reset"] = true, 1
			}

			y := tabulate([]int{steps, len(backward), batch, size}, func([]int) float64 { return 0 })
			var lastH, lastC []float64
			for d := range backward {
				cell.direction = d
				for b, length := range lengths {
					hidden, memory := h.line([]int{d, b, 0}, 2), c.line([]int{d, b, 0}, 2)
					for step := range length {
						if backward[d] {
							step = length - 1 - step
						}
						hidden, memory = cell.step(kind, x.line([]int{step, b, 0}, 2), hidden, memory)
						copy(y.data[((step*len(backward)+d)*batch+b)*size:], hidden)
					}
					lastH, lastC = append(lastH, hidden...), append(lastC, memory...)
				}
			}
			want := []array{y, floats(lastH...).shaped(h.shape...), floats(lastC...).shaped(h.shape...)}
			if kind != "LSTM" {
				want = slices.Delete(want, 2, 3)
			}
			n.check(t, want...)
		}))
	}
}
