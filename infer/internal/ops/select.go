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
		rows := elements[ranked](p.zeros(tensor.Int64, count, 2))[:count]
		sortRows(rows, tensor.Data[int64](keys), outer*inner)
		if !sorted {
			sortRanked(rows)
		}
		firsts, inverse, counts := p.table(count)[:0], p.table(count), p.table(count)[:0]
		for _, row := range rows {
			if row.key == int64(row.index) {
				firsts, counts = append(firsts, row.index), append(counts, 0)
			}
			inverse[row.index] = len(firsts) - 1
			counts[len(firsts)-1]++
		}
		return p.Return(p.along("Gather", axis, x, list(firsts...)), list(firsts...), list(inverse...), list(counts...))
	}
}

func sortKeys[T tensor.Number](keys []int64, x tensor.Tensor) {
	for i, v := range elements[T](x) {
		keys[i] = sortKey(v)
	}
}

// sortRows lists the rows of a matrix in order of value. Each one's key is the first row that equals it.
func sortRows(rows []ranked, keys []int64, width int) {
	compare := func(a, b ranked) int {
		return slices.Compare(keys[a.index*width:][:width], keys[b.index*width:][:width])
	}
	for i := range rows {
		rows[i] = ranked{int64(i), i}
	}
	slices.SortFunc(rows, func(a, b ranked) int { return cmp.Or(compare(a, b), a.index-b.index) })
	for i := 1; i < len(rows); i++ {
		if compare(rows[i-1], rows[i]) == 0 {
			rows[i].key = rows[i-1].key
		}
	}
}
