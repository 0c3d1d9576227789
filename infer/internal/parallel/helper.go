package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spinTime is how long a helper waits for work before it parks. It is a few
	// times the cost of waking it, and covers the gap between back-to-back runs.
	spinTime = 200 * time.Microsecond
	// spinsPerYield is some tens of microseconds of polling, after which other
	// goroutines get a turn.
	spinsPerYield = 1 << 10
)

// pool holds the process's helpers.
var pool struct {
	busy  atomic.Int32 // callers between Begin and End, plus their helpers
	cores atomic.Int32 // GOMAXPROCS when a team last recruited
	mu    sync.Mutex
	idle  []*helper // a stack: the last to work is the likeliest to be awake
}

// A helper is a goroutine that works for one crew at a time.
type helper struct {
	post   atomic.Pointer[post] // nil when not hired
	parked atomic.Bool
	alarm  chan struct{}
	_      cacheLine
}

// A post is a worker's place in a crew.
type post struct {
	crew   *crew
	worker int
	// taken keeps the worker number unique while a dismissed helper, which has
	// yet to notice, overlaps with its successor.
	taken atomic.Bool
}

// recruit hires helpers for as many cores as no caller or helper is using.
func (c *crew) recruit() {
	cores := int32(runtime.GOMAXPROCS(0))
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.cores.Store(cores)
	for len(c.helpers) < len(c.posts) && pool.busy.Load() < cores {
		pool.busy.Add(1)
		var h *helper
		if last := len(pool.idle) - 1; last >= 0 {
			h, pool.idle = pool.idle[last], pool.idle[:last]
		} else {
			h = &helper{alarm: make(chan struct{}, 1)}
			go h.serve()
		}
		h.post.Store(&c.posts[len(c.helpers)])
		c.helpers = append(c.helpers, h)
	}
}

// dismiss returns all but the first keep helpers to the pool.
func (c *crew) dismiss(keep int) {
	if len(c.helpers) <= keep {
		return
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for last := len(c.helpers) - 1; last >= keep; last-- {
		h := c.helpers[last]
		h.post.Store(nil)
		c.helpers, pool.idle = c.helpers[:last], append(pool.idle, h)
		pool.busy.Add(-1)
	}
}

func (h *helper) wake() {
	if h.parked.Load() && h.parked.CompareAndSwap(true, false) {
		h.alarm <- struct{}{}
	}
}

func (h *helper) serve() {
	for {
		h.spin()
		// A loop posted just before this store goes without the helper, which is
		// safe: its caller does the helper's share.
		h.parked.Store(true)
		<-h.alarm
	}
}

// spin works on each loop that appears, until none has for spinTime or the
// helper's core is wanted by a caller.
func (h *helper) spin() {
	var (
		lastPost *post
		lastLoop uint32
		since    time.Time
	)
	for spins := 1; ; spins++ {
		p := h.post.Load()
		if p != nil {
			if loop := p.crew.loop.Load(); loop != lastLoop || p != lastPost {
				if p.taken.CompareAndSwap(false, true) {
					p.crew.work(p.worker)
					p.taken.Store(false)
					lastPost, lastLoop, spins, since = p, loop, 1, time.Time{}
				}
			}
		}
		if spins%spinsPerYield != 0 {
			relax()
			continue
		}
		if since.IsZero() {
			since = time.Now()
		}
		if time.Since(since) > spinTime || p == nil && pool.busy.Load() >= pool.cores.Load() {
			return
		}
		runtime.Gosched()
	}
}
