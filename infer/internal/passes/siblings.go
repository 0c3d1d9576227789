package passes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// A branch is a chain of nodes from a convolution on. Each but the last is read only by
// the next, and perhaps as the residual of a later one.
type branch []*graph.Node

func (b branch) last() *graph.Node    { return b[len(b)-1] }
func (b branch) output() *graph.Value { return b.last().Out[0] }

// residualStage returns the place in b of the node whose output n adds as a residual, or -1.
func (b branch) residualStage(n *graph.Node) int {
	for stage := len(b) - 1; stage >= 0 && hasResidual(n); stage-- {
		if b[stage].Out[0] == n.In[residualInput] {
			return stage
		}
	}
	return -1
}

const (
	// narrow is the channels in the widest vector. Narrower branches gain more
	// from being merged than it costs to split their results again.
	narrow = 16
	// maxSiblings keeps the search among the readers of one value from growing quadratically.
	maxSiblings = 1024
)

// mergeSiblings turns branches of one shape that start from the same value into one chain: a wide
// convolution, then grouped ones. The chain takes the place of the Concat that joins them, or ends in a Split.
func mergeSiblings(e *editor, n *graph.Node) {
	if !slices.Contains(convolutions, n.Op) || n.In[0].Const != nil || e.facts(n.In[0]).uses < 2 {
		return
	}
	branches := e.siblings(n)
	if len(branches) < 2 {
		return
	}
	e.grow(branches)
	join := e.join(branches)
	if join == nil && slices.ContainsFunc(branches, func(b branch) bool { return channelsOf(b) >= narrow }) {
		e.decline(n, "not merged with its %d siblings: they are wide, and do not stay alike up to one Concat", len(branches)-1)
		return
	}
	x := n.In[0]
	var stages []*graph.Value
	for stage, first := range branches[0] {
		merged := e.merged(branches, stage)
		merged.In[0] = x
		if from := branches[0].residualStage(first); from >= 0 {
			merged.In[residualInput] = stages[from]
		}
		x = e.insert(merged)
		stages = append(stages, x)
	}
	if join != nil {
		e.forward(join.Out[0], x)
		return
	}
	var sizes []int
	var parts []*graph.Value
	for _, b := range branches {
		sizes, parts = append(sizes, channelsOf(b)), append(parts, &graph.Value{Name: b.output().Name, Type: x.Type})
	}
	split := graph.NewNode("Split", n.Name, graph.Attrs{"axis": 1}, x, intsConst(sizes...))
	split.Out = parts
	e.insert(split)
	for i, b := range branches {
		e.forward(b.output(), parts[i])
	}
}

// readersOf lists the nodes of the outermost graph that read v, as it was when the pass began.
func (e *editor) readersOf(v *graph.Value) []*graph.Node {
	if e.readers == nil {
		e.readers = map[*graph.Value][]*graph.Node{}
		for _, n := range e.graph.Nodes {
			for _, in := range n.In {
				e.readers[in] = append(e.readers[in], n)
			}
		}
	}
	return e.readers[v]
}

// siblings returns, as new branches, n and the later convolutions like it that read the same value.
func (e *editor) siblings(n *graph.Node) []branch {
	readers := e.readersOf(n.In[0])
	if len(readers) > maxSiblings || !slices.Contains(readers, n) {
		return nil
	}
	var branches []branch
	for _, other := range readers {
		if e.dropped[other] || e.resolve(other.In[0]) != n.In[0] || hasResidual(other) {
			continue
		}
		if a, b := alikeLayers(n, other); a != nil && a.groups == 1 && b.groups == 1 && a.inputChannels() == b.inputChannels() {
			if branches == nil && other != n {
				return nil // this earlier sibling has been through it all, and declined
			}
			branches = append(branches, branch{other})
		}
	}
	return branches
}

// alikeLayers returns a and b as layers if they differ at most in their channels and weights.
func alikeLayers(a, b *graph.Node) (*layer, *layer) {
	if a.Op != b.Op || hasResidual(a) != hasResidual(b) || !sameAttrs(a, b) {
		return nil, nil
	}
	la, _ := asLayer(a)
	lb, _ := asLayer(b)
	if la == nil || lb == nil || !slices.Equal(la.shape[2:], lb.shape[2:]) {
		return nil, nil
	}
	return la, lb
}

func sameAttrs(a, b *graph.Node) bool {
	covers := func(a, b *graph.Node) bool {
		for name, value := range a.Attrs {
			list, isList := value.([]int) // these operators have no other lists
			if name != "group" && (isList && !slices.Equal(list, graph.Attr[[]int](b, name, nil)) || !isList && value != b.Attrs[name]) {
				return false
			}
		}
		return true
	}
	return covers(a, b) && covers(b, a)
}

