package dataset

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/moot/moot/internal/cores"
)

// mostFailures is how many bad files are named before reading stops.
const mostFailures = 10

// inParallel runs job(0) to job(n-1) on every core, and joins the errors of the
// first few that fail.
func inParallel(ctx context.Context, n int, job func(i int) error) error {
	var failed atomic.Int64
	var lock sync.Mutex
	failures := map[int]error{}
	cores.Each(n, func(i int) {
		if failed.Load() > mostFailures || ctx.Err() != nil {
			return
		}
		if err := job(i); err != nil {
			failed.Add(1)
			lock.Lock()
			defer lock.Unlock()
			failures[i] = err
		}
	})
	errs := []error{ctx.Err()}
	for _, i := range slices.Sorted(maps.Keys(failures))[:min(len(failures), mostFailures)] {
		errs = append(errs, failures[i])
	}
	if len(failures) > mostFailures {
		errs = append(errs, errors.New("and more"))
	}
	return errors.Join(errs...)
}
