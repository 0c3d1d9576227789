package ops

import (
	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Identity", buildIdentity)
	register("Constant", buildConstant)
	register("If", buildIf)
}

func buildIdentity(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	return func(p *Plan) Kernel { return p.Return(p.In[0]) }
}

func buildConstant(n *Node) Planner {
	var value tensor.Tensor
	switch {
	case n.Has("value"):
		value = RequiredAttr[tensor.Tensor](n, "value")
	case n.Has("value_float"):
		value = tensor.Scalar(n.Float("value_float", 0))
	case n.Has("value_floats"):
		floats := n.Floats("value_floats")
		value = tensor.Of(floats, len(floats))
	case n.Has("value_int"):
		value = tensor.Scalar(int64(n.Int("value_int", 0)))
	case n.Has("value_ints"):
		value = tensor.FromInts(n.Ints("value_ints")...)
	default:
		n.Unsupported("no dense numeric value")
		return nil
	}
	n.Outputs(value.Type)
	return func(p *Plan) Kernel { return p.Return(Known(value)) }
}

// buildIf plans only the branch that is taken, so the branches may differ in shape.
func buildIf(n *Node) Planner {
	n.Input(0, Only(tensor.Bool))
	then, otherwise := RequiredAttr[*graph.Graph](n, "then_branch"), RequiredAttr[*graph.Graph](n, "else_branch")
	n.Require(len(then.Inputs)+len(otherwise.Inputs) == 0, "a branch has inputs")
	n.Require(len(then.Outputs) == n.NumOutputs() && len(otherwise.Outputs) == n.NumOutputs(),
		"the branches give %d and %d outputs, want %d", len(then.Outputs), len(otherwise.Outputs), n.NumOutputs())
	types := make([]tensor.Type, n.NumOutputs())
	for i := range types {
		a, b := then.Outputs[i].Type, otherwise.Outputs[i].Type
		n.blind = n.blind || a == tensor.Undefined || b == tensor.Undefined
		n.Require(a == b, "output %d is %v in one branch and %v in the other", i, a, b)
		types[i] = a
	}
	n.Outputs(types...)
	return func(p *Plan) Kernel {
		p.Require(p.In[0].Len() == 1, "the condition must have one element")
		if p.Ints(0)[0] != 0 {
			return p.Return(p.Inline(then)...)
		}
		return p.Return(p.Inline(otherwise)...)
	}
}
