package dataset

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// mostFailures is how many bad files are named before reading stops.
const mostFailures = 10

// inParallel runs job(0) to job(n-1) on every core, and joins the errors of the
// first few that fail.
func inParallel(ctx context.Context, n int, job func(i int) error) error {
	var next, failed atomic.Int64
	var lock sync.Mutex
	var workers sync.WaitGroup
	failures := map[int]error{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for failed.Load() <= mostFailures && ctx.Err() == nil {
				i := int(next.Add(1) - 1)
				if i >= n {
					return
				}
				if err := job(i); err != nil {
					failed.Add(1)
					lock.Lock()
					failures[i] = err
					lock.Unlock()
				}
			}
		})
	}
	workers.Wait()
	errs := []error{ctx.Err()}
	for _, i := range slices.Sorted(maps.Keys(failures))[:min(len(failures), mostFailures)] {
		errs = append(errs, failures[i])
	}
	if len(failures) > mostFailures {
		errs = append(errs, errors.New("and more"))
	}
	return errors.Join(errs...)
}
