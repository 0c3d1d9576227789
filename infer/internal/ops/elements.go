package ops

import "github.com/moot/moot/infer/internal/tensor"

// byNumber picks the instance of a generic function for an element type. Booleans count as uint8.
func byNumber[F any](t tensor.Type, f32, f64, i64, i32, i8, u8 F) F {
	switch t {
	case tensor.Float32:
		return f32
	case tensor.Float64:
		return f64
	case tensor.Int64:
		return i64
	case tensor.Int32:
		return i32
	case tensor.Int8:
		return i8
	default:
		return u8
	}
}

// narrow types are computed as int64, which gives the same results from half as much machine code.
const narrow = Any &^ Floats &^ (1 << tensor.Int64)

// byWide is byNumber for an operator that widens the narrow types.
func byWide[F any](t tensor.Type, f32, f64, i64 F) F {
	return byNumber(t, f32, f64, i64, i64, i64, i64)
}

// widened returns x, as int64 if its type is narrow.
func (p *Plan) widened(x *Operand) *Operand {
	if x != nil && narrow.Has(x.Type) {
		return p.cast(x, tensor.Int64)
	}
	return x
}

// widening makes an operator apply itself to int64 when its first input's type is narrow.
//
//go:noinline
func widening(build Builder) Builder {
	return func(n *Node) Planner {
		planner, node := build(n), n.node
		if x := node.Input(0); x == nil || !narrow.Has(x.Type) {
			return planner
		}
		return func(p *Plan) Kernel {
			inputs := make([]*Operand, len(p.In))
			for i, x := range p.In {
				inputs[i] = p.widened(x)
			}
			outputs := make([]*Operand, len(p.Out))
			for i, y := range p.ApplyN(len(p.Out), node.Op, node.Attrs, inputs...) {
				outputs[i] = p.cast(y, p.Op.Types[i])
			}
			return p.Return(outputs...)
		}
	}
}

// byFloat is byNumber for a type in Floats.
func byFloat[F any](t tensor.Type, f32, f64 F) F {
	if t == tensor.Float32 {
		return f32
	}
	return f64
}

// A word stands for every element type of its size, in operators that only move elements.
type word interface{ uint8 | uint32 | uint64 }

// byWord picks the instance of a generic function for the size of an element type.
func byWord[F any](t tensor.Type, one, four, eight F) F {
	return byNumber(t, four, eight, eight, four, one, one)
}

// elements views a tensor's memory as Ts, which may be words, or uint8 for booleans.
func elements[T any](t tensor.Tensor) []T { return tensor.Cast[T](t.Bytes) }

func isFloat[T tensor.Number]() bool { return T(1)/2 != 0 }

// fill doubles what it has set, since copy uses vectors and a loop does not.
//
//go:noinline
func fill[T any](s []T, value T) {
	done := min(len(s), 16)
	for i := range done {
		s[i] = value
	}
	for done < len(s) {
		done += copy(s[done:], s[:done])
	}
}

// taskElements is the work in one parallel task: enough to hide the cost of handing it to another
// core, and little enough to stay in that core's cache.
const taskElements = 1 << 14

// A span does the items of a Kernel's work that are numbered from, up to but not including to.
type span func(c *Call, from, to, worker int)

// spread returns a Kernel that shares n items, each touching about size elements, among the threads.
//
//go:noinline
func spread(n, size int, work span) Kernel {
	chunk := max(taskElements/max(size, 1), 1)
	if n <= chunk {
		return func(c *Call) { work(c, 0, n, 0) }
	}
	task := func(c *Call, i, worker int) { work(c, i*chunk, min(i*chunk+chunk, n), worker) }
	return func(c *Call) { c.Parallel((n+chunk-1)/chunk, task) }
}

// around returns the element counts before, along and after an axis.
//
//go:noinline
func around(shape []int, axis int) (outer, n, inner int) {
	return tensor.Count(shape[:axis]), shape[axis], tensor.Count(shape[axis+1:])
}

// position checks an index into an axis of length n, counting a negative one from the end.
//
//go:noinline
func position(index int64, n int) int {
	if index < 0 && index >= -int64(n) {
		return int(index) + n
	}
	if uint64(index) >= uint64(n) {
		checks{}.Fail("index %d is out of range for an axis of length %d", index, n)
	}
	return int(index)
}
