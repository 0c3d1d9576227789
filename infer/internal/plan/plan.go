package plan

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/parallel"
	"github.com/moot/moot/infer/internal/tensor"
)

// A plan is the way to run a graph on inputs of certain shapes.
type plan struct {
	inputs []tensor.Tensor // with Bytes for those whose elements the plan depends on
	whole  *schedule
	batch  *batch // if not nil, runs in slices what whole would run at once

	// Where a shape depends on the data, whole stops short: its outputs are the
	// values in live, from which the rest of the nodes are interpreted.
	rest []*graph.Node
	live []*graph.Value

	used atomic.Bool
}

// maxSettingLen is the most elements in an input that is treated as a setting, such as a sample
// rate or a target shape: if shapes or branches depend on it, each of its values gets a plan.
const maxSettingLen = 16

func (p *Program) newPlan(ctx context.Context, inputs []tensor.Tensor) (*plan, error) {
	made := &plan{inputs: make([]tensor.Tensor, len(inputs))}
	for i, x := range inputs {
		made.inputs[i] = tensor.Tensor{Type: x.Type, Shape: slices.Clone(x.Shape)}
	}
	t, err := p.traceFor(ctx, made, inputs)
	if err != nil {
		return nil, err
	}
	defer t.forget()
	if made.rest != nil {
		made.whole = t.schedule(made.live)
		return made, p.checkMemory(made.whole.memory())
	}
	made.whole = t.schedule(p.graph.Outputs)
	if made.batch = p.slice(t, made); made.batch != nil {
		return made, p.checkMemory(made.whole.outputBytes + made.batch.memory())
	}
	return made, p.checkMemory(made.whole.memory())
}

// traceFor traces as much of the graph as shapes and settings determine, and notes the rest in made.
func (p *Program) traceFor(ctx context.Context, made *plan, inputs []tensor.Tensor) (*tracer, error) {
	t := p.newTracer(ctx, p.Threads)
	t.bind(made.inputs)
	for i, n := range p.graph.Nodes {
		err := t.trace(n)
		if err == nil {
			continue
		}
		need, ok := errors.AsType[ops.NeedValue](err)
		if !ok {
			return nil, err
		}
		if t.pinSettings(need.Operand, made, inputs) {
			return p.traceFor(ctx, made, inputs)
		}
		made.rest, made.live = p.graph.Nodes[i:], p.liveBefore(i)
		break
	}
	return t, nil
}

// pinSettings copies into made the inputs that x depends on, if they are all settings.
func (t *tracer) pinSettings(x *ops.Operand, made *plan, inputs []tensor.Tensor) bool {
	_, needed := t.neededSteps(x)
	if slices.ContainsFunc(t.inputs, func(in *ops.Operand) bool { return needed[in] && in.Len() > maxSettingLen }) {
		return false
	}
	pinned := false
	for i, in := range t.inputs {
		if needed[in] {
			made.inputs[i].Bytes, pinned = inputs[i].Clone().Bytes, true
		}
	}
	return pinned
}

// liveBefore returns the results of the nodes before cut that are still needed there.
func (p *Program) liveBefore(cut int) []*graph.Value {
	read := map[*graph.Value]bool{}
	for _, n := range p.graph.Nodes[cut:] {
		n.Reads(func(v *graph.Value) { read[v] = true })
	}
	for _, v := range p.graph.Outputs {
		read[v] = true
	}
	var live []*graph.Value
	for _, n := range p.graph.Nodes[:cut] {
		for _, v := range n.Out {
			if read[v] {
				live = append(live, v)
			}
		}
	}
	return live
}

func (p *Program) runInStages(ctx context.Context, plan *plan, inputs, outputs []tensor.Tensor) error {
	live := make([]tensor.Tensor, len(plan.live))
	plan.whole.allocate(live)
	if err := plan.whole.run(ctx, inputs, live); err != nil {
		return err
	}
	t := p.newTracer(ctx, p.Threads)
	t.held, t.run.Team = plan.whole.outputBytes, new(parallel.Team)
	t.run.Team.Begin(p.Threads)
	defer t.run.Team.End()
	t.bind(inputs)
	for i, v := range plan.live {
		t.operands[v] = ops.Known(live[i])
	}
	if err := t.trace(plan.rest...); err != nil {
		return err
	}
	for i, x := range t.operandsOf(p.graph.Outputs) {
		t.held += sizeOf(x)
		if err := p.checkMemory(t.held); err != nil {
			return err
		}
		outputs[i] = x.Clone() // it may lie in an input or a constant
		outputs[i].Shape = slices.Clone(x.Shape)
		canonicalizeNaNs(outputs[i])
	}
	return nil
}
