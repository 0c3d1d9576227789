package lanes

import (
	"sync/atomic"
	"time"
)

// A crew is the threads that share a loop. The first is the calling goroutine.
type crew []*worker

// A worker is a thread and the arena of its temporaries.
type worker struct {
	*arena
	job  atomic.Pointer[func()] // until a thread starts it
	wake chan bool              // closed to end the thread
	done chan any               // what the job panicked with, or nil
}

func newCrew(threads int, allocate func(n int) []float32) crew {
	c := make(crew, threads)
	for i := range c {
		c[i] = &worker{arena: &arena{allocate: allocate}, wake: make(chan bool, 1), done: make(chan any, 1)}
		if i > 0 {
			go c[i].serve()
		}
	}
	return c
}

func (w *worker) serve() {
	for open := <-w.wake; open; open = await(w.wake) {
		if job := w.job.Swap(nil); job != nil {
			w.done <- attempt(*job)
		}
	}
}

func (w *worker) start(job func()) {
	w.job.Store(&job)
	select {
	case w.wake <- true:
	default: // it has yet to answer the last call
	}
}

// finish returns what the job panicked with. If the thread has not begun, as when
// other programs have its core, the caller does the job in its place.
func (w *worker) finish() any {
	if job := w.job.Swap(nil); job != nil {
		return attempt(*job)
	}
	return await(w.done)
}

func attempt(job func()) (panicked any) {
	defer func() { panicked = recover() }()
	job()
	return nil
}

// spinTime covers the gap between two loops of a pass. Waking a thread for each
// loop instead costs a tenth of a step.
const spinTime = 300 * time.Microsecond

// await receives from a channel, polling for a while before it sleeps.
func await[T any](channel chan T) T {
	start := time.Now()
	for len(channel) == 0 && time.Since(start) < spinTime {
		continue
	}
	return <-channel
}

// each runs the tasks below n, giving every thread the same run of them each
// time. What a task takes from its thread's arena is released after it. A
// task's panic, such as that of allocate, is raised again in the caller.
func (c crew) each(n int, do func(task, thread int)) {
	threads := min(len(c), n)
	share := func(thread int) func() {
		return func() {
			for task := thread * n / threads; task < (thread+1)*n/threads; task++ {
				release := c[thread].mark()
				do(task, thread)
				release()
			}
		}
	}
	for thread := 1; thread < threads; thread++ {
		c[thread].start(share(thread))
	}
	panicked := attempt(share(0))
	for _, w := range c[1:threads] {
		if cause := w.finish(); cause != nil {
			panicked = cause
		}
	}
	if panicked != nil {
		panic(panicked)
	}
}

// runValues is the fewest values that are worth a thread.
const runValues = 1 << 14

// eachRun shares the values below n between the threads, a run to each.
func (c crew) eachRun(n int, do func(from, to int)) {
	if runs := min(len(c), ceilDiv(n, runValues)); runs > 0 {
		c.each(runs, func(run, _ int) { do(run*n/runs, (run+1)*n/runs) })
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
