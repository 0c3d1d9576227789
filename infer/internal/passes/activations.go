package passes

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// gates are the activations of the form scale · x · gate(x), which exporters spell in any order.
var gates = []struct {
	op    string
	attrs graph.Attrs
	scale float64
	match func(e *editor, gate, x *graph.Value) bool
}{
	{"Swish", nil, 1, func(e *editor, gate, x *graph.Value) bool { return e.argument(gate, "Sigmoid") == x }},
	{"HardSwish", nil, 1, func(e *editor, gate, x *graph.Value) bool {
		n := e.sole(gate, "HardSigmoid")
		return n != nil && n.In[0] == x &&
			near(float64(graph.Attr[float32](n, "alpha", 0.2)), 1.0/6) && graph.Attr[float32](n, "beta", 0.5) == 0.5
	}},
	{"HardSwish", nil, 1.0 / 6, func(e *editor, gate, x *graph.Value) bool {
		n := e.sole(gate, "Clip")
		if n == nil {
			return false
		}
		low, high, ok := clampOf(n)
		return ok && low == 0 && high == 6 && e.without(n.In[0], "Add", 3) == x
	}},
	{"Gelu", nil, 0.5, func(e *editor, gate, x *graph.Value) bool {
		return e.isProduct(e.argument(e.without(gate, "Add", 1), "Erf"), 1/math.Sqrt2, x)
	}},
	{"Gelu", graph.Attrs{"approximate": "tanh"}, 0.5, func(e *editor, gate, x *graph.Value) bool {
		scale, factors := e.product(e.sole(e.argument(e.without(gate, "Add", 1), "Tanh"), "Mul", "Div"))
		if len(factors) != 1 || !near(scale, math.Sqrt2/math.SqrtPi) {
			return false
		}
		sum := e.sole(factors[0], "Add")
		return sum != nil && (sum.In[0] == x && e.isProduct(sum.In[1], 0.044715, x, x, x) ||
			sum.In[1] == x && e.isProduct(sum.In[0], 0.044715, x, x, x))
	}},
}

// nameActivation replaces the nodes that spell SiLU, hard-swish or GELU with one.
func nameActivation(e *editor, n *graph.Node) {
	if n.Op != "Mul" && n.Op != "Div" || n.Out[0].Type != tensor.Float32 {
		return
	}
	scale, factors := e.product(n)
	if len(factors) != 2 {
		return
	}
	for _, gate := range gates {
		for i, x := range factors {
			if near(scale, gate.scale) && gate.match(e, factors[1-i], x) {
				e.replace(n, graph.NewNode(gate.op, n.Name, gate.attrs, x))
				return
			}
		}
	}
}

// nameLayerNorm replaces (x - mean) / sqrt(variance + epsilon) * scale, and then + bias, over the last axis.
func nameLayerNorm(e *editor, n *graph.Node) {
	if n.Op != "Mul" && n.Op != "Add" {
		return
	}
	for i, v := range n.In {
		weights := n.In[1-i]
		if _, ok := floats(weights); !ok || len(weights.Const.Shape) != 1 {
			continue
		}
		if norm := e.sole(v, "LayerNormalization"); n.Op == "Add" && norm != nil && len(norm.Out) == 1 && norm.Input(2) == nil &&
			graph.Attr(norm, "axis", -1) == -1 && norm.In[1].Const != nil && slices.Equal(norm.In[1].Const.Shape, weights.Const.Shape) {
			fused := variant(norm)
			setInput(fused, 2, weights)
			e.replace(n, fused)
			return
		}
		if x, epsilon := e.standardized(v); n.Op == "Mul" && x != nil {
			e.replace(n, graph.NewNode("LayerNormalization", n.Name, graph.Attrs{"epsilon": epsilon}, x, weights))
			return
		}
	}
}

