package passes

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
)

// constantLast returns the inputs of an Add or Mul, with the constant second if there is one.
func constantLast(n *graph.Node) (x, operand *graph.Value) {
	if n.In[0].Const != nil {
		return n.In[1], n.In[0]
	}
	return n.In[0], n.In[1]
}

// isExtreme reports whether multiplying weights by s could take them out of float32's normal range.
func isExtreme(s float32) bool {
	size := max(s, -s)
	return s != 0 && (math.IsNaN(float64(s)) || size < 0x1p-20 || size > 0x1p20)
}

// maxInputShift is the largest shift that is moved. Subtracting a large mean after the sum, not before, would cancel digits.
const maxInputShift = 2

// foldInputShift folds an Add of a small scalar into the bias of the convolution that reads it. Padding is
// not shifted, so before a padded one it only turns x·s + b into (x + b/s)·s, whose scale the next pass folds.
func foldInputShift(e *editor, n *graph.Node) {
	if n.Op != "Conv" || e.sole(n.In[0], "Add") == nil {
		return
	}
	x, operand := constantLast(e.sole(n.In[0], "Add"))
	shift, ok := e.scalar(operand, x)
	l, _ := asLayer(n)
	if !ok || l == nil || math.IsNaN(shift) || math.Abs(shift) > maxInputShift {
		return
	}
	if allEqual(n, "pads", 0) && !hasAutoPad(n) && e.spendOnScaling(l) {
		depth := len(l.weights) / l.channels
		for c := range l.bias {
			sum := 0.0
			for _, w := range l.weights[c*depth:][:depth] {
				sum += float64(w)
			}
			l.bias[c] = float32(float64(l.bias[c]) + float64(sum*shift))
		}
		fused := l.with(n.In[weightInput], l.bias)
		fused.In[0] = x
		e.replace(n, fused)
	} else if product := e.sole(x, "Mul"); product != nil {
		x, operand = constantLast(product)
		if scale, ok := e.scalar(operand, x); ok && scale != 0 && !isExtreme(float32(scale)) {
			swapped := variant(n)
			swapped.In[0] = e.emit("Mul", nil, e.emit("Add", nil, x, floatConst("shift", []float32{float32(shift / scale)})), operand)
			e.replace(n, swapped)
		}
	}
}

// foldInputScale folds a Mul by a constant into the weights of the layer that reads it.
func foldInputScale(e *editor, n *graph.Node) {
	if !slices.Contains(linearOps, n.Op) || graph.Attr(n, "transA", 0) != 0 {
		return
	}
	product := e.sole(n.In[0], "Mul")
	if product == nil {
		return
	}
	x, operand := constantLast(product)
	scale, ok := floats(operand)
	l, _ := asLayer(n)
	if !ok || l == nil {
		return
	}
	// The constant must not broadcast x to a larger shape.
	shape := operand.Const.Shape
	fits := len(shape) <= max(e.rank(x), 0) && (len(scale) == 1 ||
		!l.isConvolution() && len(scale) == l.inputChannels() && shape[len(shape)-1] == len(scale) && e.width(x) == len(scale))
	if !fits || slices.ContainsFunc(scale, isExtreme) || !e.spendOnScaling(l) {
		e.decline(product, "not folded into %s: it is not one moderate scale, or one for each column", n.Label())
		return
	}
	fused := variant(n)
	fused.In[0], fused.In[weightInput] = x, l.weightsScaledByInput(e.rewritable(l), scale)
	e.replace(n, fused)
}
