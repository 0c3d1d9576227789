// Package ops holds the operators, one family to a file.
//
// An operator is three nested functions, each run at its own time:
//
//	register("Neg", func(n *Node) Planner { // at load: attributes and element types
//		n.Outputs(n.Input(0, Only(tensor.Float32)))
//		return func(p *Plan) Kernel { // once for each set of input shapes
//			p.Output(0, p.Shape(0)...)
//			return func(c *Call) { // on every run: no allocation, no state outside c
//				y := Out[float32](c, 0)
//				for i, x := range In[float32](c, 0) {
//					y[i] = -x
//				}
//			}
//		}
//	})
//
// None of them returns an error. Each reports its local fault through Require or Fail, which
// do not return; the caller adds the node and its shapes.
package ops

import (
	"maps"
	"slices"
)

// A Builder reads a node's attributes and element types. It must be cheap and have no
// effects, since it runs again whenever a pass has changed the graph; see Node.Prepare.
type Builder func(n *Node) Planner

// A Planner declares a node's outputs and scratch memory for one set of input shapes.
type Planner func(p *Plan) Kernel

// A Kernel computes a node's outputs, which arrive holding garbage and overlap no input but for
// Plan.InPlace. Many goroutines may be in it at once. It is not called if every output is empty.
type Kernel func(c *Call)

var registry = map[string]Builder{}

// register adds an operator. Like the contract's other helpers that every operator
// calls, it is kept out of line, since the size of a service is bounded.
//
//go:noinline
func register(name string, build Builder) {
	if registry[name] != nil {
		panic("ops: " + name + " is registered twice")
	}
	registry[name] = build
}

// Names returns the operators that are supported, in order.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }
