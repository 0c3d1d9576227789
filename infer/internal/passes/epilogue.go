package passes

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
)

// fuseEpilogue has a layer add a residual, clamp and pool its results before they leave the registers.
func fuseEpilogue(e *editor, n *graph.Node) {
	if len(n.Out) != 1 || n.Out[0].Type != tensor.Float32 {
		return
	}
	var fused *graph.Node
	switch n.Op {
	case "Add":
		fused = e.withResidual(n)
	case "Relu", "Clip":
		fused = e.withClamp(n)
	case "MaxPool":
		fused = e.withPooling(n)
	}
	if fused != nil {
		fused.Fused += "+" + n.Op
		e.replace(n, fused)
	}
}

// host returns the node of the given kinds that makes n's first input, if n can be fused into it.
func (e *editor) host(n *graph.Node, operators ...string) *graph.Node {
	host := e.producer(n.In[0], operators...)
	if host != nil && e.facts(n.In[0]).uses > 1 {
		e.decline(n, "not fused into %s: its output is also read elsewhere", host.Label())
		return nil
	}
	return host
}

func isClamped(n *graph.Node) bool { return n.Attrs[ops.AttrMin] != nil }

func (e *editor) withResidual(n *graph.Node) *graph.Node {
	for _, i := range []int{1, 0} {
		host, residual := e.sole(n.In[i], convolutions...), n.In[1-i]
		if host == nil || residual.Const != nil || isClamped(host) || host.Attrs[ops.AttrMaxPool] != nil || hasResidual(host) {
			continue
		}
		if rank := e.rank(residual); rank == unknownRank || rank != e.rank(n.In[i]) {
			e.decline(n, "not fused into %s: the other term may have another rank", host.Label())
			continue
		}
		fused := variant(host)
		setInput(fused, residualInput, residual)
		return fused
	}
	return nil
}

func (e *editor) withClamp(n *graph.Node) *graph.Node {
	host := e.host(n, linearOps...)
	if host == nil {
		return nil
	}
	low, high, ok := clampOf(n)
	if !ok || isClamped(host) {
		e.decline(n, "not fused into %s: it is a second clamp, or its bounds are not constants in order", host.Label())
		return nil
	}
	fused := variant(host)
	fused.Attrs = host.Attrs.With(ops.AttrMin, low).With(ops.AttrMax, high)
	return fused
}

// clampOf returns the bounds of a Relu or Clip, if they are known at load and in order.
func clampOf(n *graph.Node) (low, high float32, ok bool) {
	if n.Op == "Relu" {
		return 0, float32(math.Inf(1)), true
	}
	bounds := [2]float32{graph.Attr(n, "min", float32(math.Inf(-1))), graph.Attr(n, "max", float32(math.Inf(1)))}
	for i := range bounds {
		if v := n.Input(i + 1); v != nil {
			data, ok := floats(v)
			if !ok || len(data) != 1 {
				return 0, 0, false
			}
			bounds[i] = data[0]
		}
	}
	return bounds[0], bounds[1], bounds[0] <= bounds[1]
}

func (e *editor) withPooling(n *graph.Node) *graph.Node {
	host := e.host(n, "Conv")
	if host == nil {
		return nil
	}
	twoByTwo := func(name string) bool { return slices.Equal(graph.Attr[[]int](n, name, nil), []int{2, 2}) }
	switch {
	case !twoByTwo("kernel_shape") || !twoByTwo("strides") || !allEqual(n, "pads", 0) || !allEqual(n, "dilations", 1) ||
		graph.Attr(n, "ceil_mode", 0) != 0 || hasAutoPad(n) && graph.Attr(n, "auto_pad", "") != "VALID" || e.rank(n.In[0]) != 4:
		e.decline(n, "not fused into %s: only a 2×2 window with stride 2 and no padding is", host.Label())
	case hasResidual(host) || host.Attrs[ops.AttrMaxPool] != nil:
		e.decline(n, "not fused into %s: it already adds a residual or pools", host.Label())
	default:
		fused := variant(host)
		fused.Attrs = host.Attrs.With(ops.AttrMaxPool, 1)
		return fused
	}
	return nil
}
