package main

import (
	"fmt"
	"math"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

// A fold is a reduction: step takes one more element into a partial result, and merge joins two of those.
type fold struct {
	name        string
	neutral     float32
	step, merge combiner
}

func init() {
	add, infinity := (*vm.Machine).Add, float32(math.Inf(1))
	for _, f := range []fold{{"Sum", 0, add, add}, {"Max", -infinity, larger, larger}, {"Min", infinity, smaller, smaller}} {
		register("fold", f.rows(), f.columns())
	}
	addSquare := func(m *vm.Machine, sum, x vm.Vec) vm.Vec { return m.AddProduct(sum, x, x) }
	register("fold", fold{"SumSquare", 0, addSquare, add}.rows(), vm.Kernel{
		Name: "blend",
		Doc: `blend sets dst[r*n+i] to the sum over k < taps, in order, of
weights[r*taps+k] * src[offsets[r*taps+k]+i], for r < rows and i < n.`,
		Params: "dst, src, weights *float32, offsets *int32, rows, taps, n int",
		Body:   blend,
	})
}

func (f fold) rows() vm.Kernel {
	return vm.Kernel{
		Name: "rows" + f.name,
		Doc: fmt.Sprintf(`rows%s sets dst[r] to the fold of src[r*n+i] over i < n, for r < rows. Element i joins
partial result i%%16, and vm.Fold merges those. ones points to sixteen ones, and one is 1.`, f.name),
		Params: "dst, src, ones *float32, rows, n, one int",
		Body: func(m *vm.Machine) {
			dst, row, firstLane := m.PtrArg("dst"), m.PtrArg("src"), m.First(m.IntArg("one"))
			m.CountDown(m.IntArg("rows"), 1, func() {
				firstLane.Store(dst.At(0), f.row(m, m.Address(row.At(0)), m.IntArg("n")))
				m.Advance(dst, 1)
				m.AdvanceBy(row, m.IntArg("n"))
			})
		},
	}
}

func (f fold) row(m *vm.Machine, src vm.Ptr, n vm.Int) vm.Vec {
	partial := newTotals(m, vm.FoldLanes/m.Lanes, f.neutral)
	take := func(i int, x vm.Vec) { m.Set(partial[i], f.step(m, partial[i], x)) }
	m.CountDown(n, vm.FoldLanes, func() {
		for i := range partial {
			take(i, m.Load(src.At(i*m.Lanes)))
		}
		m.Advance(src, vm.FoldLanes)
	})
	var rest func(i int)
	rest = func(i int) {
		some := func() {
			m.IfAtLeast(n, i*m.Lanes+1, func() { take(i, f.loadFirst(m, src.At(i*m.Lanes), m.Plus(n, -i*m.Lanes))) })
		}
		all := func() {
			take(i, m.Load(src.At(i*m.Lanes)))
			rest(i + 1)
		}
		switch last := i == len(partial)-1; {
		case m.Lanes == 1 && !last:
			m.IfAtLeast(n, i+1, all)
		case m.Lanes > 1 && !last:
			m.IfAtLeastElse(n, (i+1)*m.Lanes, all, some)
		case m.Lanes > 1:
			some()
		}
	}
	rest(0)
	return m.Fold(partial, func(a, b vm.Vec) vm.Vec { return f.merge(m, a, b) })
}

// loadFirst loads n lanes, and makes the others neutral.
func (f fold) loadFirst(m *vm.Machine, at vm.Mem, n vm.Int) vm.Vec {
	span := m.First(n)
	if f.neutral == 0 {
		return span.Load(at)
	}
	return m.IfEqual(span.Load(m.PtrArg("ones").At(0)), m.Const(0), m.Const(f.neutral), span.Load(at))
}

// totalsAtOnce hides the latency of a running result.
const totalsAtOnce = 4

// totals are running results, for consecutive vectors of an output.
type totals []vm.Vec

func newTotals(m *vm.Machine, vectors int, initial float32) totals {
	t := make(totals, vectors)
	for i := range t {
		t[i] = m.Const(initial)
	}
	return t
}

func (t totals) store(m *vm.Machine, s vm.Span, dst vm.Ptr) {
	for i, total := range t {
		s.Store(dst.At(i*m.Lanes), total)
	}
}

func (f fold) columns() vm.Kernel {
	return vm.Kernel{
		Name: "columns" + f.name,
		Doc: fmt.Sprintf(`columns%s sets dst[b*n+i] to the fold of src[b*step+r*stride+i] over r < rows, in order,
for b < count and i < n.`, f.name),
		Params: "dst, src *float32, count, rows, n, step, stride int",
		Body: func(m *vm.Machine) {
			dstBlock, srcBlock, stride := m.PtrArg("dst"), m.PtrArg("src"), m.IntArg("stride")
			m.CountDown(m.IntArg("count"), 1, func() {
				dst, top := m.Address(dstBlock.At(0)), m.Address(srcBlock.At(0))
				strips(m, m.IntArg("n"), totalsAtOnce, []vm.Ptr{dst, top}, func(s vm.Span, vectors int) {
					results, src := newTotals(m, vectors, f.neutral), m.Address(top.At(0))
					m.CountDown(m.IntArg("rows"), 1, func() {
						for i, result := range results {
							m.Set(result, f.step(m, result, s.Load(src.At(i*m.Lanes))))
						}
						m.AdvanceBy(src, stride)
					})
					results.store(m, s, dst)
				})
				m.AdvanceBy(dstBlock, m.IntArg("n"))
				m.AdvanceBy(srcBlock, m.IntArg("step"))
			})
		},
	}
}

func blend(m *vm.Machine) {
	dstRow, rowWeights, rowOffsets := m.PtrArg("dst"), m.PtrArg("weights"), m.PtrArg("offsets")
	m.CountDown(m.IntArg("rows"), 1, func() {
		dst, src := m.Address(dstRow.At(0)), m.PtrArg("src")
		strips(m, m.IntArg("n"), totalsAtOnce, []vm.Ptr{dst, src}, func(s vm.Span, vectors int) {
			sums, weights, offsets := newTotals(m, vectors, 0), m.Address(rowWeights.At(0)), m.Address(rowOffsets.At(0))
			m.CountDown(m.IntArg("taps"), 1, func() {
				weight, offset := m.Broadcast(weights.At(0)), m.LoadInt(offsets.At(0))
				for i, sum := range sums {
					m.Set(sum, m.AddProduct(sum, weight, s.Load(src.Index(offset, i*m.Lanes))))
				}
				m.Advance(weights, 1)
				m.Advance(offsets, 1)
			})
			sums.store(m, s, dst)
		})
		m.AdvanceBy(dstRow, m.IntArg("n"))
		m.AdvanceBy(rowWeights, m.IntArg("taps"))
		m.AdvanceBy(rowOffsets, m.IntArg("taps"))
	})
}
