package ops

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/moot/moot/infer/internal/strided"
	"github.com/moot/moot/infer/internal/tensor"
)

// The size of these operators' outputs depends on the data, so their Planners do the work.
func init() {
	register("NonZero", buildNonZero)
	register("Compress", buildCompress)
	register("Unique", buildUnique)
}

// nonzeros returns the offsets of the elements of input i that are not zero.
func (p *Plan) nonzeros(i int) []int {
	flags := p.cast(Known(p.Value(i)), tensor.Bool).Bytes
	offsets := p.table(len(flags) - bytes.Count(flags, []byte{0}))[:0]
	for offset, flag := range flags {
		if flag != 0 {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

func buildNonZero(n *Node) Planner {
	n.Input(0, Any)
	n.Outputs(tensor.Int64)
	return func(p *Plan) Kernel {
		shape, offsets := p.Shape(0), p.nonzeros(0)
		result := p.zeros(tensor.Int64, len(shape), len(offsets))
		coordinates := tensor.Data[int64](result)[:0]
		for axis, stride := range strided.Dense(shape) {
			for _, offset := range offsets {
				coordinates = append(coordinates, int64(offset/stride%shape[axis]))
			}
		}
		return p.Return(Known(result))
	}
}

// axisOrFlat reads an optional axis. Its function returns input 0, flattened if there is none.
func axisOrFlat(n *Node) func(p *Plan) (x *Operand, axis int) {
	flat, axis := !n.Has("axis"), n.Int("axis", 0)
	return func(p *Plan) (*Operand, int) {
		if flat {
			return p.Reshape(p.In[0], p.In[0].Len()), 0
		}
		return p.In[0], p.Axis(axis, len(p.Shape(0)))
	}
}

func buildCompress(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	n.Input(1, Only(tensor.Bool))
	input := axisOrFlat(n)
	return func(p *Plan) Kernel {
		x, axis := input(p)
		p.ranked(1, 1, 1)
		return p.Return(p.along("Gather", axis, x, list(p.nonzeros(1)...)))
	}
}

func buildUnique(n *Node) Planner {
	t := n.Input(0, Any)
	n.Outputs(t, tensor.Int64, tensor.Int64, tensor.Int64)
	input, sorted := axisOrFlat(n), n.Bool("sorted", true)
	sortKeys := byWide(t, sortKeys[float32], sortKeys[float64], sortKeys[int64])
	return func(p *Plan) Kernel {
		p.Value(0)
		x, axis := input(p)
		outer, count, inner := around(x.Shape, axis)
		keys := p.zeros(tensor.Int64, x.Len())
		sortKeys(tensor.Data[int64](keys), p.transpose(p.Reshape(p.widened(x), outer, count, inner), 1, 0, 2).Tensor)
		groups := groupEqualRows(p.table(count), tensor.Data[int64](keys), outer*inner)
		if !sorted {
			slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
		}
		firsts, inverse, counts := p.table(len(groups)), p.table(count), p.table(len(groups))
		for g, members := range groups {
			firsts[g], counts[g] = members[0], len(members)
			for _, i := range members {
				inverse[i] = g
			}
		}
		return p.Return(p.along("Gather", axis, x, list(firsts...)), list(firsts...), list(inverse...), list(counts...))
	}
}

func sortKeys[T tensor.Number](keys []int64, x tensor.Tensor) {
	for i, v := range elements[T](x) {
		keys[i] = sortKey(v)
	}
}

// groupEqualRows returns the row numbers of a matrix, grouped by value, in order. They are kept in rows.
func groupEqualRows(rows []int, keys []int64, width int) (groups [][]int) {
	compare := func(a, b int) int { return slices.Compare(keys[a*width:][:width], keys[b*width:][:width]) }
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && compare(rows[0], rows[n]) == 0 {
			n++
		}
		groups, rows = append(groups, rows[:n]), rows[n:]
	}
	return groups
}
