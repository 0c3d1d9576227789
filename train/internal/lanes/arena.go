package lanes

import "sync"

const (
	lineFloats  = 16      // in a cache line
	chunkFloats = 8 << 20 // the least that an arena allocates; untouched pages cost nothing
)

// An arena is a stack of buffers. Every step asks for the same ones in the same
// order, so after the first it allocates nothing.
type arena struct {
	allocate func(n int) []float32

	mu     sync.Mutex
	chunks [][]float32
	chunk  int // the one in use
	used   int // floats taken from it
}

// take returns n floats with stale contents.
func (a *arena) take(n int) []float32 {
	a.mu.Lock()
	defer a.mu.Unlock()
	whole := ceilDiv(n, lineFloats) * lineFloats
	for ; ; a.chunk, a.used = a.chunk+1, 0 {
		if a.chunk == len(a.chunks) {
			a.chunks = append(a.chunks, a.allocate(max(whole, chunkFloats)))
		}
		if free := a.chunks[a.chunk][a.used:]; whole <= len(free) {
			a.used += whole
			return free[:n:n]
		}
	}
}

// mark returns a function that gives back what is taken from now on. Neither
// may overlap with take.
func (a *arena) mark() (release func()) {
	chunk, used := a.chunk, a.used
	return func() { a.chunk, a.used = chunk, used }
}
