package plan

import (
	"slices"
	"unsafe"

	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
)

// layOutArena gives each intermediate value and each step's scratch the lowest offset that is
// free while it lives, so that a run keeps returning to memory that is already in the cache.
func (s *schedule) layOutArena() {
	lastUse := make(map[*ops.Operand]int, len(s.steps))
	for i, step := range s.steps {
		for _, x := range step.In {
			if x != nil && !x.Known {
				lastUse[base(x)] = i
			}
		}
	}
	for _, x := range s.outputs {
		lastUse[base(x)] = len(s.steps)
	}
	var a allocator
	for i, step := range s.steps {
		for _, x := range step.Out {
			if _, placed := s.places[x]; placed || x == nil {
				continue
			}
			if donor := s.donor(step, func(in *ops.Operand) bool { return lastUse[in] == i }); donor != nil {
				s.places[x] = s.places[donor]
				a.prolong(s.places[x].index, lastUse[x])
			} else {
				s.places[x] = place{inArena, a.take(sizeOf(x), lastUse[x])}
			}
		}
		s.scratch = append(s.scratch, a.take(step.ScratchBytes, i))
		a.free(i)
	}
	s.arenaBytes = a.size
}

// donor returns an intermediate value whose memory the step's output can take over, or nil.
func (s *schedule) donor(step step, dies func(*ops.Operand) bool) *ops.Operand {
	if !step.InPlace {
		return nil
	}
	out := step.Out[0]
	for _, x := range step.In {
		if x == nil || x.Known || x.Type != out.Type || sizeOf(base(x)) != sizeOf(out) || s.places[base(x)].region != inArena {
			continue
		}
		// A smaller view of it would be broadcast, and so read again after it was overwritten.
		isPart := func(y *ops.Operand) bool { return base(y) == base(x) && y.Len() != out.Len() }
		if dies(base(x)) && !slices.ContainsFunc(step.In, isPart) {
			return base(x)
		}
	}
	return nil
}

// An allocator hands out ranges of an arena, each until a given step.
type allocator struct {
	taken     []block // in order of offset
	size      int
	survivors int // blocks left by the last search for dead ones
}

type block struct{ start, end, lastUse int }

// crowded is the number of live blocks past which searching them at every step would take quadratic time.
const crowded = 1024

func (a *allocator) take(size, lastUse int) int {
	if size == 0 {
		return 0
	}
	size = ops.Align(size)
	start, at := 0, 0
	if len(a.taken) > crowded {
		start, at = a.taken[len(a.taken)-1].end, len(a.taken)
	}
	for ; at < len(a.taken) && a.taken[at].start-start < size; at++ {
		start = a.taken[at].end
	}
	a.taken = slices.Insert(a.taken, at, block{start, start + size, lastUse})
	a.size = max(a.size, start+size)
	return start
}

func (a *allocator) prolong(start, lastUse int) {
	at, _ := slices.BinarySearchFunc(a.taken, start, func(b block, start int) int { return b.start - start })
	a.taken[at].lastUse = lastUse
}

// free releases the blocks that no step after the given one uses.
func (a *allocator) free(step int) {
	if len(a.taken) <= crowded || len(a.taken) > 2*a.survivors {
		a.taken = slices.DeleteFunc(a.taken, func(b block) bool { return b.lastUse <= step })
		a.survivors = len(a.taken)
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
