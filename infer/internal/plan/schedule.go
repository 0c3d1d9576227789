package plan

import (
	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
)

// A schedule is a list of steps with a place for each of their operands. It never changes.
type schedule struct {
	steps   []step
	outputs []*ops.Operand
	places  map[*ops.Operand]place // of each operand that is neither known nor a view
	scratch []int                  // offset in the arena, by step
	threads int

	arenaBytes, outputBytes, constantBytes int

	frames framePool
}

// A place is where an operand lies during a run.
type place struct {
	region region
	index  int // in the arena a byte offset, otherwise the number of an input or output
}

type region uint8

const (
	inArena region = iota
	inInput
	inOutput
)

// schedule lays out the steps that the given values need.
func (t *tracer) schedule(outputs []*graph.Value) *schedule {
	s := &schedule{outputs: t.operandsOf(outputs), places: map[*ops.Operand]place{}, threads: t.threads, constantBytes: t.held}
	s.steps, _ = t.neededSteps(s.outputs...)
	for i, x := range t.inputs {
		s.places[x] = place{inInput, i}
	}
	for i, x := range s.outputs {
		s.outputBytes += sizeOf(x)
		// A step writes straight to the caller's tensor, unless the output is only part of its result.
		if _, placed := s.places[base(x)]; !placed && !x.Known && sizeOf(x) == sizeOf(base(x)) {
			s.places[base(x)] = place{inOutput, i}
		}
	}
	s.layOutArena()
	return s
}

func (s *schedule) memory() int { return s.arenaBytes + s.outputBytes + s.constantBytes }

// allocate makes the tensors that a run fills.
func (s *schedule) allocate(outputs []tensor.Tensor) {
	for i, x := range s.outputs {
		outputs[i] = tensor.New(x.Type, x.Shape...)
	}
}
