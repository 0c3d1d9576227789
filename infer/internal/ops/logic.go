package ops

import (
	"math"
	"strings"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/strided"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	for _, op := range []string{"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"} {
		register(op, widening(buildComparison(op)))
	}
	for _, op := range []string{"And", "Or", "Xor"} {
		register(op, buildBitwise(op, Only(tensor.Bool)))
		register("Bitwise"+op, widening(buildBitwise(op, Ints)))
	}
	register("BitShift", func(n *Node) Planner {
		n.Require(n.Has("direction"), "attribute direction is missing")
		return buildBitwise(n.Choice("direction", "LEFT", "RIGHT"), Only(tensor.Uint8))(n)
	})
	register("Not", buildInversion("Xor", Only(tensor.Bool)))
	register("BitwiseNot", buildInversion("BitwiseXor", Ints))
	register("Where", buildWhere)
	register("IsNaN", buildIsNaN)
	register("IsInf", buildIsInf)
}

func buildComparison(op string) Builder {
	return func(n *Node) Planner {
		n.Outputs(tensor.Bool)
		return byWide(n.alike(2, Any), comparison[float32], comparison[float64], comparison[int64])(op).broadcasting
	}
}

// comparison has a loop for each relation, since masks are large and a call per element is slow.
func comparison[T tensor.Number](op string) block {
	left, right := 1, 2
	if strings.HasPrefix(op, "Greater") {
		left, right = right, left
	}
	strict, equal := !strings.HasSuffix(op, "Equal"), op == "Equal"
	return func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
		for range rows {
			compareRow(elements[bool](c.Out[0])[at[0]:][:cols], elements[T](c.In[left-1])[at[left]:], elements[T](c.In[right-1])[at[right]:],
				loop.Cols.Step[left], loop.Cols.Step[right], strict, equal)
			at.Advance(&loop.Rows, 1)
		}
	}
}

func compareRow[T tensor.Number](y []bool, a, b []T, aStep, bStep int, strict, equal bool) {
	switch {
	case strict:
		for i := range y {
			y[i] = a[i*aStep] < b[i*bStep]
		}
	case equal:
		for i := range y {
			y[i] = a[i*aStep] == b[i*bStep]
		}
	default:
		for i := range y {
			y[i] = a[i*aStep] <= b[i*bStep]
		}
	}
}

//go:noinline
func buildBitwise(op string, allowed Types) Builder {
	return func(n *Node) Planner {
		t := n.alike(2, allowed)
		n.Outputs(t)
		if t.Size() == 1 {
			return bitwise[uint8](op).broadcasting
		}
		return bitwise[uint64](op).broadcasting
	}
}

func bitwise[T word](op string) block {
	switch op {
	case "And":
		return pairwise(func(a, b T) T { return a & b })
	case "Or":
		return pairwise(func(a, b T) T { return a | b })
	case "Xor":
		return pairwise(func(a, b T) T { return a ^ b })
	case "LEFT":
		return pairwise(func(a, b T) T { return a << b })
	default:
		return pairwise(func(a, b T) T { return a >> b })
	}
}

// buildInversion flips every bit: -1 is all ones as an integer, and true as a boolean.
//
//go:noinline
func buildInversion(xor string, allowed Types) Builder {
	return func(n *Node) Planner {
		t := n.Input(0, allowed)
		n.Outputs(t)
		return func(p *Plan) Kernel {
			return p.Return(p.do(xor, p.In[0], p.cast(Known(tensor.Scalar[int64](-1)), t)))
		}
	}
}

func buildWhere(n *Node) Planner {
	n.Input(0, Only(tensor.Bool))
	t := n.Input(1, Any)
	n.Outputs(n.Input(2, Only(t)))
	if t == tensor.Float32 {
		return func(p *Plan) Kernel { return p.Return(p.zipThree(kernel.Choose, p.cast(p.In[0], t), p.In[1], p.In[2])) }
	}
	return byWord[block](t, where[uint8], where[uint32], where[uint64]).broadcasting
}

func where[T word](c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
	y, condition, a, b := elements[T](c.Out[0]), c.In[0].Bytes, elements[T](c.In[1]), elements[T](c.In[2])
	step := loop.Cols.Step
	for range rows {
		h, i, j, row := at[1], at[2], at[3], y[at[0]:][:cols]
		for k := range row {
			chosen, other := b[j], a[i] // Loading both lets the compiler choose without a branch.
			if condition[h] != 0 {
				chosen = other
			}
			row[k] = chosen
			h, i, j = h+step[1], i+step[2], j+step[3]
		}
		at.Advance(&loop.Rows, 1)
	}
}

func buildIsNaN(n *Node) Planner {
	n.Input(0, Floats)
	n.Outputs(tensor.Bool)
	return func(p *Plan) Kernel { return p.Return(p.do("Not", p.do("Equal", p.In[0], p.In[0]))) }
}

func buildIsInf(n *Node) Planner {
	n.Input(0, Floats)
	n.Outputs(tensor.Bool)
	negative, positive := math.NaN(), math.NaN() // Nothing equals these.
	if n.Bool("detect_negative", true) {
		negative = math.Inf(-1)
	}
	if n.Bool("detect_positive", true) {
		positive = math.Inf(1)
	}
	return func(p *Plan) Kernel {
		return p.Return(p.do("Or", p.byConstant("Equal", p.In[0], negative), p.byConstant("Equal", p.In[0], positive)))
	}
}