// channelsOf returns the number of channels in a branch's output.
func channelsOf(b branch) int {
	for _, n := range slices.Backward(b) {
		if slices.Contains(convolutions, n.Op) {
			l, _ := asLayer(n)
			return l.channels
		}
	}
	return 0
}

// onlyReader returns the node that reads a branch's output, if nothing else does.
func (e *editor) onlyReader(b branch) *graph.Node {
	if readers := e.readersOf(b.output()); len(readers) == 1 && e.facts(b.output()).uses == 1 {
		return readers[0]
	}
	return nil
}

// grow lengthens the branches for as long as one node can stand for the next node of them all.
func (e *editor) grow(branches []branch) {
	// open counts the readings of the branches' inner values by nodes outside them.
	open, closed := 0, 1
	for {
		next := make([]*graph.Node, len(branches))
		for i, b := range branches {
			readers := e.readersOf(b.output())
			at := slices.IndexFunc(readers, func(n *graph.Node) bool { return n.In[0] == b.output() })
			if at < 0 || !e.continuesAlike(branches[0], cmp.Or(next[0], readers[at]), b, readers[at]) {
				for i := range branches {
					branches[i] = branches[i][:closed]
				}
				return
			}
			next[i] = readers[at]
		}
		for i, b := range branches {
			if open += e.facts(b.output()).uses - 1; hasResidual(next[i]) {
				open--
			}
			branches[i] = append(b, next[i])
		}
		if open == 0 {
			closed = len(branches[0])
		}
	}
}

// continuesAlike reports whether n does to the channels of branch b what first does to those of branch a.
func (e *editor) continuesAlike(a branch, first *graph.Node, b branch, n *graph.Node) bool {
	if len(n.Out) != 1 {
		return false
	}
	if slices.Contains(convolutions, first.Op) {
		want, l := alikeLayers(first, n)
		if l == nil || l.inputChannels() != channelsOf(b) {
			return false
		}
		from := b.residualStage(n)
		if hasResidual(n) && (from < 0 || from != a.residualStage(first) || channelsOf(b[:from+1]) != l.channels) {
			return false
		}
		return l.inputChannels()/l.groups == want.inputChannels()/want.groups && l.channels/l.groups == want.channels/want.groups
	}
	keepsChannels := n.IsElementwise() && n.Out[0].Type == tensor.Float32 || slices.Contains(pools, n.Op)
	return keepsChannels && n.Op == first.Op && sameAttrs(first, n) &&
		slices.EqualFunc(first.In[1:], n.In[1:], func(v, w *graph.Value) bool {
			if v == nil || w == nil {
				return v == w
			}
			// The weights have the rank of the data.
			want, okV := e.scalar(v, b[0].In[weightInput])
			got, okW := e.scalar(w, b[0].In[weightInput])
			return okV && okW && want == got
		})
}

// join returns the Concat of all the branches' channels and nothing else, and puts them in its order.
func (e *editor) join(branches []branch) *graph.Node {
	concat := e.onlyReader(branches[0])
	if concat == nil || concat.Op != "Concat" || len(concat.In) != len(branches) ||
		slices.ContainsFunc(branches, func(b branch) bool { return e.onlyReader(b) != concat }) {
		return nil
	}
	if axis := graph.Attr(concat, "axis", 0); axis != 1 && axis != 1-e.rank(branches[0][0].In[weightInput]) {
		return nil
	}
	for i, v := range concat.In {
		at := slices.IndexFunc(branches, func(b branch) bool { return b.output() == v })
		branches[i], branches[at] = branches[at], branches[i]
	}
	return concat
}

// merged returns the node that does one stage of every branch, still reading the first branch's values.
func (e *editor) merged(branches []branch, stage int) *graph.Node {
	n := variant(branches[0][stage])
	if slices.Contains(convolutions, n.Op) {
		var weights []*graph.Value
		var bias []float32
		var l *layer
		groups := 0
		for _, b := range branches {
			l, _ = asLayer(b[stage])
			weights, bias, groups = append(weights, l.In[weightInput]), append(bias, l.bias...), groups+l.groups
		}
		// Conv's weights are [outputs, inputs of a group, ...], and ConvTranspose's [inputs, outputs of a group, ...].
		axis := 0
		if stage == 0 {
			groups = 1
			if n.Op == "ConvTranspose" {
				axis = 1
			}
		}
		n.In[weightInput], n.Attrs = e.emit("Concat", graph.Attrs{"axis": axis}, weights...), n.Attrs.With("group", groups)
		setInput(n, biasInput, floatConst(n.Name+" bias", bias, len(bias)))
	}
	n.Fused = fmt.Sprintf("%s ×%d", n.Fused, len(branches))
	return n
}
