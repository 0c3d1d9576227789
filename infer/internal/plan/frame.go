package plan

import (
	"context"
	"sync/atomic"

	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/parallel"
	"github.com/moot/moot/infer/internal/tensor"
)

// A frame is the memory for one run of a schedule at a time.
type frame struct {
	*schedule
	calls    []ops.Call      // by step
	results  []tensor.Tensor // by output: what to copy to it, if no step writes it in place
	bindings []binding
	shared   ops.Run
	team     parallel.Team
	busy     atomic.Bool
}

// A binding is a tensor that lies in the caller's memory, and so moves from run to run.
type binding struct {
	tensor *tensor.Tensor
	place
	start, end int
}

func (s *schedule) frame() *frame {
	if f := s.frames.get(); f != nil {
		return f
	}
	f := &frame{schedule: s, calls: make([]ops.Call, len(s.steps))}
	arena := newArena(s.arenaBytes)
	locate := func(operands []*ops.Operand) []tensor.Tensor {
		list := tensors(operands)
		for i, x := range operands {
			if x == nil || x.Known {
				continue
			}
			start, end := x.Offset, x.Offset+sizeOf(x)
			if at := s.places[base(x)]; at.region == inArena {
				list[i].Bytes = arena[at.index:][start:end:end]
			} else {
				f.bindings = append(f.bindings, binding{&list[i], at, start, end})
			}
		}
		return list
	}
	for i, step := range s.steps {
		scratch := arena[s.scratch[i]:][:step.ScratchBytes]
		f.calls[i] = ops.Call{In: locate(step.In), Out: locate(step.Out), Scratch: scratch, Run: &f.shared}
	}
	f.results = locate(s.outputs)
	s.frames.add(f)
	return f
}

// run fills outputs, using as many of the schedule's threads as are free.
func (s *schedule) run(ctx context.Context, inputs, outputs []tensor.Tensor) error {
	f := s.frame()
	f.team.Begin(s.threads)
	err := f.run(ctx, &f.team, inputs, outputs, nil)
	f.team.End()
	s.frames.put(f)
	return err
}

// run fills outputs. If afterStep is not nil, it is called with the number of each step that ends.
func (f *frame) run(ctx context.Context, team *parallel.Team, inputs, outputs []tensor.Tensor, afterStep func(int)) error {
	f.shared = ops.Run{Context: ctx, Team: team}
	for _, b := range f.bindings {
		owner := inputs
		if b.region == inOutput {
			owner = outputs
		}
		b.tensor.Bytes = owner[b.index].Bytes[b.start:b.end:b.end]
	}
	defer f.release()
	if at, err := f.runSteps(afterStep); err != nil {
		return nodeError(f.steps[at].origin, f.steps[at].In, err)
	}
	for i, result := range f.results {
		if len(result.Bytes) > 0 && &result.Bytes[0] != &outputs[i].Bytes[0] {
			copy(outputs[i].Bytes, result.Bytes)
		}
		canonicalizeNaNs(outputs[i])
	}
	return nil
}

func (f *frame) runSteps(afterStep func(int)) (at int, err error) {
	defer ops.Catch(&err)
	for at = range f.calls {
		f.calls[at].Poll()
		f.steps[at].Kernel(&f.calls[at])
		if afterStep != nil {
			afterStep(at)
		}
	}
	return 0, nil
}

// release drops the caller's memory and context, which a pooled frame must not keep alive.
func (f *frame) release() {
	f.shared = ops.Run{}
	for _, b := range f.bindings {
		b.tensor.Bytes = nil
	}
}
