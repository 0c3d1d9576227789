package ops

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/tensor"
)

// Loop and Scan are unrolled as they are planned, so a shape may change from one iteration to the next.
func init() {
	register("Loop", buildLoop)
	register("Scan", buildScan)
}

// loopBody declares the body, whose inputs have the given types. From the first carried one on,
// count of them are also its first outputs. The node's outputs are the body's, but for those skipped.
func loopBody(n *Node, inputs []tensor.Type, firstCarried, count, skipped int) *graph.Graph {
	body := RequiredAttr[*graph.Graph](n, "body")
	n.Require(len(body.Inputs) == len(inputs) && len(body.Outputs) >= count, "the body's inputs and outputs do not suit the node's")
	for i, v := range body.Inputs {
		if v.Type == tensor.Undefined {
			n.Unsupported("a body whose inputs declare no tensor type")
		}
		n.Require(v.Type == inputs[i], "input %d of the body is %v, want %v", i, v.Type, inputs[i])
	}
	var types []tensor.Type
	for i, v := range body.Outputs {
		n.blind = n.blind || v.Type == tensor.Undefined
		n.Require(i >= count || v.Type == inputs[firstCarried+i], "output %d of the body changes type", i)
		types = append(types, v.Type)
	}
	n.Outputs(types[skipped:]...)
	return body
}

// stacks collects the outputs of a body that are listed over all iterations.
type stacks [][]*Operand

func (s stacks) push(outputs []*Operand) {
	for i, y := range outputs {
		s[i] = append(s[i], y)
	}
}

// stack joins the values that an output of a body took along a new axis.
func (p *Plan) stack(values []*Operand, axis int, output *graph.Value) *Operand {
	if len(values) == 0 {
		shape := make([]int, len(output.Dims))
		for i, dim := range output.Dims {
			shape[i] = max(dim.Size, 0)
		}
		return Known(p.zeros(output.Type, slices.Insert(shape, p.Axis(axis, len(shape)+1), 0)...))
	}
	slabs := make([]*Operand, len(values))
	for i, x := range values {
		slabs[i] = p.do("Unsqueeze", x, list(axis))
	}
	return p.along("Concat", axis, slabs...)
}

func buildLoop(n *Node) Planner {
	n.Optional(0, Indices)
	n.Optional(1, Only(tensor.Bool))
	types := []tensor.Type{tensor.Int64, tensor.Bool}
	for i := 2; i < n.NumInputs(); i++ {
		types = append(types, n.Input(i, Any))
	}
	carried := len(types) - 1 // the condition too
	body := loopBody(n, types, 1, carried, 1)
	return func(p *Plan) Kernel {
		state := slices.Concat([]*Operand{Known(tensor.Scalar(true))}, p.In[len(p.In)-(carried-1):])
		if p.Has(1) {
			state[0] = p.In[1]
		}
		listed := make(stacks, len(body.Outputs)-carried)
		for i := range p.intOr(0, math.MaxInt) {
			if p.Has(1) && !p.holds(state[0]) {
				break
			}
			outputs := p.Inline(body, slices.Concat([]*Operand{Known(tensor.Scalar(int64(i)))}, state)...)
			state = outputs[:carried:carried]
			listed.push(outputs[carried:])
		}
		for i, values := range listed {
			state = append(state, p.stack(values, 0, body.Outputs[carried+i]))
		}
		return p.Return(state[1:]...)
	}
}

// holds is Value for a condition that is not one of the node's inputs.
func (p *Plan) holds(condition *Operand) bool {
	p.Require(condition.Len() == 1, "the condition must have one element")
	if !condition.Known {
		Abort(NeedValue{condition})
	}
	return condition.Bytes[0] != 0
}

func buildScan(n *Node) Planner {
	if n.Opset < 9 {
		n.Unsupported("the batch axis of opset 8")
	}
	types := make([]tensor.Type, n.NumInputs())
	for i := range types {
		types[i] = n.Input(i, Any)
	}
	scanned := n.positive("num_scan_inputs")
	carried := len(types) - scanned
	n.Require(carried >= 0, "num_scan_inputs is %d, of %d inputs", scanned, len(types))
	body := loopBody(n, types, 0, carried, 0)
	option := func(name string, count int) []int {
		values := Attr(n, name, make([]int, count))
		n.Require(len(values) == count, "%s has %d elements, want %d", name, len(values), count)
		return values
	}
	inAxes, inBackward := option("scan_input_axes", scanned), option("scan_input_directions", scanned)
	outAxes, outBackward := option("scan_output_axes", len(body.Outputs)-carried), option("scan_output_directions", len(body.Outputs)-carried)
	return func(p *Plan) Kernel {
		sequences := make([]*Operand, scanned) // with the steps on the first axis
		for k, x := range p.In[carried:] {
			axis := p.Axis(inAxes[k], len(x.Shape))
			sequences[k] = p.transpose(x, slices.Concat([]int{axis}, with(sequence(0, len(x.Shape)), axis))...)
			p.Require(x.Shape[axis] == sequences[0].Shape[0], "the scanned inputs differ in length")
		}
		state, listed, steps := slices.Clone(p.In[:carried]), make(stacks, len(outAxes)), sequences[0].Shape[0]
		for i := range steps {
			for k, x := range sequences {
				step := i
				if inBackward[k] != 0 {
					step = steps - 1 - i
				}
				state = append(state, p.View(x, step*(x.Len()/steps), x.Shape[1:]...))
			}
			outputs := p.Inline(body, state...)
			state = outputs[:carried:carried]
			listed.push(outputs[carried:])
		}
		for k, values := range listed {
			if outBackward[k] != 0 {
				slices.Reverse(values)
			}
			state = append(state, p.stack(values, outAxes[k], body.Outputs[carried+k]))
		}
		return p.Return(state...)
	}
}
