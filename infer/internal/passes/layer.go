package passes

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// Inputs of Conv and ConvTranspose, the last being the engine's own. Gemm and MatMul have the first three.
const (
	weightInput   = 1
	biasInput     = 2
	residualInput = 3
)

var (
	convolutions = []string{"Conv", "ConvTranspose"}
	linearOps    = []string{"Conv", "ConvTranspose", "Gemm", "MatMul"}
)

// A layer is a node of linearOps whose weights and bias are float32 constants.
type layer struct {
	*graph.Node
	weights  []float32
	shape    []int     // of the weights
	bias     []float32 // one for each output channel, zeros if there is none; a copy
	groups   int
	channels int // of the output
}

// asLayer returns n as a layer, or else the reason that it is not one.
func asLayer(n *graph.Node) (*layer, string) {
	weights, ok := floats(n.In[weightInput])
	if !ok || len(weights) == 0 {
		return nil, "its weights are not float32 constants"
	}
	l := &layer{Node: n, weights: weights, shape: n.In[weightInput].Const.Shape, groups: graph.Attr(n, "group", 1)}
	switch {
	case l.isConvolution() && (len(l.shape) < 3 || l.groups < 1 || l.shape[0]%l.groups != 0), !l.isConvolution() && len(l.shape) != 2:
		return nil, "its weights have an unusual shape"
	case l.outputsAreRows():
		l.channels = l.shape[0]
	default:
		l.channels = l.shape[1] * l.groups
	}
	l.bias = make([]float32, l.channels)
	if n.Input(biasInput) == nil {
		return l, ""
	}
	bias, ok := floats(n.In[biasInput])
	if !ok || len(bias) != l.channels || len(n.In[biasInput].Const.Shape) > 2 ||
		len(n.In[biasInput].Const.Shape) == 2 && (l.isConvolution() || n.In[biasInput].Const.Shape[0] != 1) {
		return nil, "its bias is not one constant for each channel"
	}
	beta := graph.Attr[float32](n, "beta", 1)
	for c, b := range bias {
		l.bias[c] = beta * b
	}
	return l, ""
}

func (l *layer) isConvolution() bool { return slices.Contains(convolutions, l.Op) }

// outputsAreRows reports whether the first axis of the weights is the output channel, not the input channel.
func (l *layer) outputsAreRows() bool { return l.Op == "Conv" || graph.Attr(l.Node, "transB", 0) != 0 }

func (l *layer) inputChannels() int {
	if l.outputsAreRows() {
		return l.shape[1] * l.groups
	}
	return l.shape[0]
}

// with returns a copy of the node that has other weights and bias.
func (l *layer) with(weights *graph.Value, bias []float32) *graph.Node {
	n := variant(l.Node)
	n.In[weightInput] = weights
	setInput(n, biasInput, floatConst(l.Name+" bias", bias, len(bias)))
	if n.Attrs["beta"] != nil {
		n.Attrs = n.Attrs.With("beta", float32(1))
	}
	return n
}

// scaledWeights fills scaled with the weights, those of each output channel multiplied by its scale.
func (l *layer) scaledWeights(scaled, scale []float32) *graph.Value {
	rowLen := len(l.weights) / l.shape[0]
	channelsAreRows := l.outputsAreRows()
	for row := range l.shape[0] {
		from, to := l.weights[row*rowLen:][:rowLen], scaled[row*rowLen:][:rowLen]
		if channelsAreRows {
			multiply(to, from, scale[row])
			continue
		}
		// The row is an input channel: [outputs of its group, taps...].
		group, taps := row/(l.shape[0]/l.groups), tensor.Count(l.shape[2:])
		for c, s := range scale[group*l.shape[1]:][:l.shape[1]] {
			multiply(to[c*taps:][:taps], from[c*taps:], s)
		}
	}
	return floatConst(l.Name+" weights", scaled, l.shape...)
}

// weightsScaledByInput fills scaled with the weights multiplied by one scale or, for a matrix, by one for each input.
func (l *layer) weightsScaledByInput(scaled, scale []float32) *graph.Value {
	rowLen := len(l.weights) / l.shape[0]
	for row := range l.shape[0] {
		from, to := l.weights[row*rowLen:][:rowLen], scaled[row*rowLen:][:rowLen]
		if len(scale) == 1 || !l.outputsAreRows() {
			multiply(to, from, scale[row%len(scale)])
			continue
		}
		for i, s := range scale {
			to[i] = from[i] * s
		}
	}
	return floatConst(l.Name+" weights", scaled, l.shape...)
}

func multiply(to, from []float32, scale float32) {
	for i, v := range from[:len(to)] {
		to[i] = v * scale
	}
}

// allEqual reports whether every element of n's list attribute, if it has one, is want.
//
//go:noinline
func allEqual(n *graph.Node, name string, want int) bool {
	return !slices.ContainsFunc(graph.Attr[[]int](n, name, nil), func(v int) bool { return v != want })
}

//go:noinline
func hasAutoPad(n *graph.Node) bool {
	mode := graph.Attr(n, "auto_pad", "NOTSET")
	return mode != "NOTSET" && mode != ""
}

//go:noinline
func hasResidual(n *graph.Node) bool {
	return slices.Contains(convolutions, n.Op) && n.Input(residualInput) != nil
}
