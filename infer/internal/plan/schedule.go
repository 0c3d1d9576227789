package plan

import (
	"slices"
	"sync"
	"unsafe"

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

	frames sync.Pool // of *frame; the garbage collector empties it after a burst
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

// layOutArena gives each intermediate value and each step's scratch the lowest offset that is
// free while it lives, so that a run keeps returning to memory that is already in the cache.
func (s *schedule) layOutArena() {
	lastUse := make(map[*ops.Operand]int, len(s.steps))
	for i, step := range s.steps {
		for _, x := range step.In {
			lastUse[base(x)] = i
		}
	}
	for _, x := range s.outputs {
		lastUse[base(x)] = len(s.steps)
	}
	type block struct{ start, end, lastUse int }
	var taken []block // in order of offset
	// Among so many live values, searching for a gap at every step would take quadratic time.
	const crowded = 1024
	survivors := 0
	take := func(size, lastUse int) int {
		size = ops.Align(size)
		start, at := 0, 0
		if len(taken) > crowded {
			start, at = taken[len(taken)-1].end, len(taken)
		}
		for ; at < len(taken) && taken[at].start-start < size; at++ {
			start = taken[at].end
		}
		taken = slices.Insert(taken, at, block{start, start + size, lastUse})
		s.arenaBytes = max(s.arenaBytes, start+size)
		return start
	}
	for i, step := range s.steps {
		for _, x := range step.Out {
			if _, placed := s.places[x]; !placed && x != nil {
				s.places[x] = place{inArena, take(sizeOf(x), lastUse[x])}
			}
		}
		s.scratch = append(s.scratch, take(step.ScratchBytes, i))
		if len(taken) <= crowded || len(taken) > 2*survivors {
			taken = slices.DeleteFunc(taken, func(b block) bool { return b.lastUse <= i })
			survivors = len(taken)
		}
	}
}

// allocate makes the tensors that a run fills.
func (s *schedule) allocate(outputs []tensor.Tensor) {
	for i, x := range s.outputs {
		outputs[i] = tensor.New(x.Type, x.Shape...)
	}
}

// newArena returns memory that starts on a cache line.
func newArena(size int) []byte {
	if size == 0 {
		return nil
	}
	memory := tensor.Alloc(size + ops.Alignment)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % ops.Alignment
	return memory[skip:][:size]
}
