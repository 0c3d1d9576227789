package plan

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
)

// A tracer walks a graph with operands in place of tensors. It runs each node whose inputs are
// known and records the others as steps. Given the elements of every input, it is an interpreter.
type tracer struct {
	program  *Program
	run      ops.Run
	threads  int
	maxFLOPs int64

	operands map[*graph.Value]*ops.Operand
	inputs   []*ops.Operand
	steps    []step
	visited  []*graph.Node // the nodes of the graph and of the branches taken, in order
	current  *graph.Node
	held     int // bytes of results computed while tracing
}

// A step is one call of a kernel.
type step struct {
	*ops.Plan
	origin *graph.Node // the node of the graph; a composed operator gives several steps
}

func (p *Program) newTracer(ctx context.Context, threads int) *tracer {
	return &tracer{
		program: p, run: ops.Run{Context: ctx}, threads: threads, maxFLOPs: math.MaxInt64,
		operands: make(map[*graph.Value]*ops.Operand, len(p.ops)),
	}
}

// bind gives the graph's inputs their shapes, and their elements if Bytes is set.
func (t *tracer) bind(inputs []tensor.Tensor) {
	for i, v := range t.program.graph.Inputs {
		x := &ops.Operand{Tensor: inputs[i], Known: inputs[i].Bytes != nil || inputs[i].Len() == 0}
		t.operands[v], t.inputs = x, append(t.inputs, x)
	}
}

// forget drops what was only needed while tracing, such as the caller's context. Steps keep their tracer alive.
func (t *tracer) forget() { *t = tracer{threads: t.threads} }

func (t *tracer) operand(v *graph.Value) *ops.Operand {
	if v == nil {
		return nil
	}
	if v.Const != nil {
		return ops.Known(*v.Const)
	}
	return t.operands[v]
}

func (t *tracer) operandsOf(values []*graph.Value) []*ops.Operand {
	operands := make([]*ops.Operand, len(values))
	for i, v := range values {
		operands[i] = t.operand(v)
	}
	return operands
}

func (t *tracer) trace(nodes ...*graph.Node) error {
	for _, n := range nodes {
		if err := t.run.Context.Err(); err != nil {
			return err
		}
		t.current = n
		inputs := t.operandsOf(n.In)
		outputs, err := t.apply(t.program.ops[n], inputs)
		if err != nil {
			return nodeError(n, inputs, err)
		}
		for i, v := range n.Out {
			if v != nil {
				t.operands[v] = outputs[i]
			}
		}
		t.visited = append(t.visited, n)
	}
	return nil
}

func (t *tracer) apply(op *ops.Op, inputs []*ops.Operand) ([]*ops.Operand, error) {
	p, err := op.Plan(t, inputs)
	switch {
	case err != nil:
		return nil, err
	case p.Kernel == nil:
	case !slices.ContainsFunc(p.Out, func(x *ops.Operand) bool { return x != nil && x.Len() > 0 }),
		!slices.ContainsFunc(inputs, func(x *ops.Operand) bool { return x != nil && !x.Known }):
		err = t.evaluate(p)
	default:
		t.steps = append(t.steps, step{p, t.current})
	}
	return p.Out, err
}

// evaluate runs a kernel now, which makes its outputs known.
func (t *tracer) evaluate(p *ops.Plan) (err error) {
	defer ops.Catch(&err)
	if p.FLOPs > t.maxFLOPs {
		return fmt.Errorf("%w: too much work to do at load", graph.ErrLimit)
	}
	size := 0
	for _, x := range p.Out {
		size += sizeOf(x)
	}
	t.Reserve(size + p.ScratchBytes)
	t.held += size
	for _, x := range p.Out {
		if x != nil {
			x.Bytes, x.Known = tensor.Alloc(sizeOf(x)), true
		}
	}
	if size > 0 {
		p.Kernel(&ops.Call{In: tensors(p.In), Out: tensors(p.Out), Scratch: newArena(p.ScratchBytes), Run: &t.run})
	}
	return nil
}

// Threads is part of ops.Host.
func (t *tracer) Threads() int { return t.threads }

// Reserve is part of ops.Host.
func (t *tracer) Reserve(bytes int) {
	if err := t.program.checkMemory(t.held + bytes); err != nil {
		ops.Abort(err)
	}
}

// Apply is part of ops.Host.
func (t *tracer) Apply(op *ops.Op, inputs []*ops.Operand) []*ops.Operand {
	outputs, err := t.apply(op, inputs)
	if err != nil {
		ops.Abort(err)
	}
	return outputs
}

// tracedNodeBytes is about what it costs to trace a node. Counting it makes an endless loop reach the memory limit.
const tracedNodeBytes = 1 << 10

// Inline is part of ops.Host.
func (t *tracer) Inline(g *graph.Graph, inputs []*ops.Operand) []*ops.Operand {
	t.held += tracedNodeBytes * (1 + len(g.Nodes))
	t.Reserve(0)
	t.run.Poll()
	for i, v := range g.Inputs {
		t.operands[v] = inputs[i]
	}
	defer func(outer *graph.Node) { t.current = outer }(t.current)
	if err := t.trace(g.Nodes...); err != nil {
		ops.Abort(err)
	}
	return t.operandsOf(g.Outputs)
}

func (s Settings) checkMemory(bytes int) error {
	if bytes > s.MaxMemory {
		return fmt.Errorf("%w: the run needs at least %d bytes of memory, and %d are allowed (see WithMaxMemory)",
			graph.ErrLimit, bytes, s.MaxMemory)
	}
	return nil
}

// nodeError adds to an operator's fault the node and its shapes.
func nodeError(n *graph.Node, inputs []*ops.Operand, err error) error {
	var shapes []string
	for _, x := range inputs[:min(len(inputs), 16)] {
		if x != nil {
			shapes = append(shapes, fmt.Sprintf("%v%v", x.Type, x.Shape))
		}
	}
	return fmt.Errorf("%s on %s: %w", n.Label(), strings.Join(shapes, ", "), err)
}

func sizeOf(x *ops.Operand) int {
	if x == nil {
		return 0
	}
	return x.Len() * x.Type.Size()
}

// base returns the operand that owns x's memory.
func base(x *ops.Operand) *ops.Operand {
	if x != nil && x.Base != nil {
		return x.Base
	}
	return x
}

func tensors(operands []*ops.Operand) []tensor.Tensor {
	list := make([]tensor.Tensor, len(operands))
	for i, x := range operands {
		if x != nil {
			list[i] = x.Tensor
		}
	}
	return list
}

// neededSteps returns the steps that the given operands depend on, and the operands that those read.
func (t *tracer) neededSteps(wanted ...*ops.Operand) ([]step, map[*ops.Operand]bool) {
	needed := make(map[*ops.Operand]bool, len(t.steps))
	need := func(operands []*ops.Operand) {
		for _, x := range operands {
			if x != nil && !x.Known {
				needed[base(x)] = true
			}
		}
	}
	need(wanted)
	var steps []step
	for _, s := range slices.Backward(t.steps) {
		if slices.ContainsFunc(s.Out, func(x *ops.Operand) bool { return needed[x] }) {
			need(s.In)
			steps = append(steps, s)
		}
	}
	slices.Reverse(steps)
	return steps, needed
}
