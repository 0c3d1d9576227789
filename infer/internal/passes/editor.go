package passes

import (
	"fmt"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
)

// An editor keeps track of who makes and who reads each value while rules change the graph.
type editor struct {
	graph    *graph.Graph
	values   map[*graph.Value]*facts
	dropped  map[*graph.Node]bool
	declined []Declined
	// The bytes that may still be written by evaluating nodes, and by rescaling weights.
	foldBudget, scaleBudget int

	pass    string
	swept   []*graph.Node // of the graph being swept, up to the current node
	written []*graph.Node // by this pass
	readers map[*graph.Value][]*graph.Node
}

// facts are what the editor knows of a value.
type facts struct {
	producer    *graph.Node
	uses        int // as an input of a node or an output of a graph
	replacement *graph.Value
	rank        int  // unknownRank if it cannot be told at load
	aliased     bool // a constant that may share its memory with another
	eitherWay   bool // it has one channel or one pixel, and so the same memory in both layouts
}

// Folding may produce this much, and a few times the weights besides. What
// is left over, such as a large ConstantOfShape, is evaluated for each plan.
const baseFoldBudget = 16 << 20

func newEditor(g *graph.Graph, maxBytes int) *editor {
	e := &editor{graph: g, values: make(map[*graph.Value]*facts, len(g.Nodes)), dropped: map[*graph.Node]bool{}}
	e.foldBudget = min(baseFoldBudget+4*weightBytes(g), maxBytes)
	e.scaleBudget = 4 * e.foldBudget
	for _, v := range g.Inputs {
		if v.Dims != nil {
			e.facts(v).rank, e.facts(v).eitherWay = len(v.Dims), len(v.Dims) > 2 && v.Dims[1].Size == 1
		}
	}
	var nodes []*graph.Node
	g.Walk(func(g *graph.Graph) {
		for _, n := range g.Nodes {
			e.link(n)
		}
		e.use(g.Outputs)
		nodes = append(nodes, g.Nodes...)
	})
	for _, n := range nodes {
		if e.unread(n) {
			e.drop(n)
		}
	}
	return e
}

// facts returns what is known of v.
//
//go:noinline
func (e *editor) facts(v *graph.Value) *facts {
	f := e.values[v]
	if f == nil {
		f = &facts{rank: unknownRank}
		e.values[v] = f
	}
	return f
}

func (e *editor) link(n *graph.Node) {
	e.use(n.In)
	for _, v := range n.Out {
		if v != nil {
			e.facts(v).producer = n
		}
	}
}

func (e *editor) use(values []*graph.Value) {
	for _, v := range values {
		if v != nil {
			e.facts(v).uses++
		}
	}
}

// release undoes use, and drops the nodes that nothing reads any more.
func (e *editor) release(values []*graph.Value) {
	for pending := slices.Clone(values); len(pending) > 0; {
		v := e.resolve(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		if v == nil {
			continue
		}
		f := e.facts(v)
		if f.uses--; f.uses == 0 && f.producer != nil && e.unread(f.producer) {
			pending = append(pending, e.unlink(f.producer)...)
		}
	}
}

func (e *editor) unread(n *graph.Node) bool {
	return !slices.ContainsFunc(n.Out, func(v *graph.Value) bool { return v != nil && e.facts(v).uses > 0 })
}

// unlink marks n as dropped and returns the values to release.
func (e *editor) unlink(n *graph.Node) []*graph.Value {
	if e.dropped[n] {
		return nil
	}
	e.dropped[n] = true
	read := slices.Clip(n.In)
	for _, sub := range n.Subgraphs() {
		read = append(read, sub.Outputs...)
	}
	return read
}

func (e *editor) drop(n *graph.Node) { e.release(e.unlink(n)) }

func (e *editor) resolve(v *graph.Value) *graph.Value {
	for v != nil && v.Const == nil && e.facts(v).replacement != nil {
		v = e.facts(v).replacement
	}
	return v
}

func (e *editor) resolveAll(values []*graph.Value) {
	for i, v := range values {
		values[i] = e.resolve(v)
	}
}

// sweep shows rule each node of g and its subgraphs.
func (e *editor) sweep(g *graph.Graph, rule func(*editor, *graph.Node)) {
	outer := e.swept
	e.swept = make([]*graph.Node, 0, len(g.Nodes))
	for _, n := range g.Nodes {
		if e.dropped[n] {
			continue
		}
		e.resolveAll(n.In)
		for _, sub := range n.Subgraphs() {
			e.sweep(sub, rule)
		}
		e.infer(n)
		rule(e, n)
		e.swept = append(e.swept, n)
	}
	e.resolveAll(g.Outputs)
	g.Nodes, e.swept = e.swept, outer
}

func (e *editor) prune(g *graph.Graph) {
	g.Walk(func(g *graph.Graph) {
		g.Nodes = slices.DeleteFunc(g.Nodes, func(n *graph.Node) bool { return e.dropped[n] })
	})
}

// insert puts a new node before the current one, and returns its first output.
func (e *editor) insert(n *graph.Node) *graph.Value {
	e.link(n)
	e.infer(n)
	e.swept, e.written = append(e.swept, n), append(e.written, n)
	return n.Out[0]
}

// replace puts a new node in the place of the current one, n, whose outputs it takes over.
func (e *editor) replace(n, with *graph.Node) {
	with.Out = n.Out
	e.insert(with)
	e.drop(n)
}

// forward makes all that read old, which come after the current node, read with instead.
func (e *editor) forward(old, with *graph.Value) {
	f := e.facts(old)
	e.facts(with).uses += f.uses
	f.uses, f.replacement = 0, with
	if e.unread(f.producer) {
		e.drop(f.producer)
	}
}

// producer returns the node that makes v, if it is one of the given operators.
//
//go:noinline
func (e *editor) producer(v *graph.Value, operators ...string) *graph.Node {
	if v == nil || v.Const != nil {
		return nil
	}
	if n := e.facts(v).producer; n != nil && n.Out[0] == v && slices.Contains(operators, n.Op) {
		return n
	}
	return nil
}

// sole is producer for a value that is read only once, so that its node can be merged into the reader.
func (e *editor) sole(v *graph.Value, operators ...string) *graph.Node {
	if n := e.producer(v, operators...); n != nil && e.facts(v).uses == 1 {
		return n
	}
	return nil
}

// decline records why the current pass left n alone.
//
//go:noinline
func (e *editor) decline(n *graph.Node, format string, args ...any) {
	e.declined = append(e.declined, Declined{e.pass, n.Label(), fmt.Sprintf(format, args...)})
}

// variant returns a copy of n with a new output, to be changed and then inserted.
//
//go:noinline
func variant(n *graph.Node) *graph.Node {
	c := *n
	c.In, c.Out = slices.Clone(n.In), []*graph.Value{{Name: n.Name, Type: n.Out[0].Type}}
	return &c
}

// setInput sets input i, omitting any before it that n lacks.
//
//go:noinline
func setInput(n *graph.Node, i int, v *graph.Value) {
	for len(n.In) <= i {
		n.In = append(n.In, nil)
	}
	n.In[i] = v
}
