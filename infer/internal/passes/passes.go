// Package passes rewrites a graph into one that computes the same outputs faster.
//
// A pass is a rule that is shown each node in running order. It sees no shapes but those of
// constants, since one graph serves inputs of every size. Its arithmetic must have the same bits
// on every machine: float64(a*b)+c, never a*b+c, and from package math only the exact functions.
// As in package ops, go:noinline keeps much-used helpers from swelling every service.
package passes

import (
	"fmt"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
)

// Declined is a fusion that almost applied.
type Declined struct{ Pass, Node, Reason string }

type pass struct {
	name string
	rule func(e *editor, n *graph.Node)
}

// table lists the passes in order. Nodes that nothing reads are dropped throughout.
var table = []pass{
	{"fold constants", foldConstants},
	{"name activations", nameActivation},
	{"name layer normalization", nameLayerNorm},
	{"fold padding", foldPadding},
	{"fold scale and bias", foldAffine},
	{"fold input shift", foldInputShift},
	{"fold input scale", foldInputScale},
	{"fold pointwise convolution", foldPointwise},
	{"fuse epilogue", fuseEpilogue},
	{"merge siblings", mergeSiblings},
	{"choose layout", chooseLayout},
	{"absorb transposes", absorbTranspose},
}

// Run simplifies a checked graph in place. The weights that its nodes
// hold, each counted for every node that may copy it, must fit in maxBytes.
func Run(g *graph.Graph, maxBytes int) ([]Declined, error) { return run(g, maxBytes, table) }

func run(g *graph.Graph, maxBytes int, passes []pass) ([]Declined, error) {
	e := newEditor(g, maxBytes)
	for _, p := range passes {
		e.pass, e.written, e.readers = p.name, nil, nil
		e.sweep(g, p.rule)
		e.prune(g)
		if err := e.verify(); err != nil {
			return nil, fmt.Errorf("%w: after pass %q: %w", ops.ErrInternal, p.name, err)
		}
		if weightBytes(g) > maxBytes {
			return nil, fmt.Errorf("%w: counted once for each use, the weights are larger than %d bytes (see WithMaxModelSize)",
				graph.ErrLimit, maxBytes)
		}
	}
	return e.declined, nil
}

// verify checks the order of the graph, and that the operators accept each node that the pass wrote.
func (e *editor) verify() error {
	for _, n := range e.written {
		if e.dropped[n] {
			continue
		}
		op, err := ops.Build(n)
		if err != nil {
			return err
		}
		if op.Unsupported != nil {
			return fmt.Errorf("%s: unsupported: %v", n.Label(), op.Unsupported)
		}
		for i, v := range n.Out {
			if v != nil && v.Type != op.Types[i] {
				return fmt.Errorf("%s: output %d is %v, not %v", n.Label(), i, op.Types[i], v.Type)
			}
		}
	}
	return e.graph.Verify()
}

func weightBytes(g *graph.Graph) (total int) {
	g.Walk(func(g *graph.Graph) {
		for _, n := range g.Nodes {
			for _, v := range n.In {
				if v != nil && v.Const != nil {
					total += len(v.Const.Bytes)
				}
			}
		}
	})
	return total
}
