package ops

import (
	"fmt"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// An Op is a node that its Builder has read.
type Op struct {
	Node        *graph.Node
	Types       []tensor.Type // of the outputs; nil if they cannot be told
	Unsupported []string      // if there is any, the Op cannot be planned; in no order

	planner Planner
	prepare []func()
}

// Build checks a node whose inputs have their types. An error means that the node is malformed.
func Build(node *graph.Node) (*Op, error) {
	op := &Op{Node: node}
	build := registry[node.Op]
	if build == nil {
		op.Unsupported = []string{"operator " + node.Op}
		return op, nil
	}
	n := &Node{Opset: node.Opset, node: node, op: op, readInput: make([]bool, len(node.In))}
	if err := n.run(build); err != nil && !n.blind && op.Unsupported == nil {
		return nil, fmt.Errorf("%s: %w", node.Label(), err)
	}
	if n.blind || op.Unsupported != nil {
		op.Types = nil
	}
	return op, nil
}

func (n *Node) run(build Builder) (err error) {
	defer Catch(&err)
	n.op.planner = build(n)
	for name := range n.node.Attrs {
		if !slices.Contains(n.readAttrs, name) {
			n.Unsupported("attribute %s", name)
		}
	}
	for i, v := range n.node.In {
		if v != nil && !n.readInput[i] {
			n.Unsupported("input %d", i)
		}
	}
	for i := len(n.op.Types); i < n.NumOutputs(); i++ {
		if n.Wants(i) && !n.blind {
			n.Unsupported("output %d", i)
		}
	}
	return nil
}

// Prepare does the Op's costly work on constants. Call it once, before Plan.
func (op *Op) Prepare() (err error) {
	defer Catch(&err)
	for _, work := range op.prepare {
		work()
	}
	op.prepare = nil
	return nil
}

// Plan runs the Op's Planner on inputs, in which nil is an omitted input.
func (op *Op) Plan(host Host, inputs []*Operand) (p *Plan, err error) {
	defer Catch(&err)
	p = &Plan{Op: op, In: inputs, Out: make([]*Operand, len(op.Types)), host: host}
	p.Kernel = op.planner(p)
	for i, v := range op.Node.Out {
		if v != nil && p.Out[i] == nil {
			return nil, fmt.Errorf("%w: output %d was not planned", ErrInternal, i)
		}
	}
	return p, nil
}
