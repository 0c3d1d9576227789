package ops

import (
	"context"
	"unsafe"

	"github.com/moot/moot/infer/internal/parallel"
	"github.com/moot/moot/infer/internal/tensor"
)

// A Call is the memory of one node during one run.
type Call struct {
	checks
	In, Out []tensor.Tensor // the zero Tensor for an omitted one
	Scratch []byte
	*Run

	task Task
}

// A Run is what the Calls of one run share.
type Run struct {
	Context context.Context
	Team    *parallel.Team // nil on one thread; never more workers than Plan.Threads
}

// In returns the elements of input i, nil if it is omitted. They must not be changed.
func In[T tensor.Element](c *Call, i int) []T {
	if i >= len(c.In) {
		return nil
	}
	return tensor.Data[T](c.In[i])
}

// Out returns the elements of output i.
func Out[T tensor.Element](c *Call, i int) []T { return tensor.Data[T](c.Out[i]) }

// Poll leaves the Kernel if the run's context has ended. The engine polls between nodes and
// between tasks; a Kernel polls in a serial loop that may be long, such as over time steps.
func (r *Run) Poll() {
	if err := r.Context.Err(); err != nil {
		Abort(err)
	}
}

// A Task does part i of a Kernel's work. No two tasks with the same worker run at once.
type Task func(c *Call, i, worker int)

// Parallel runs task for each i in [0, n) and waits. Make task in the Planner, since a closure
// made in the Kernel would be allocated on every run. Tasks may Fail but not call Parallel.
func (c *Call) Parallel(n int, task Task) {
	c.task = task
	c.Team.For(n, c)
}

// Do runs one task of the current Parallel call.
func (c *Call) Do(i, worker int) {
	c.Poll()
	c.task(c, i, worker)
}

// Alignment is the boundary, a cache line, on which intermediate tensors and Buffers start.
const Alignment = 64

// Align rounds a size in bytes up to a multiple of Alignment.
func Align(size int) int { return (size + Alignment - 1) &^ (Alignment - 1) }

// A Buffer is scratch memory that lasts for one Call and arrives holding garbage.
type Buffer[T any] struct{ offset, size int }

// WorkerScratch reserves a Buffer with room for the product of dims Ts for each worker
// of Call.Parallel. T must hold no pointers.
func WorkerScratch[T any](p *Plan, dims ...int) Buffer[T] {
	b := Buffer[T]{p.ScratchBytes, p.count(dims) * int(unsafe.Sizeof(*new(T)))}
	p.ScratchBytes += p.count([]int{p.Threads(), Align(b.size)})
	p.host.Reserve(p.ScratchBytes)
	return b
}

// Worker returns one worker's part of a WorkerScratch buffer.
//
//go:noinline
func (b Buffer[T]) Worker(c *Call, worker int) []T {
	return tensor.Cast[T](c.Scratch[b.offset+worker*Align(b.size):][:b.size])
}
