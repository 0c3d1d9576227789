// Package cores spreads jobs of many microseconds over the cores. Inference and the
// training kernels, whose jobs are shorter, have spinning pools of their own.
package cores

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each runs job(0) to job(n-1), starting them in order, and returns when all are done.
func Each(n int, job func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
			job(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
