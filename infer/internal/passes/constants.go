package passes

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/infer/internal/tensor"
)

// foldConstants evaluates nodes whose inputs are all constants, and removes those that do nothing.
func foldConstants(e *editor, n *graph.Node) {
	if isIdentity(n) {
		e.forward(n.Out[0], n.In[0])
		return
	}
	if len(n.Subgraphs()) > 0 || slices.ContainsFunc(n.In, func(v *graph.Value) bool { return v != nil && v.Const == nil }) {
		return
	}
	results, err := e.evaluate(n, e.foldBudget)
	if err != nil {
		// The node may be in a branch that is never taken. If not, a run reports the fault.
		e.decline(n, "%v", err)
		return
	}
	for i, v := range n.Out {
		if v != nil {
			if n.Op != "Constant" {
				e.foldBudget = max(e.foldBudget-len(results[i].Const.Bytes), 0)
			}
			e.forward(v, results[i])
		}
	}
}

// evaluate returns the outputs of a node whose inputs are all constants. They may be views of those.
func (e *editor) evaluate(n *graph.Node, maxBytes int) ([]*graph.Value, error) {
	results, err := plan.Evaluate(n, maxBytes)
	if err != nil {
		return nil, err
	}
	values := make([]*graph.Value, len(results))
	for i, v := range n.Out {
		if v != nil {
			values[i] = graph.NewConst(v.Name, results[i])
		}
	}
	for _, v := range slices.Concat(n.In, values) {
		if v != nil && n.Op != "Constant" {
			e.facts(v).aliased = true
		}
	}
	return values, nil
}

// rewritable returns memory for new weights of a layer that is about to be replaced: that
// of its old weights if nothing else can see them, since touching fresh memory is slow.
func (e *editor) rewritable(l *layer) []float32 {
	if f := e.facts(l.In[weightInput]); f.uses == 1 && !f.aliased {
		return l.weights
	}
	return make([]float32, len(l.weights))
}

func isIdentity(n *graph.Node) bool {
	switch n.Op {
	case "Identity":
		return true
	case "Cast", "CastLike":
		return n.In[0].Type == n.Out[0].Type
	case "Dropout":
		return len(n.Out) == 1 && n.Input(2) == nil
	default:
		return false
	}
}

// floats returns the elements of a float32 constant.
//
//go:noinline
func floats(v *graph.Value) ([]float32, bool) {
	if v == nil || v.Const == nil || v.Type != tensor.Float32 {
		return nil, false
	}
	return tensor.Data[float32](*v.Const), true
}

//go:noinline
func floatConst(name string, data []float32, shape ...int) *graph.Value {
	return graph.NewConst(name, tensor.Of(data, shape...))
}

//go:noinline
func intsConst(values ...int) *graph.Value { return graph.NewConst("", tensor.FromInts(values...)) }

// emit adds a node before the current one, or evaluates it if its inputs are constants.
func (e *editor) emit(op string, attrs graph.Attrs, in ...*graph.Value) *graph.Value {
	n := graph.NewNode(op, in[0].Name, attrs, in...)
	size := baseFoldBudget
	for _, v := range in {
		if v.Const == nil {
			return e.insert(n)
		}
		size += 2 * len(v.Const.Bytes)
	}
	results, err := e.evaluate(n, size)
	if err != nil {
		return e.insert(n) // and a run reports the fault
	}
	return results[0]
}
