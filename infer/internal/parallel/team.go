// Package parallel spreads the loops of one model run over the process's cores.
//
// A layer at batch 1 lasts a few microseconds, less than it takes to wake a
// goroutine. So a run borrows helpers once, and they spin between its loops.
// The helpers belong to the process, not to a model: there are fewer than
// GOMAXPROCS, they leave when callers need the cores, and they park when idle.
package parallel

import (
	"runtime"
	"sync/atomic"
)

// A Job is a loop body. Tasks may run in any order and at the same time; two
// that run at the same time never have the same worker number.
type Job interface {
	Do(task, worker int)
}

// Func adapts a function to a Job. A closure costs an allocation per loop.
type Func func(task, worker int)

// Do calls f.
func (f Func) Do(task, worker int) { f(task, worker) }

// A Team runs the loops of one caller, between Begin and End. The zero value is
// ready for Begin and may be used again after End. A nil Team runs loops serially.
type Team struct {
	threads int
	crew    *crew
	hired   bool
}

// A crew is the part of a team that its helpers see.
type crew struct {
	job     Job
	shares  []share
	posts   []post
	helpers []*helper
	failure atomic.Pointer[any] // the first panic of the current loop
	_       cacheLine
	loop    atomic.Uint32 // counts loops, to tell helpers of a new one
	_       cacheLine
	pending atomic.Int64 // tasks of the current loop that have not finished
	_       cacheLine
}

// A share is a range of unclaimed tasks. Each worker starts on its own, so the
// same core meets the same data and weights in each layer and each run.
type share struct {
	tasks atomic.Uint64 // next<<32 | end
	_     cacheLine
}

type cacheLine [64]byte

// Begin starts a run on at most the given number of threads, the caller's included.
func (t *Team) Begin(threads int) {
	t.threads = max(threads, 1)
	pool.busy.Add(1)
}

// End returns the team's helpers.
func (t *Team) End() {
	if t.hired {
		t.crew.dismiss(0)
		t.hired = false
	}
	pool.busy.Add(-1)
}

// Threads is the bound on worker numbers.
func (t *Team) Threads() int {
	if t == nil {
		return 1
	}
	return max(t.threads, 1)
}

// For calls job.Do for each task in [0, tasks) and returns when all are done.
// The caller is worker 0. A panic in any task is raised again in the caller.
// Tasks must not call For on the same team.
func (t *Team) For(tasks int, job Job) {
	if tasks > 1 && t.Threads() > 1 && t.hire() {
		t.crew.run(tasks, job)
		return
	}
	for task := range tasks {
		job.Do(task, 0)
	}
}

// hire borrows helpers at a run's first loop, gives up those whose cores new
// callers need, and reports whether any are left.
func (t *Team) hire() bool {
	if !t.hired {
		if t.crew == nil || len(t.crew.shares) != t.threads {
			t.crew = newCrew(t.threads)
		}
		t.crew.recruit()
		t.hired = true
	}
	if excess := int(pool.busy.Load() - pool.cores.Load()); excess > 0 {
		t.crew.dismiss(max(len(t.crew.helpers)-excess, 0))
	}
	return len(t.crew.helpers) > 0
}

func newCrew(threads int) *crew {
	c := &crew{shares: make([]share, threads), posts: make([]post, threads-1)}
	for i := range c.posts {
		c.posts[i].crew, c.posts[i].worker = c, i+1
	}
	return c
}

func (c *crew) run(tasks int, job Job) {
	c.job = job
	c.pending.Store(int64(tasks))
	workers := len(c.helpers) + 1
	for w := range workers {
		c.shares[w].tasks.Store(uint64(w*tasks/workers)<<32 | uint64((w+1)*tasks/workers))
	}
	c.loop.Add(1)
	for _, h := range c.helpers {
		h.wake()
	}
	c.work(0)
	for spins := 1; c.pending.Load() > 0; spins++ {
		relax()
		if spins%spinsPerYield == 0 {
			runtime.Gosched()
		}
	}
	c.job = nil
	if failure := c.failure.Load(); failure != nil {
		c.failure.Store(nil)
		panic(*failure)
	}
}

// work runs the worker's own share and then what is left of the others', so
// that a loop never waits for a helper that is asleep or has left.
func (c *crew) work(worker int) {
	done := 0
	for i := range c.shares {
		s := &c.shares[(worker+i)%len(c.shares)]
		for task, ok := s.claim(i == 0); ok; task, ok = s.claim(i == 0) {
			c.do(task, worker)
			done++
		}
	}
	if done > 0 {
		c.pending.Add(int64(-done))
	}
}

func (c *crew) do(task, worker int) {
	defer func() {
		if r := recover(); r != nil {
			failure := r
			c.failure.CompareAndSwap(nil, &failure)
		}
	}()
	c.job.Do(task, worker)
}

// claim takes the first task for the share's owner and the last for anyone else.
func (s *share) claim(owner bool) (task int, ok bool) {
	for {
		old := s.tasks.Load()
		next, end := int(old>>32), int(uint32(old))
		if next >= end {
			return 0, false
		}
		task, rest := end-1, old-1
		if owner {
			task, rest = next, old+1<<32
		}
		if s.tasks.CompareAndSwap(old, rest) {
			return task, true
		}
	}
}

// SharesEvenly reports whether equal jobs can go whole to the threads. A few jobs
// over many threads would leave some idle, or one with twice the work.
func SharesEvenly(jobs, threads int) bool { return jobs%threads == 0 || jobs >= 4*threads }
