package passes

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
)

const unknownRank = -1

func (e *editor) rank(v *graph.Value) int {
	if v.Const != nil {
		return len(v.Const.Shape)
	}
	return e.facts(v).rank
}

// infer records what follows for n's outputs from what is known of its inputs.
func (e *editor) infer(n *graph.Node) {
	if n.Input(0) == nil || n.Out[0] == nil {
		return
	}
	f := e.facts(n.Out[0])
	if f.rank != unknownRank {
		return
	}
	f.rank, f.eitherWay = e.outputRank(n), e.hasOnePixel(n)
	if n.Op == "Split" {
		for _, v := range n.Out[1:] {
			if v != nil {
				e.facts(v).rank = f.rank
			}
		}
	}
}

func (e *editor) outputRank(n *graph.Node) int {
	rank := e.rank(n.In[0])
	switch n.Op {
	case "Conv", "ConvTranspose":
		return max(rank, e.rank(n.In[1]))
	case "MaxPool", "AveragePool":
		return len(graph.Attr[[]int](n, "kernel_shape", nil)) + 2
	case "Gemm", "Flatten":
		return 2
	case "Transpose":
		if perm := graph.Attr[[]int](n, "perm", nil); perm != nil {
			return len(perm)
		}
		return rank
	case "Reshape":
		return e.length(n.In[1], 2)
	case "Concat":
		for _, v := range n.In {
			rank = max(rank, e.rank(v))
		}
		return rank
	}
	if rank == unknownRank {
		return unknownRank
	}
	switch n.Op {
	case "GlobalAveragePool", "GlobalMaxPool", "BatchNormalization", "InstanceNormalization", "LayerNormalization",
		"GroupNormalization", "LRN", "Softmax", "LogSoftmax", "Pad", "Resize", "Upsample", "Slice", "Split", "Tile", "DepthToSpace":
		return rank
	case "MatMul":
		if other := e.rank(n.In[1]); min(rank, other) >= 2 {
			return max(rank, other)
		}
	case "Gather":
		if indices := e.rank(n.In[1]); indices != unknownRank && rank > 0 {
			return rank + indices - 1
		}
	case "Unsqueeze":
		if axes := constAxes(n); axes != nil {
			return rank + len(axes)
		}
	case "Squeeze":
		if axes := constAxes(n); axes != nil {
			return max(rank-len(axes), unknownRank)
		}
	}
	switch axes := constAxes(n); {
	case n.IsReduction() && graph.Attr(n, "keepdims", 1) != 0:
		return rank
	case n.IsReduction() && axes != nil:
		return max(rank-len(axes), unknownRank)
	case !n.IsElementwise():
		return unknownRank
	}
	for _, v := range operands(n) {
		if e.rank(v) == unknownRank {
			return unknownRank
		}
		rank = max(rank, e.rank(v))
	}
	return rank
}

// length returns the number of elements in a list that is spelt with Concat and Unsqueeze,
// as exporters spell shapes, looking at most depth nodes back.
func (e *editor) length(list *graph.Value, depth int) int {
	if list.Const != nil {
		return list.Const.Len()
	}
	if n := e.producer(list, "Unsqueeze"); n != nil {
		return 1 // a list has one axis, so this was a scalar
	}
	n := e.producer(list, "Concat")
	if n == nil || depth == 0 || len(n.In) > 8 {
		return unknownRank
	}
	total := 0
	for _, part := range n.In {
		length := e.length(part, depth-1)
		if length == unknownRank {
			return unknownRank
		}
		total += length
	}
	return total
}

// width returns the size of v's last axis where the file spells it out, and otherwise a number below 1.
func (e *editor) width(v *graph.Value) int {
	if len(v.Dims) > 0 {
		return v.Dims[len(v.Dims)-1].Size
	}
	if n := e.producer(v, "Reshape"); n != nil && n.In[1].Const != nil && n.In[1].Const.Len() > 0 {
		return n.In[1].Const.Ints()[n.In[1].Const.Len()-1]
	}
	return -1
}

// hasOnePixel reports whether n's output comes from a global pooling. It only guides the choice of layout.
func (e *editor) hasOnePixel(n *graph.Node) bool {
	switch {
	case n.Op == "GlobalAveragePool" || n.Op == "GlobalMaxPool":
		return true
	case n.IsReduction():
		return len(constAxes(n)) == e.rank(n.In[0])-2
	case n.Op == "Conv":
		return n.In[0].Const == nil && e.facts(n.In[0]).producer != nil && e.facts(n.In[0]).eitherWay
	default:
		return n.IsElementwise() && !slices.ContainsFunc(operands(n), func(v *graph.Value) bool {
			return v.Const == nil && (e.facts(v).producer == nil || !e.facts(v).eitherWay)
		})
	}
}

// operands returns the inputs of an elementwise node that are broadcast together.
func operands(n *graph.Node) []*graph.Value {
	if n.Op == "Clip" {
		return n.In[:1]
	}
	return n.In
}

// constAxes returns the axes of a Reduce, Squeeze or Unsqueeze, or nil if none are given at load.
func constAxes(n *graph.Node) []int {
	axes := graph.Attr[[]int](n, "axes", nil)
	if v := n.Input(1); v != nil && v.Const != nil && (n.IsReduction() || n.Op == "Squeeze" || n.Op == "Unsqueeze") {
		axes = v.Const.Ints()
	}
	if len(axes) == 0 {
		return nil
	}
	return axes
}
