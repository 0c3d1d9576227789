package plan

import (
	"bytes"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
)

// rowsAreIndependent proves that running a slice of the batch gives those rows of the whole result.
//
// It compares two traces, of all the rows and of a slice. A value has rows along an axis if that
// is the only one to differ between them, and in proportion; block i of the axis then depends on
// row i alone. That holds for the inputs, and each node must be of a kind known to preserve it.
func rowsAreIndependent(whole, part *tracer, wholeRows, partRows int) bool {
	if !slices.Equal(whole.visited, part.visited) {
		return false // the batch size chose a branch
	}
	r := rowProof{whole, part, wholeRows, partRows}
	for _, n := range whole.visited {
		if !r.preserves(n) {
			return false
		}
	}
	return !slices.ContainsFunc(whole.program.graph.Outputs, func(v *graph.Value) bool { return r.axis(v) != 0 })
}

type rowProof struct {
	whole, part         *tracer
	wholeRows, partRows int
}

// What axis returns for a value without rows.
const (
	shared  = -1 // the same for every slice
	tangled = -2 // depends on the batch in some other way
)

// axis returns the axis along which v has rows.
func (r rowProof) axis(v *graph.Value) int {
	whole, part := r.whole.operand(v), r.part.operand(v)
	switch {
	case v == nil || v.Const != nil:
		return shared
	case len(whole.Shape) != len(part.Shape) || whole.Known != part.Known:
		return tangled
	case whole.Known && slices.Equal(whole.Shape, part.Shape) && bytes.Equal(whole.Bytes, part.Bytes):
		return shared
	case whole.Known:
		return tangled
	}
	axis := shared
	for i, size := range whole.Shape {
		if size == part.Shape[i] {
			continue
		}
		if axis != shared || size%r.wholeRows != 0 || size/r.wholeRows*r.partRows != part.Shape[i] {
			return tangled
		}
		axis = i
	}
	return axis
}

// shapeInput gives, by operator, the input that may follow the batch size because it only spells the output's shape.
var shapeInput = map[string]int{"Reshape": 1, "Expand": 1, "Resize": 3}

func (r rowProof) preserves(n *graph.Node) bool {
	computed := func(v *graph.Value) bool { return v != nil && !r.whole.operand(v).Known }
	if n.Op == "If" {
		return r.axis(n.In[0]) == shared // and the nodes of the branch taken are looked at in their turn
	}
	if len(n.Subgraphs()) > 0 {
		return false // a trace keeps only the last iteration of a loop
	}
	if !slices.ContainsFunc(n.Out, computed) {
		return true // nothing is computed here, and axis compares the results where they are used
	}
	var withRows []int
	for i, v := range n.In {
		if at, ok := shapeInput[n.Op]; ok && at == i && !computed(v) {
			continue
		}
		if axis := r.axis(v); axis == tangled {
			return false
		} else if axis >= 0 {
			withRows = append(withRows, i)
		}
	}
	for _, out := range n.Out {
		if out == nil {
			continue
		}
		axis := r.axis(out)
		if len(withRows) == 0 && axis != shared || len(withRows) > 0 && axis < 0 {
			return false
		}
		for _, i := range withRows {
			if !r.carries(n, i, rowsOf{r.whole.operand(n.In[i]), r.axis(n.In[i])}, rowsOf{r.whole.operand(out), axis}) {
				return false
			}
		}
	}
	return true
}

// rowsOf is an operand of the whole trace and the axis of its rows.
type rowsOf struct {
	*ops.Operand
	axis int
}

func (x rowsOf) size() int    { return x.Shape[x.axis] }
func (x rowsOf) fromEnd() int { return len(x.Shape) - x.axis }

// is reports whether axis, which may count from the end, is that of the rows.
func (x rowsOf) is(axis int) bool { return axis == x.axis || axis == -x.fromEnd() }

// before reports whether the rows' axis comes before the given one.
func (x rowsOf) before(axis int) bool { return axis > x.axis || axis < 0 && axis > -x.fromEnd() }

// carries reports whether each row of input i reaches only the same row of the output.
func (r rowProof) carries(n *graph.Node, i int, in, out rowsOf) bool {
	switch n.Op {
	case "Reshape", "Flatten", "Squeeze", "Unsqueeze":
		return i == 0 && tensor.Count(in.Shape[:in.axis]) == tensor.Count(out.Shape[:out.axis])
	}
	if in.size() != out.size() {
		return false
	}
	if n.IsElementwise() {
		return in.fromEnd() == out.fromEnd()
	}
	if n.IsReduction() {
		return i == 0 // the axis is still there, so it was not reduced
	}
	switch n.Op {
	case "Transpose", "ArgMax", "ArgMin", "Expand":
		return i == 0
	case "Conv", "ConvTranspose":
		return (i == 0 || i == 3) && in.axis == 0
	case "MaxPool", "AveragePool", "LpPool", "GlobalAveragePool", "GlobalMaxPool", "BatchNormalization",
		"InstanceNormalization", "GroupNormalization", "LRN", "DepthToSpace", "SpaceToDepth":
		// MaxPool's indices count from the start of the batch, and training mode mixes the rows.
		return i == 0 && in.axis == 0 && len(n.Out) == 1 && graph.Attr(n, "training_mode", 0) == 0
	case "Gemm":
		return i == 0 && in.axis == 0 && graph.Attr(n, "transA", 0) == 0
	case "MatMul":
		matrices := len(r.whole.operand(n.In[0]).Shape) > 1 && len(r.whole.operand(n.In[1]).Shape) > 1
		return matrices && i < 2 && in.fromEnd() == out.fromEnd() && in.fromEnd() > 1+i
	case "Softmax", "LogSoftmax":
		// Before opset 13 they span every axis from the given one on, by default 1.
		return n.Opset < 13 && in.before(graph.Attr(n, "axis", 1)) || n.Opset >= 13 && !in.is(graph.Attr(n, "axis", -1))
	case "LayerNormalization", "RMSNormalization":
		return i == 0 && in.before(graph.Attr(n, "axis", -1))
	case "Concat", "Split":
		return in.axis == out.axis && !in.is(graph.Attr(n, "axis", 0))
	case "Gather":
		return i == 0 && !in.is(graph.Attr(n, "axis", 0)) && r.axis(n.In[1]) == shared || i == 1 && r.axis(n.In[0]) == shared
	case "Slice":
		// With no negative step, an axis that keeps its size is taken whole and in order.
		return i == 0 && r.all(n.Input(4), func(_ int, step float64) bool { return step > 0 })
	case "Pad":
		return i == 0 && n.Opset >= 11 && r.all(n.Input(1), func(_ int, pad float64) bool { return pad >= 0 })
	case "Resize":
		return i == 0 && n.Opset >= 11 && n.Attrs["axes"] == nil &&
			graph.Attr(n, "coordinate_transformation_mode", "") != "tf_crop_and_resize" &&
			graph.Attr(n, "coordinate_transformation_mode", "") != "tf_half_pixel_for_nn" &&
			r.all(n.Input(2), func(axis int, scale float64) bool { return axis != in.axis || scale == 1 })
	}
	return false
}

// all reports whether v is omitted, or is known and each of its elements passes the test.
func (r rowProof) all(v *graph.Value, test func(i int, element float64) bool) bool {
	x := r.whole.operand(v)
	if x == nil || !x.Known {
		return x == nil
	}
	for i, element := range x.Floats() {
		if !test(i, element) {
			return false
		}
	}
	return true
}
