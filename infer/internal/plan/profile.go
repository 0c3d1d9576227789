package plan

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
)

// A Profile describes the plan for one set of inputs.
type Profile struct {
	Steps      []Step
	ArenaBytes int // memory for the intermediate values of Steps
	// SliceRows is 0 unless the batch runs in slices. Then Steps describe one slice of so many rows.
	SliceRows int
	// Interpreted counts the last nodes, which are planned anew on every run
	// because a shape depends on the data. They are not among Steps.
	Interpreted int
}

// A Step is one call of a kernel.
type Step struct {
	Op     string  // with what was fused into it, as in "Conv+Relu+MaxPool"
	Name   string  // of the node in the file
	Method string  // the algorithm, or the part of an operator that takes several steps
	Inputs [][]int // shapes
	Output []int
	FLOPs  int64         // of the plain algorithm, a multiply-add being two; 0 if it mostly moves data
	Time   time.Duration // the median
}

// GFLOPS returns the step's speed in 10⁹ floating-point operations a second.
func (s Step) GFLOPS() float64 { return float64(s.FLOPs) / float64(max(s.Time, 1)) }

// Profile describes the plan for inputs, and times its steps over the given number of runs.
func (p *Program) Profile(ctx context.Context, inputs []tensor.Tensor, runs int) (*Profile, error) {
	plan, err := p.planFor(ctx, inputs)
	if err != nil {
		return nil, err
	}
	s, profile := plan.whole, &Profile{Interpreted: len(plan.rest)}
	if plan.batch != nil {
		s, profile.SliceRows = plan.batch.body, plan.batch.sliceRows
	}
	profile.ArenaBytes = s.arenaBytes
	times, err := s.time(ctx, inputs, runs)
	if err != nil {
		return nil, err
	}
	for i, step := range s.steps {
		described := Step{Op: step.origin.Op + step.origin.Fused, Name: step.origin.Name, Method: step.Method, FLOPs: step.FLOPs}
		if part := step.Op.Node.Op; part != step.origin.Op && !strings.HasPrefix(part, graph.InternalPrefix) {
			described.Method = strings.TrimSpace(part + " " + step.Method)
		}
		for _, x := range step.In {
			if x != nil {
				described.Inputs = append(described.Inputs, slices.Clone(x.Shape))
			}
		}
		described.Output = slices.Clone(step.Out[slices.IndexFunc(step.Out, func(x *ops.Operand) bool { return x != nil })].Shape)
		if runs > 0 {
			slices.Sort(times[i])
			described.Time = times[i][runs/2]
		}
		profile.Steps = append(profile.Steps, described)
	}
	return profile, nil
}

// time returns how long each step took in each run.
func (s *schedule) time(ctx context.Context, inputs []tensor.Tensor, runs int) ([][]time.Duration, error) {
	times := make([][]time.Duration, len(s.steps))
	if runs <= 0 {
		return times, nil
	}
	outputs := make([]tensor.Tensor, len(s.outputs))
	s.allocate(outputs)
	f := s.frame()
	f.team.Begin(s.threads)
	defer f.team.End()
	for range runs {
		start, before := time.Now(), time.Duration(0)
		err := f.run(ctx, &f.team, inputs, outputs, func(step int) {
			now := time.Since(start)
			times[step], before = append(times[step], now-before), now
		})
		if err != nil {
			return nil, err
		}
	}
	return times, nil
}
