package passes

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
)

// A node that is to work on channels-last data, [N, spatial..., C], is replaced by one that does,
// and a Transpose back. A later node that can work there too reads from before that Transpose,
// which is dropped if nothing else reads it. So a Transpose remains only where one is needed.

var pools = []string{"MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"}

// The ranks that have two layouts: one to three spatial axes.
const minImageRank, maxImageRank = 3, 5

// toLast returns the permutation from channels-first to channels-last.
//
//go:noinline
func toLast(rank int) []int {
	perm := []int{0}
	for axis := 2; axis < rank; axis++ {
		perm = append(perm, axis)
	}
	return append(perm, 1)
}

// toFirst returns the inverse of toLast. Its element i is where axis i lies in channels-last.
//
//go:noinline
func toFirst(rank int) []int {
	perm := []int{0, rank - 1}
	for axis := 1; axis < rank-1; axis++ {
		perm = append(perm, axis)
	}
	return perm
}

//go:noinline
func permOf(n *graph.Node) []int { return graph.Attr[[]int](n, "perm", nil) }

func isImageRank(rank int) bool { return rank >= minImageRank && rank <= maxImageRank }

// twin returns v's elements in channels-last order, if the graph has them.
func (e *editor) twin(v *graph.Value) *graph.Value {
	if n := e.producer(v, "Transpose"); n != nil && isImageRank(len(permOf(n))) && slices.Equal(permOf(n), toFirst(len(permOf(n)))) {
		return n.In[0]
	}
	return nil
}

// inLast returns v, which has the given rank or is a constant that broadcasts to it, in channels-last order.
func (e *editor) inLast(v *graph.Value, rank int) *graph.Value {
	if twin := e.twin(v); twin != nil {
		return twin
	}
	if v.Const != nil {
		if v.Const.Len() == 1 {
			return v
		}
		ones := slices.Repeat([]int{1}, rank-len(v.Const.Shape))
		v = e.emit("Reshape", graph.Attrs{"allowzero": 1}, v, intsConst(append(ones, v.Const.Shape...)...))
	}
	return e.emit("Transpose", graph.Attrs{"perm": toLast(rank)}, v)
}

// chooseLayout keeps data channels-last from the convolutions that prefer it through all that can follow.
func chooseLayout(e *editor, n *graph.Node) {
	if n.Input(0) == nil || slices.Contains(n.Out, nil) {
		return
	}
	rank := e.rank(n.Out[0])
	switch {
	case n.Op == "Transpose":
		e.composeTransposes(n)
	case !isImageRank(rank):
	case slices.Contains(convolutions, n.Op) || slices.Contains(pools, n.Op):
		e.layOutLayer(n, rank)
	case n.Op == "BatchNormalization" && e.twin(n.In[0]) != nil:
		e.layOutBatchNorm(n, rank)
	case n.IsElementwise() && e.gainsFromLast(operands(n), rank):
		last := variant(n)
		for i, v := range operands(n) {
			last.In[i] = e.inLast(v, rank)
		}
		e.replaceWithLast(n, last, rank)
	case n.Op == "Concat" && e.gainsFromLast(n.In, rank) && !slices.ContainsFunc(n.In, func(v *graph.Value) bool { return v.Const != nil }):
		if last := withAxisInLast(n, rank); last != nil {
			for i, v := range n.In {
				last.In[i] = e.inLast(v, rank)
			}
			e.replaceWithLast(n, last, rank)
		}
	case e.twin(n.In[0]) != nil && e.rank(n.In[0]) == rank:
		if last := e.withAxesInLast(n, rank); last != nil {
			last.In[0] = e.twin(n.In[0])
			e.replaceWithLast(n, last, rank)
		}
	}
}

// replaceWithLast replaces n with last, which gives n's outputs in channels-last order.
func (e *editor) replaceWithLast(n, last *graph.Node, rank int) {
	for _, v := range n.Out[1:] {
		last.Out = append(last.Out, &graph.Value{Name: v.Name, Type: v.Type})
	}
	e.insert(last)
	for i, v := range n.Out {
		back := graph.NewNode("Transpose", n.Name, graph.Attrs{"perm": toFirst(rank)}, last.Out[i])
		back.Out[0] = v
		e.insert(back)
		if e.facts(v).uses == 0 {
			defer e.drop(back)
		}
	}
	e.drop(n)
}

func (e *editor) layOutLayer(n *graph.Node, rank int) {
	if n.In[0].Type != tensor.Float32 || len(n.Out) != 1 {
		return
	}
	last := variant(n)
	if twin := e.twin(n.In[0]); twin != nil {
		last.In[0], last.Attrs = twin, n.Attrs.With(ops.AttrInputLast, 1)
	}
	if !ops.PrefersChannelsLast(last) {
		e.replace(n, last)
		return
	}
	last.Attrs = last.Attrs.With(ops.AttrOutputLast, 1)
	if residual := n.Input(residualInput); residual != nil {
		last.In[residualInput] = e.inLast(residual, rank)
	}
	e.replaceWithLast(n, last, rank)
}

