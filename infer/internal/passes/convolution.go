package passes

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// foldPadding moves a Pad with zeros into the convolution that reads it.
func foldPadding(e *editor, n *graph.Node) {
	if n.Op != "Conv" || hasAutoPad(n) && graph.Attr(n, "auto_pad", "") != "VALID" {
		return
	}
	pad := e.sole(n.In[0], "Pad")
	if pad == nil || graph.Attr(pad, "mode", "constant") != "constant" {
		return
	}
	rank, amounts := e.rank(n.In[weightInput]), constPads(pad)
	filler, isConst := floats(pad.Input(2))
	fillsZero := graph.Attr[float32](pad, "value", 0) == 0 && (pad.Input(2) == nil || isConst && slices.Equal(filler, []float32{0}))
	own := graph.Attr(n, "pads", make([]int, max(2*rank-4, 0)))
	if !fillsZero || rank < 3 || len(amounts) != 2*rank || len(own) != 2*rank-4 ||
		slices.Min(amounts) < 0 || slices.Max(amounts) > maxFoldedPad || amounts[0]|amounts[1]|amounts[rank]|amounts[rank+1] != 0 {
		e.decline(pad, "not folded into %s: it does not add a few zeros to the spatial axes alone", n.Label())
		return
	}
	pads := slices.Concat(amounts[2:rank], amounts[rank+2:])
	for i := range pads {
		pads[i] += own[i]
	}
	fused := variant(n)
	fused.In[0], fused.Attrs = pad.In[0], n.Attrs.With("pads", pads).With("auto_pad", "NOTSET")
	e.replace(n, fused)
}

const maxFoldedPad = 1 << 16

// constPads returns a Pad's amounts for every axis, or nil if they are not given at load.
func constPads(n *graph.Node) []int {
	if v := n.Input(1); v != nil && v.Const != nil && n.Input(3) == nil {
		return v.Const.Ints()
	}
	return graph.Attr[[]int](n, "pads", nil)
}

// maxPointwiseFold bounds the multiply-adds of one fold, which are spent at load.
const maxPointwiseFold = 1 << 20

// foldPointwise composes a convolution with a 1×1 convolution that follows it directly, if that is less work.
func foldPointwise(e *editor, n *graph.Node) {
	if n.Op != "Conv" || e.sole(n.In[0], "Conv") == nil {
		return
	}
	first, _ := asLayer(e.sole(n.In[0], "Conv"))
	second, _ := asLayer(n)
	if first == nil || second == nil || first.groups != 1 || second.groups != 1 || len(first.shape) != len(second.shape) ||
		len(second.weights) != second.channels*first.channels || second.shape[1] != first.channels ||
		!allEqual(n, "strides", 1) || !allEqual(n, "pads", 0) {
		return
	}
	depth := tensor.Count(first.shape[1:])
	if second.channels*depth >= len(first.weights)+len(second.weights) {
		return
	}
	if len(second.weights)*depth > maxPointwiseFold {
		e.decline(n, "not folded into %s: that would slow the load", first.Label())
		return
	}
	weights := make([]float32, 0, second.channels*depth)
	sums := make([]float64, depth)
	for out := range second.channels {
		clear(sums)
		bias := float64(second.bias[out])
		for mid, w := range second.weights[out*first.channels:][:first.channels] {
			bias += float64(float64(w) * float64(first.bias[mid]))
			for i, v := range first.weights[mid*depth:][:depth] {
				sums[i] += float64(float64(w) * float64(v))
			}
		}
		second.bias[out] = float32(bias)
		for _, sum := range sums {
			weights = append(weights, float32(sum))
		}
	}
	shape := append([]int{second.channels}, first.shape[1:]...)
	fused := first.with(floatConst(n.Name+" weights", weights, shape...), second.bias)
	fused.Fused = "+Conv"
	e.replace(n, fused)
}
