package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// withCores lets a test have helpers on any machine.
func withCores(t *testing.T, n int) {
	t.Helper()
	previous := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(previous) })
}

// meet runs a loop of two tasks that wait for each other, so it needs a helper.
func meet(team *Team, then func(worker int)) (met bool) {
	var arrived, together atomic.Int32
	team.For(2, Func(func(_, worker int) {
		arrived.Add(1)
		for start := time.Now(); arrived.Load() < 2 && time.Since(start) < 100*time.Millisecond; {
			runtime.Gosched()
		}
		if arrived.Load() == 2 {
			together.Add(1)
			then(worker)
		}
	}))
	return together.Load() == 2
}

// eventually retries, because a helper that is just parking may miss a loop.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for start := time.Now(); !condition(); time.Sleep(time.Millisecond) {
		if time.Since(start) > 10*time.Second {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func TestManyCallersRunEachTaskOnceOnDistinctWorkers(t *testing.T) {
	const cores, threads = 4, 3
	withCores(t, cores)
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			var team Team
			for run := range 50 * caller {
				team.Begin(threads)
				for tasks := range run % 12 {
					var inUse [threads]atomic.Bool
					counts := make([]int, tasks)
					team.For(tasks, Func(func(task, worker int) {
						if inUse[worker].Swap(true) {
							t.Errorf("two tasks at once as worker %d", worker)
						}
						counts[task]++
						runtime.Gosched()
						inUse[worker].Store(false)
					}))
					for task, count := range counts {
						if count != 1 {
							t.Errorf("task %d of %d ran %d times", task, tasks, count)
						}
					}
				}
				team.End()
			}
		})
	}
	callers.Wait()
	if busy, helpers := pool.busy.Load(), len(pool.idle); busy != 0 || helpers >= cores {
		t.Errorf("%d still busy, and %d helpers for %d cores", busy, helpers, cores)
	}
}

func TestHelpersWorkThenPark(t *testing.T) {
	withCores(t, 2)
	var team Team
	for range 2 { // the second time, the helper must be woken
		team.Begin(2)
		eventually(t, "a helper joins a loop", func() bool { return meet(&team, func(int) {}) })
		team.End()
		for _, h := range pool.idle {
			eventually(t, "the helper parks", h.parked.Load)
		}
	}
}

func TestHelperLeavesWhenACallerNeedsItsCore(t *testing.T) {
	withCores(t, 2)
	var first, second Team
	first.Begin(2)
	defer first.End()
	eventually(t, "a helper joins a loop", func() bool { return meet(&first, func(int) {}) })
	second.Begin(2)
	defer second.End()
	if meet(&first, func(int) {}) || meet(&second, func(int) {}) {
		t.Error("three threads ran on two cores")
	}
}

func TestHelperPanicReachesTheCaller(t *testing.T) {
	withCores(t, 2)
	var team Team
	team.Begin(2)
	defer team.End()
	eventually(t, "the caller panics", func() (panicked bool) {
		defer func() { panicked = recover() == "fault" }()
		meet(&team, func(worker int) {
			if worker == 1 {
				panic("fault")
			}
		})
		return false
	})
}

func TestRunDoesNotAllocate(t *testing.T) {
	var team Team
	job := Func(func(int, int) {})
	allocations := testing.AllocsPerRun(100, func() {
		runtime.GOMAXPROCS(2) // AllocsPerRun sets 1, and restores it
		team.Begin(2)
		team.For(8, job)
		team.End()
	})
	if allocations > 0 {
		t.Errorf("%v allocations per run", allocations)
	}
}
