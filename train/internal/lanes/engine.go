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
	workers []*arena // each thread's temporaries
	saved   *arena   // what recorded passes keep for going backwards

	mu        sync.Mutex
	operators map[geometry]operator
}

// NewEngine returns an engine on one of [Sets]. It takes memory from allocate,
// which returns n floats aligned to a cache line and may be called from any
// goroutine, and reuses that memory for as long as it lives.
func NewEngine(kernels string, threads int, allocate func(n int) []float32) *Engine {
	e := &Engine{
		set:       nativeSets()[slices.Index(Sets(), kernels)],
		saved:     &arena{allocate: allocate},
		operators: map[geometry]operator{},
	}
	for range threads {
		e.workers = append(e.workers, &arena{allocate: allocate})
	}
	return e
}

// Mark returns a function that discards the passes recorded from now on.
func (e *Engine) Mark() (release func()) { return e.saved.mark() }

// plane is the number of floats from one channel to the next. It leaves a spare
// vector after the pixels, and is an odd number of vectors so that channels
// fall into different cache sets.
func (s set) plane(pixels int) int { return ((pixels + 1) | 1) * s.lanes }

// A crew is the threads that share a loop, each known by its arena.
type crew []*arena

// each runs the tasks below n, giving every thread the same run of them each
// time. What a task takes from its thread's arena is released after it.
func (c crew) each(n int, do func(task, thread int)) {
	threads := min(len(c), n)
	panics := make([]any, threads)
	work := func(thread int) {
		defer func() { panics[thread] = recover() }()
		for task := thread * n / threads; task < (thread+1)*n/threads; task++ {
			release := c[thread].mark()
			do(task, thread)
			release()
		}
	}
	var running sync.WaitGroup
	for thread := 1; thread < threads; thread++ {
		running.Go(func() { work(thread) })
	}
	work(0)
	running.Wait()
	for _, cause := range panics {
		if cause != nil { // such as allocate's, which the caller may want to recover
			panic(cause)
		}
	}
}

// eachBranch gives whole branches to threads where that keeps them as busy as
// sharing each branch's blocks would: a branch then stays in one core's cache.
func (c crew) eachBranch(branches, blocks int, do func(branch int, c crew)) {
	rounds := func(tasks int) int { return ceilDiv(tasks, len(c)) }
	if branches > 1 && rounds(branches)*blocks <= rounds(blocks)*branches {
		c.each(branches, func(branch, thread int) { do(branch, c[thread:thread+1]) })
	} else {
		c[:1].each(branches, func(branch, _ int) { do(branch, c) })
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