// standardized returns the x for which v is (x - mean) / sqrt(variance + epsilon) over the last axis.
func (e *editor) standardized(v *graph.Value) (x *graph.Value, epsilon float32) {
	quotient := e.sole(v, "Div")
	if quotient == nil {
		return nil, 0
	}
	centred := quotient.In[0]
	difference, sum := e.producer(centred, "Sub"), e.sole(e.argument(quotient.In[1], "Sqrt"), "Add")
	if difference == nil || sum == nil || e.meanOverLastAxis(difference.In[1]) != difference.In[0] {
		return nil, 0
	}
	for i, variance := range sum.In {
		if epsilon, ok := e.scalar(sum.In[1-i], variance); ok && e.isProduct(e.meanOverLastAxis(variance), 1, centred, centred) {
			return difference.In[0], float32(epsilon)
		}
	}
	return nil, 0
}

// meanOverLastAxis returns the x for which v is that mean, with its axis kept.
func (e *editor) meanOverLastAxis(v *graph.Value) *graph.Value {
	n := e.producer(v, "ReduceMean")
	if n == nil || graph.Attr(n, "keepdims", 1) == 0 {
		return nil
	}
	if axes := constAxes(n); len(axes) != 1 || axes[0] != -1 && (axes[0] < 0 || axes[0] != e.rank(n.In[0])-1) {
		return nil
	}
	return n.In[0]
}

// near allows for the digits with which exporters write a constant.
func near(got, want float64) bool { return math.Abs(got-want) <= float64(1e-6*math.Abs(want)) }

// scalar returns the one element of a float32 constant that broadcasts to other without raising its rank.
func (e *editor) scalar(v, other *graph.Value) (float64, bool) {
	data, ok := floats(v)
	if !ok || len(data) != 1 || len(v.Const.Shape) > max(e.rank(other), 0) {
		return 0, false
	}
	return float64(data[0]), true
}

// argument returns the x for which v is op(x).
func (e *editor) argument(v *graph.Value, op string) *graph.Value {
	if n := e.sole(v, op); n != nil {
		return n.In[0]
	}
	return nil
}

// without returns the x for which v is op(x, c) or op(c, x).
func (e *editor) without(v *graph.Value, op string, c float64) *graph.Value {
	if n := e.sole(v, op); n != nil {
		for i, x := range n.In {
			if value, ok := e.scalar(n.In[1-i], x); ok && near(value, c) {
				return x
			}
		}
	}
	return nil
}

// isProduct reports whether v is scale times the given factors.
func (e *editor) isProduct(v *graph.Value, scale float64, factors ...*graph.Value) bool {
	gotScale, gotFactors := e.product(e.sole(v, "Mul", "Div", "Pow"))
	return near(gotScale, scale) && slices.Equal(gotFactors, factors)
}

// maxProductNodes is more than any activation has, and keeps a long chain of products linear.
const maxProductNodes = 8

// product flattens the tree of multiplications that ends in root into a constant and other factors.
func (e *editor) product(root *graph.Node) (scale float64, factors []*graph.Value) {
	if root == nil {
		return 0, nil
	}
	scale = 1
	nodes := 0
	var expand func(n *graph.Node)
	include := func(v *graph.Value) {
		if n := e.sole(v, "Mul", "Div", "Pow"); n != nil && nodes < maxProductNodes {
			expand(n)
		} else {
			factors = append(factors, v)
		}
	}
	expand = func(n *graph.Node) {
		nodes++
		a, b := n.In[0], n.In[1]
		if _, ok := e.scalar(a, b); ok && n.Op == "Mul" {
			a, b = b, a
		}
		switch c, isScalar := e.scalar(b, a); {
		case n.Op == "Mul" && isScalar:
			scale *= c
			include(a)
		case n.Op == "Mul":
			include(a)
			include(b)
		case n.Op == "Div" && isScalar:
			scale /= c
			include(a)
		case n.Op == "Pow" && isScalar && (c == 2 || c == 3):
			factors = append(factors, slices.Repeat([]*graph.Value{a}, int(c))...)
		default:
			factors = append(factors, n.Out[0])
		}
	}
	expand(root)
	return float64(scale), factors
}
