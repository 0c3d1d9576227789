// Package lanes trains chains of convolution, BatchNorm, ReLU and pooling on
// the CPU, forwards and backwards, in float32.
//
// It cuts a batch into blocks of as many images as a vector has lanes, laid out
// [block, channel, pixel, image]. Every layer is then whole vectors of
// arithmetic, however narrow it is. The kernels, in the z* files, are generated
// by infer/internal/kernel/gen. Sums are taken in a fixed order, so results
// repeat for a kernel set and a number of threads.
package lanes

import (
	"slices"
	"sync"
)

// A set is the routines of one instruction set.
type set struct {
	name  string
	lanes int // float32 values in a vector
	*routines
	adjacent []int32 // the pixels that make weigh take vectors side by side
}

// Sets lists the kernel sets that this CPU can run, fastest first. It may be empty.
func Sets() []string {
	var names []string
	for _, s := range nativeSets() {
		names = append(names, s.name)
	}
	return names
}

// Engine runs chains. It is for one goroutine at a time.
type Engine struct {
	set
	workers crew
	saved   *arena // what recorded passes keep for going backwards

	mu        sync.Mutex
	operators map[plan]operator
}

// NewEngine returns an engine on one of [Sets]. It takes memory from allocate,
// which returns n floats aligned to a cache line and may be called from any
// goroutine, and reuses that memory for as long as it lives.
func NewEngine(kernels string, threads int, allocate func(n int) []float32) *Engine {
	return &Engine{
		workers:   newCrew(threads, allocate),
		set:       nativeSets()[slices.Index(Sets(), kernels)],
		saved:     &arena{allocate: allocate},
		operators: map[plan]operator{},
	}
}

// Close ends the engine's goroutines.
func (e *Engine) Close() {
	for _, w := range e.workers {
		close(w.wake)
	}
}

// Mark returns a function that discards the passes recorded from now on.
func (e *Engine) Mark() (release func()) { return e.saved.mark() }

// plane is the number of floats from one channel to the next. It leaves a spare
// vector after the pixels, and is an odd number of vectors so that channels
// fall into different cache sets.
func (s set) plane(pixels int) int { return ((pixels + 1) | 1) * s.lanes }
