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

// comparison has loops for each relation, since masks are large and a call per element is slow.
func comparison[T tensor.Number](op string) block {
	left, right := 1, 2
	if strings.HasPrefix(op, "Greater") {
		left, right = right, left
	}
	strict, equal := !strings.HasSuffix(op, "Equal"), op == "Equal"
	return func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
		y, a, b := elements[bool](c.Out[0]), elements[T](c.In[left-1]), elements[T](c.In[right-1])
		var spares [2][compareRun]T
		for range rows {
			// An operand that does not move is repeated, so that one loop without strides serves.
			runOf := func(x []T, operand, from int) []T {
				if loop.Cols.Step[operand] == 1 {
					return x[at[operand]+from:]
				}
				spare := spares[operand-1][:min(compareRun, cols)]
				for i := 0; from == 0 && i < len(spare); i++ {
					spare[i] = x[at[operand]]
				}
				return spare
			}
			for from := 0; from < cols; from += compareRun {
				compare(y[at[0]+from:][:min(compareRun, cols-from)], runOf(a, left, from), runOf(b, right, from), strict, equal)
			}
			at.Advance(&loop.Rows, 1)
		}
	}
}

const compareRun = 256

// compare stays out of line, where its loops have the registers to themselves.
//
//go:noinline
func compare[T tensor.Number](y []bool, a, b []T, strict, equal bool) {
	a, b = a[:len(y)], b[:len(y)]
	switch {
	case strict:
		for i := range y {
			y[i] = a[i] < b[i]
		}
	case equal:
		for i := range y {
			y[i] = a[i] == b[i]
		}
	default:
		for i := range y {
			y[i] = a[i] <= b[i]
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
