// Package basic rewrites a model into the part of ONNX that onnx-go's stock
// backend, Gorgonia, computes correctly.
//
// That backend lacks operators (ConvTranspose, Pad, anything in 1-D) and gets
// others wrong without an error (Gemm overwrites its bias, broadcasting guesses
// the axis). So everything becomes 2-D convolutions, matrix products and
// operations on equal shapes. The result is still standard ONNX.
//
// The operators are those of moot's own networks. Any other is refused.
package basic

import (
	"fmt"
	"maps"
	"slices"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

// loweredKey marks, in its metadata, a model that needs no second rewrite.
const loweredKey = "moot.basic"

// rules rewrite one node each, and return its only output.
var rules = map[string]func(*lowering, *node) value{
	"Add":                (*lowering).binary,
	"BatchNormalization": (*lowering).batchNorm,
	"Concat":             (*lowering).concat,
	"Conv":               (*lowering).conv,
	"ConvTranspose":      (*lowering).convTranspose,
	"Flatten":            (*lowering).flatten,
	"Gemm":               (*lowering).gemm,
	"Identity":           func(l *lowering, n *node) value { return l.value(n, 0) },
	"MatMul":             (*lowering).matMul,
	"MaxPool":            (*lowering).maxPool,
	"Mul":                (*lowering).binary,
	"Pad":                (*lowering).pad,
	"ReduceMean":         (*lowering).mean,
	"Relu":               (*lowering).unary,
	"Reshape":            (*lowering).reshape,
	"Sigmoid":            (*lowering).unary,
	"Slice":              (*lowering).slice,
	"Softmax":            (*lowering).softmax,
	"Softplus":           (*lowering).unary,
}

// lowering holds the new graph, and what each name of the old one has become.
type lowering struct {
	graph     *build.Graph
	values    map[string]value
	constants map[string]*onnx.Tensor
}

// require unwinds from a rule to Lower, so that rules need no error plumbing.
func require(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Sprintf(format, args...))
	}
}

// Lower returns a model with m's inputs, outputs and metadata. The model must
// be one that infer has checked, with the batch as the first axis of every value.
func Lower(m *onnx.Model) (lowered *onnx.Model, err error) {
	if m.Metadata[loweredKey] != "" {
		return m, nil
	}
	where := "the inputs"
	defer func() {
		if reason := recover(); reason != nil { // shapes that disagree are only found here, by a bad index
			lowered, err = nil, fmt.Errorf("cannot rewrite %s for Gorgonia: %v", where, reason)
		}
	}()
	l := &lowering{build.New("basic"), map[string]value{}, map[string]*onnx.Tensor{}}
	for _, t := range m.Graph.Initializers {
		l.constants[t.Name] = t
	}
	for _, in := range m.Graph.Inputs {
		if l.constants[in.Name] == nil {
			l.input(in)
		}
	}
	for _, n := range m.Graph.Nodes {
		where = fmt.Sprintf("the %s that computes %q", n.Op, n.Outputs[0])
		if !l.fold(n) {
			l.rewrite(&node{Node: n})
		}
	}
	where = "the outputs"
	for _, out := range m.Graph.Outputs {
		l.output(out)
	}
	lowered = l.graph.Model()
	maps.Copy(lowered.Metadata, m.Metadata)
	lowered.Metadata[loweredKey] = "1"
	return lowered, nil
}

func (l *lowering) input(in onnx.ValueInfo) {
	require(in.Type == onnx.Float32 && len(in.Shape) >= 2, "%q is not a batch of float32", in.Name)
	var shape []int
	for _, d := range in.Shape[1:] {
		require(d.Size > 0, "%q has an open axis besides the batch", in.Name)
		shape = append(shape, int(d.Size))
	}
	l.graph.Inputs = append(l.graph.Inputs, in)
	l.values[in.Name] = value{name: in.Name, shape: shape, stored: shape}
}

// output goes through Identity, since Gorgonia returns zeros for a value that another node reads.
func (l *lowering) output(out onnx.ValueInfo) {
	v, ok := l.values[out.Name]
	require(ok, "%q is a constant", out.Name)
	l.graph.Nodes = append(l.graph.Nodes, &onnx.Node{Op: "Identity", Inputs: []string{l.as(v, v.shape...)}, Outputs: []string{out.Name}})
	l.graph.Outputs = append(l.graph.Outputs, out)
}

// fold evaluates the nodes through which exporters pass weights.
func (l *lowering) fold(n *onnx.Node) bool {
	var result *onnx.Tensor
	switch n.Op {
	case "Constant":
		result, _ = n.Attribute("value").(*onnx.Tensor)
	case "Identity":
		result = l.constants[n.Inputs[0]]
	case "Transpose":
		perm, _ := n.Attribute("perm").([]int64)
		if t := l.constants[n.Inputs[0]]; t != nil && len(t.Dims) == 2 && !slices.Equal(perm, []int64{0, 1}) {
			result = l.weights(&node{Node: n}, 0).transposed().tensor()
		}
	}
	if result != nil {
		l.constants[n.Outputs[0]] = result
	}
	return result != nil
}

func (l *lowering) rewrite(n *node) {
	rule := rules[n.Op]
	require(rule != nil && len(n.Outputs) == 1, "the operator has no rewrite")
	l.values[n.Outputs[0]] = rule(l, n)
	for _, a := range n.Attributes {
		require(slices.Contains(n.read, a.Name), "attribute %s has no rewrite", a.Name)
	}
}
