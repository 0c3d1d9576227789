package plan

import (
	"context"
	"slices"
	"sync"

	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/parallel"
	"github.com/moot/moot/infer/internal/tensor"
)

var (
	// sliceBytes is the arena that a slice aims for. Smaller slices stay in a core's own
	// cache; larger ones use each weight more times for each time that it is fetched.
	sliceBytes = 1 << 20
	// minSliceWork, in FLOPs plus bytes written, is the least that is worth handing to another thread.
	minSliceWork int64 = 1 << 20
)

// A batch runs a graph whose rows are independent a few rows at a time, each slice
// through the whole graph, so that its intermediate values stay in the cache.
type batch struct {
	rows, sliceRows int
	hasRows         []bool    // by input; the others go whole to every slice
	body, tail      *schedule // tail, for a last and shorter slice, may be nil
	workers         int       // slices that run at once; if 1, the threads work inside each step
	jobs            sync.Pool // of *batchJob
}

// slice returns the way to run the traced inputs in slices, or nil if that is no gain or not provably the same.
func (p *Program) slice(whole *tracer, made *plan) *batch {
	b := &batch{hasRows: make([]bool, len(made.inputs)), workers: 1}
	for i, x := range made.inputs {
		dims := p.graph.Inputs[i].Dims
		free := len(x.Shape) > 0 && x.Shape[0] > 1 && x.Bytes == nil && (dims == nil || dims[0].Size < 0)
		if free && (b.rows == 0 || b.rows == x.Shape[0]) {
			b.rows, b.hasRows[i] = x.Shape[0], true
		}
	}
	lacksRows := func(x *ops.Operand) bool { return x.Known || len(x.Shape) == 0 || x.Shape[0]%b.rows != 0 }
	if b.rows == 0 || slices.ContainsFunc(made.whole.outputs, lacksRows) {
		return nil
	}
	count := min(ceilDiv(made.whole.arenaBytes, sliceBytes), b.rows)
	threads := p.Threads
	if parallel.SharesEvenly(b.rows, threads) && made.whole.work() >= int64(threads)*minSliceWork {
		b.workers, threads = threads, 1
		count = ceilDiv(max(count, 1), b.workers) * b.workers
	}
	if count <= 1 {
		return nil
	}
	b.sliceRows = ceilDiv(b.rows, count)
	if b.body = b.schedule(whole, made.inputs, b.sliceRows, threads); b.body == nil {
		return nil
	}
	if left := b.rows % b.sliceRows; left > 0 {
		if b.tail = b.schedule(whole, made.inputs, left, threads); b.tail == nil {
			return nil
		}
	}
	return b
}

// schedule plans a slice of so many rows, or returns nil if it might differ from those rows of the whole.
func (b *batch) schedule(whole *tracer, inputs []tensor.Tensor, rows, threads int) *schedule {
	inputs = slices.Clone(inputs)
	for i, x := range inputs {
		if b.hasRows[i] {
			inputs[i].Shape = append([]int{rows}, x.Shape[1:]...)
		}
	}
	g := whole.program.graph
	part := whole.program.newTracer(whole.run.Context, threads)
	defer part.forget()
	part.bind(inputs)
	if part.trace(g.Nodes...) != nil || !rowsAreIndependent(whole, part, b.rows, rows) {
		return nil
	}
	return part.schedule(g.Outputs)
}

func (s *schedule) work() (work int64) {
	for _, step := range s.steps {
		work += step.FLOPs + int64(sizeOf(step.Out[0]))
	}
	return work
}

func (b *batch) memory() int {
	memory := b.workers*b.body.arenaBytes + b.body.constantBytes
	if b.tail != nil {
		memory += b.tail.arenaBytes + b.tail.constantBytes
	}
	return memory
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// A batchJob is one run of a batch.
type batchJob struct {
	*batch
	ctx             context.Context
	inputs, outputs []tensor.Tensor
	parts           [][]tensor.Tensor // by worker: the inputs and then the outputs of its slice
	team            parallel.Team
}

func (b *batch) run(ctx context.Context, inputs, outputs []tensor.Tensor) (err error) {
	job, ok := b.jobs.Get().(*batchJob)
	if !ok {
		job = &batchJob{batch: b, parts: make([][]tensor.Tensor, b.workers)}
	}
	job.ctx, job.inputs, job.outputs = ctx, append(job.inputs[:0], inputs...), append(job.outputs[:0], outputs...)
	job.team.Begin(max(b.workers, b.body.threads))
	defer job.release()
	defer ops.Catch(&err)
	count := ceilDiv(b.rows, b.sliceRows)
	if b.workers > 1 {
		job.team.For(count, job)
		return nil
	}
	for i := range count {
		job.Do(i, 0)
	}
	return nil
}

// Do runs slice i.
func (job *batchJob) Do(i, worker int) {
	s, first, end := job.body, i*job.sliceRows, (i+1)*job.sliceRows
	if end > job.rows {
		s, end = job.tail, job.rows
	}
	parts := append(append(job.parts[worker][:0], job.inputs...), job.outputs...)
	job.parts[worker] = parts
	for j := range parts {
		if j >= len(job.inputs) || job.hasRows[j] {
			rowBytes := len(parts[j].Bytes) / job.rows
			parts[j].Bytes = parts[j].Bytes[first*rowBytes : end*rowBytes]
		}
	}
	var team *parallel.Team
	if job.workers == 1 {
		team = &job.team
	}
	f := s.frame()
	defer s.frames.put(f)
	if err := f.run(job.ctx, team, parts[:len(job.inputs)], parts[len(job.inputs):], nil); err != nil {
		ops.Abort(err)
	}
}

func (job *batchJob) release() {
	job.team.End()
	job.ctx = nil
	clear(job.inputs)
	clear(job.outputs)
	for _, parts := range job.parts {
		clear(parts)
	}
	job.jobs.Put(job)
}
