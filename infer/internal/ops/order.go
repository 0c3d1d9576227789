package ops

import (
	"cmp"
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
)

// These operators find the largest or smallest elements. Of equal ones, the first comes first.
func init() {
	register("ArgMax", widening(buildArg(true)))
	register("ArgMin", widening(buildArg(false)))
	register("TopK", widening(buildTopK))
}

//go:noinline
func buildArg(largest bool) Builder {
	return func(n *Node) Planner {
		finder := byWide(n.Input(0, Numbers), finder[float32], finder[float64], finder[int64])
		n.Outputs(tensor.Int64)
		given, keep, last := n.Int("axis", 0), n.Bool("keepdims", true), n.Bool("select_last_index", false)
		return func(p *Plan) Kernel {
			shape := p.Shape(0)
			axis := p.Axis(given, len(shape))
			outer, length, inner := around(shape, axis)
			p.Require(length > 0, "axis %d is empty", axis)
			if keep {
				p.Output(0, with(shape, axis, 1)...)
			} else {
				p.Output(0, with(shape, axis)...)
			}
			return spread(outer*inner, length, finder(length, inner, largest, last))
		}
	}
}

// finder lets a NaN win, as NumPy and PyTorch do.
func finder[T tensor.Number](n, inner int, largest, last bool) span {
	return func(c *Call, from, to, _ int) {
		y, x := Out[int64](c, 0), elements[T](c.In[0])
		for i := from; i < to; i++ {
			at, step := lineStart(i, n, inner), inner
			if last {
				at, step = at+(n-1)*inner, -inner
			}
			best, winner := x[at], 0
			for k := 1; k < n && best == best; k++ {
				at += step
				if largest && x[at] <= best || !largest && x[at] >= best {
					continue
				}
				best, winner = x[at], k
			}
			if last {
				winner = n - 1 - winner
			}
			y[i] = int64(winner)
		}
	}
}

// sortKey maps numbers to integers in the same order, with the two zeros equal and NaN above all.
func sortKey[T tensor.Number](v T) int64 {
	if !isFloat[T]() {
		return int64(v)
	}
	if v != v {
		return math.MaxInt64
	}
	bits := int64(math.Float64bits(float64(v)))
	if bits < 0 {
		return math.MinInt64 - bits
	}
	return bits
}

// A ranked element is ordered by its key, and then by its index.
type ranked struct {
	key   int64
	index int
}

func sortRanked(s []ranked) {
	// A small k sorts a few elements many times, and calling a comparison is most of that time.
	if len(s) <= 32 {
		for i, r := range s {
			for ; i > 0 && (r.key < s[i-1].key || r.key == s[i-1].key && r.index < s[i-1].index); i-- {
				s[i] = s[i-1]
			}
			s[i] = r
		}
		return
	}
	slices.SortFunc(s, func(a, b ranked) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.index - b.index
	})
}

func buildTopK(n *Node) Planner {
	t := n.Input(0, Numbers)
	n.Outputs(t, tensor.Int64)
	given, largest, fixed := n.Int("axis", -1), n.Bool("largest", true), 0
	n.Ignore("sorted") // The result is always sorted.
	if n.Opset < 10 {
		n.Input(0, Floats)
		fixed = RequiredAttr[int](n, "k")
	} else {
		n.Input(1, Indices)
	}
	selector := byWide(t, selector[float32], selector[float64], selector[int64])
	return func(p *Plan) Kernel {
		axis, k := p.Axis(given, len(p.Shape(0))), p.intOr(1, fixed)
		outer, length, inner := around(p.Shape(0), axis)
		p.Require(k >= 0 && k <= length, "k is %d, for an axis of length %d", k, length)
		p.Output(0, with(p.Shape(0), axis, k)...)
		p.Output(1, with(p.Shape(0), axis, k)...)
		return spread(outer*inner, 4*length, selector(WorkerScratch[ranked](p, 2*k), length, inner, k, largest))
	}
}

// selector collects candidates, and whenever it has 2k, keeps the best k and raises the bar to the last.
func selector[T tensor.Number](room Buffer[ranked], n, inner, k int, largest bool) span {
	flip := int64(0)
	if largest {
		flip = -1
	}
	return func(c *Call, from, to, worker int) {
		values, indices, x := elements[T](c.Out[0]), Out[int64](c, 1), elements[T](c.In[0])
		for i := from; i < to; i++ {
			line, best := x[lineStart(i, n, inner):], room.Worker(c, worker)[:0]
			for index := 0; index < n; index++ {
				if index >= 2*k {
					if index = skipBeaten(line, index, n, inner, line[best[k-1].index*inner], largest); index == n {
						break
					}
				}
				if best = append(best, ranked{sortKey(line[index*inner]) ^ flip, index}); len(best) == 2*k {
					sortRanked(best)
					best = best[:k]
				}
			}
			sortRanked(best)
			for j, r := range best[:k] {
				at := lineStart(i, k, inner) + j*inner
				values[at], indices[at] = line[r.index*inner], int64(r.index)
			}
		}
	}
}

// skipBeaten returns the first index from the given one on whose element may beat the bar, or n.
//
//go:noinline
func skipBeaten[T tensor.Number](line []T, index, n, stride int, bar T, largest bool) int {
	if largest {
		for index < n && line[index*stride] <= bar {
			index++
		}
		return index
	}
	for index < n && line[index*stride] >= bar {
		index++
	}
	return index
}