func (e *editor) layOutBatchNorm(n *graph.Node, rank int) {
	a, why := batchNormAffine(n)
	if why != "" || n.In[0].Type != tensor.Float32 {
		return
	}
	shift := make([]float32, len(a.shift))
	for c, v := range a.shift {
		shift[c] = float32(v)
	}
	scaled := e.emit("Mul", nil, e.twin(n.In[0]), floatConst("scale", a.scale, len(a.scale)))
	e.replaceWithLast(n, graph.NewNode("Add", n.Name, nil, scaled, floatConst("shift", shift, len(shift))), rank)
}

// gainsFromLast reports whether working on values in channels-last order saves a Transpose and adds none.
func (e *editor) gainsFromLast(values []*graph.Value, rank int) bool {
	saves := false
	for _, v := range values {
		switch {
		case v.Const != nil:
		case e.rank(v) != rank:
			return false
		case e.twin(v) != nil:
			saves = true
		case !e.facts(v).eitherWay:
			return false
		}
	}
	return saves
}

// withAxisInLast returns a variant of n whose "axis" names the same axis in channels-last.
func withAxisInLast(n *graph.Node, rank int) *graph.Node {
	axes := axesInLast([]int{graph.Attr(n, "axis", 0)}, rank)
	if axes == nil {
		return nil
	}
	last := variant(n)
	last.Attrs = n.Attrs.With("axis", axes[0])
	return last
}

// axesInLast returns where the given axes lie in channels-last, or nil if one is out of range.
//
//go:noinline
func axesInLast(axes []int, rank int) []int {
	var moved []int
	for _, axis := range axes {
		if axis < -rank || axis >= rank {
			return nil
		}
		moved = append(moved, toFirst(rank)[(axis+rank)%rank])
	}
	return moved
}

// withAxesInLast returns a variant of n with its lists of axes rewritten for channels-last, or nil if it cannot be.
func (e *editor) withAxesInLast(n *graph.Node, rank int) *graph.Node {
	last := variant(n)
	isEmpty := func(v *graph.Value) bool { return v == nil || v.Const != nil && v.Const.Len() == 0 }
	switch {
	case n.Op == "Split":
		return withAxisInLast(n, rank)
	case n.IsReduction() && axesInLast(constAxes(n), rank) != nil:
		if axes := axesInLast(constAxes(n), rank); n.Input(1) != nil {
			last.In[1] = intsConst(axes...)
		} else {
			last.Attrs = n.Attrs.With("axes", axes)
		}
	case n.Op == "Slice" && n.Input(3) != nil && n.In[3].Const != nil && n.In[3].Type == tensor.Int64 &&
		axesInLast(n.In[3].Const.Ints(), rank) != nil:
		last.In[3] = intsConst(axesInLast(n.In[3].Const.Ints(), rank)...)
	case n.Op == "Pad" && n.Input(1) != nil && len(constPads(n)) == 2*rank:
		order := toLast(rank)
		for _, axis := range toLast(rank) {
			order = append(order, rank+axis)
		}
		last.In[1] = e.emit("Gather", nil, n.In[1], intsConst(order...))
	case n.Op == "Upsample", n.Op == "Resize" && n.Attrs["axes"] == nil && (n.Opset < 11 || isEmpty(n.Input(1))):
		if n.Attrs["scales"] != nil || slices.ContainsFunc(n.In[1:], func(v *graph.Value) bool {
			return !isEmpty(v) && v.Const != nil && v.Const.Len() != rank
		}) {
			return nil
		}
		for i, v := range n.In[1:] {
			if !isEmpty(v) {
				last.In[i+1] = e.emit("Gather", nil, v, intsConst(toLast(rank)...))
			}
		}
	default:
		return nil
	}
	return last
}

// composeTransposes replaces a Transpose of a Transpose with one, or none.
func (e *editor) composeTransposes(n *graph.Node) {
	before := e.producer(n.In[0], "Transpose")
	if before == nil || !isPermutation(permOf(n)) || !isPermutation(permOf(before)) || len(permOf(n)) != len(permOf(before)) {
		return
	}
	var perm []int
	for _, axis := range permOf(n) {
		perm = append(perm, permOf(before)[axis])
	}
	if slices.IsSorted(perm) {
		e.forward(n.Out[0], before.In[0])
		return
	}
	e.replace(n, graph.NewNode("Transpose", n.Name, graph.Attrs{"perm": perm}, before.In[0]))
}

func isPermutation(perm []int) bool {
	seen := make([]bool, len(perm))
	for _, axis := range perm {
		if axis < 0 || axis >= len(perm) || seen[axis] {
			return false
		}
		seen[axis] = true
	}
	return perm != nil
}

// absorbTranspose has a convolution or pooling write the layout that its only reader transposes to.
func absorbTranspose(e *editor, n *graph.Node) {
	if n.Op != "Transpose" || n.In[0].Type != tensor.Float32 {
		return
	}
	host, rank := e.sole(n.In[0], slices.Concat(convolutions, pools)...), len(permOf(n))
	if host == nil || len(host.Out) != 1 || hasResidual(host) || !isImageRank(rank) || rank != e.rank(n.In[0]) {
		return
	}
	wanted, isLast := toLast(rank), graph.Attr(host, ops.AttrOutputLast, 0)
	if isLast == 1 {
		wanted = toFirst(rank)
	}
	if slices.Equal(permOf(n), wanted) {
		fused := variant(host)
		fused.Attrs = host.Attrs.With(ops.AttrOutputLast, 1-isLast)
		e.replace(n, fused)
	}
}
