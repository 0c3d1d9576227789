package passes

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// An affine is y = scale·x + shift, with one of each for every channel.
type affine struct {
	scale []float32 // nil for 1
	shift []float64
}

// foldAffine folds BatchNormalization, or arithmetic with a constant for each channel, into the layer before it.
func foldAffine(e *editor, n *graph.Node) {
	var x, operand *graph.Value
	switch n.Op {
	case "BatchNormalization":
		x = n.In[0]
	case "Add", "Mul", "Sub", "Div":
		if x, operand = n.In[0], n.In[1]; x.Const != nil && (n.Op == "Add" || n.Op == "Mul") {
			x, operand = operand, x
		}
		if operand.Const == nil {
			return
		}
	default:
		return
	}
	before := e.producer(x, linearOps...)
	if before == nil || x.Type != tensor.Float32 {
		return
	}
	l, why := asLayer(before)
	var a affine
	switch {
	case l == nil && operand != nil && before.In[weightInput].Const == nil:
		return // as in attention: not a layer at all
	case l == nil:
	case e.facts(x).uses > 1:
		why = "its output is also read elsewhere"
	case operand != nil:
		a, why = e.arithmeticAffine(n.Op, *operand.Const, l)
	case !l.isConvolution() && e.rank(x) != 2:
		why = "its output may not be a matrix"
	default:
		a, why = batchNormAffine(n)
	}
	if why == "" && len(a.shift) != l.channels {
		why = "the numbers of channels differ"
	}
	if why == "" && !a.finite() {
		why = "a scale or shift is not finite"
	}
	if why == "" && !e.spendOnScaling(l) {
		why = "that would slow the load"
	}
	if why != "" {
		e.decline(n, "not folded into %s: %s", before.Label(), why)
		return
	}
	e.replace(n, e.withAffine(l, a))
}

// spendOnScaling reports whether l's weights may be rewritten once more. It keeps a long chain of scales from taking quadratic time.
func (e *editor) spendOnScaling(l *layer) bool {
	e.scaleBudget -= len(l.In[weightInput].Const.Bytes)
	return e.scaleBudget >= 0
}

func (a affine) finite() bool {
	bad := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
	return !slices.ContainsFunc(a.shift, bad) && !slices.ContainsFunc(a.scale, func(v float32) bool { return bad(float64(v)) })
}

func (e *editor) withAffine(l *layer, a affine) *graph.Node {
	weights := l.In[weightInput]
	if a.scale != nil {
		weights = l.scaledWeights(e.rewritable(l), a.scale)
	}
	for c, shift := range a.shift {
		bias := float64(l.bias[c])
		if a.scale != nil {
			bias = float64(bias * float64(a.scale[c]))
		}
		l.bias[c] = float32(bias + shift)
	}
	return l.with(weights, l.bias)
}

func batchNormAffine(n *graph.Node) (affine, string) {
	if len(n.Out) != 1 || graph.Attr(n, "training_mode", 0) != 0 || graph.Attr(n, "spatial", 1) != 1 {
		return affine{}, "it does not use stored statistics for each channel"
	}
	var lists [4][]float32
	for i := range lists {
		var ok bool
		if lists[i], ok = floats(n.In[i+1]); !ok || len(lists[i]) != len(lists[0]) {
			return affine{}, "its statistics are not float32 constants of one length"
		}
	}
	gamma, beta, mean, variance := lists[0], lists[1], lists[2], lists[3]
	epsilon := float64(graph.Attr[float32](n, "epsilon", 1e-5))
	a := affine{make([]float32, len(gamma)), make([]float64, len(gamma))}
	for c := range gamma {
		a.scale[c] = float32(float64(gamma[c]) / math.Sqrt(float64(variance[c])+epsilon))
		a.shift[c] = float64(beta[c]) - float64(float64(mean[c])*float64(a.scale[c]))
	}
	return a, ""
}

func (e *editor) arithmeticAffine(op string, operand tensor.Tensor, l *layer) (affine, string) {
	// A convolution's channels are its second axis, and a matrix product's its last.
	rank, fromEnd := max(e.rank(l.Out[0]), 1), 1
	if l.isConvolution() {
		fromEnd = len(l.shape) - 1
	}
	axis := len(operand.Shape) - fromEnd
	perChannel := operand.Len() == l.channels && axis >= 0 && operand.Shape[axis] == l.channels
	if len(operand.Shape) > rank || operand.Len() != 1 && !perChannel {
		return affine{}, "the constant is not one number for each channel"
	}
	values := tensor.Data[float32](operand)
	a := affine{shift: make([]float64, l.channels)}
	for c := range l.channels {
		switch v := values[c%len(values)]; op {
		case "Add":
			a.shift[c] = float64(v)
		case "Sub":
			a.shift[c] = -float64(v)
		case "Mul":
			a.scale = append(a.scale, v)
		default:
			a.scale = append(a.scale, 1/v)
		}
	}
	return a, ""
}
