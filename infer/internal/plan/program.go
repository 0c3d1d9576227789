// Package plan runs a graph. For each set of input shapes it traces the graph once, evaluating
// all that does not depend on the data, and lays what is left out in one arena.
package plan

import (
	"cmp"
	"context"
	"fmt"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/parallel"
	"github.com/moot/moot/infer/internal/tensor"
)

// Settings bound what a run may use.
type Settings struct {
	Threads   int
	MaxMemory int // in bytes: outputs, intermediate values and scratch
}

// A Program is a graph that is ready to run. It is safe for concurrent use.
type Program struct {
	Settings
	graph *graph.Graph
	ops   map[*graph.Node]*ops.Op
	cache cache
}

// Check gives each value of g its type, and adds to unsupported all that the operators lack.
// An error means that g is malformed.
func Check(g *graph.Graph, unsupported *graph.UnsupportedError) error {
	return build(g, func(op *ops.Op) error {
		unsupported.Add(op.Unsupported...)
		return nil
	})
}

// build reads each node of g and its subgraphs in running order, setting the types of its outputs.
func build(g *graph.Graph, use func(*ops.Op) error) error {
	for _, n := range g.Nodes {
		for _, sub := range n.Subgraphs() {
			if err := build(sub, use); err != nil {
				return err
			}
		}
		op, err := ops.Build(n)
		if err != nil {
			return err
		}
		for i, t := range op.Types {
			if i < len(n.Out) && n.Out[i] != nil {
				n.Out[i].Type = t
			}
		}
		if err := use(op); err != nil {
			return fmt.Errorf("%s: %w", n.Label(), err)
		}
	}
	return nil
}

// Compile packs the weights of a checked graph, which must not change afterwards.
func Compile(g *graph.Graph, settings Settings) (*Program, error) {
	p := &Program{Settings: settings, graph: g, ops: map[*graph.Node]*ops.Op{}}
	var built []*ops.Op
	err := build(g, func(op *ops.Op) error {
		if op.Unsupported != nil {
			refusal := new(graph.UnsupportedError)
			refusal.Add(op.Unsupported...)
			return refusal
		}
		p.ops[op.Node], built = op, append(built, op)
		return nil
	})
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(built))
	var team parallel.Team
	team.Begin(settings.Threads)
	defer team.End()
	team.For(len(built), parallel.Func(func(i, _ int) {
		if err := built[i].Prepare(); err != nil {
			errs[i] = fmt.Errorf("%s: %w", built[i].Node.Label(), err)
		}
	}))
	return p, cmp.Or(errs...)
}

// Run computes the graph's outputs into new tensors. The inputs must be sound and of the graph's types.
func (p *Program) Run(ctx context.Context, inputs, outputs []tensor.Tensor) error {
	plan, err := p.planFor(ctx, inputs)
	if err != nil {
		return err
	}
	switch {
	case plan.rest != nil:
		return p.runInStages(ctx, plan, inputs, outputs)
	case plan.batch != nil:
		plan.whole.allocate(outputs)
		return plan.batch.run(ctx, inputs, outputs)
	default:
		plan.whole.allocate(outputs)
		return plan.whole.run(ctx, inputs, outputs)
	}
}

// maxFoldedFLOPs bounds the work that Evaluate does for one step, since a load has no context.
const maxFoldedFLOPs = 1 << 26

// Evaluate computes the outputs of a node whose inputs are all constants, in at most maxMemory bytes.
func Evaluate(n *graph.Node, maxMemory int) ([]tensor.Tensor, error) {
	g := &graph.Graph{Nodes: []*graph.Node{n}}
	p, err := Compile(g, Settings{Threads: 1, MaxMemory: maxMemory})
	if err != nil {
		return nil, err
	}
	t := p.newTracer(context.Background(), 1)
	t.maxFLOPs = maxFoldedFLOPs
	if err := t.trace(n); err != nil {
		return nil, err
	}
	outputs := make([]tensor.Tensor, len(n.Out))
	for i, v := range n.Out {
		if v != nil {
			outputs[i] = t.operand(v).Tensor
		}
	}
	return outputs, nil
}
