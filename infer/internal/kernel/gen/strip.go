package main

import (
	"fmt"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

// stripPixels is enough sums to hide the latency of a multiply-add, and leaves AVX2 room for five weights.
const stripPixels = 8

func init() {
	for _, taps := range []int{3, 5} {
		register("tile", vm.Kernel{
			Name: fmt.Sprint("strip", taps),
			Doc: fmt.Sprintf(`strip%[1]d is depthwise on n columns, for the %[2]d pixels from each of count rows on. Pixels are
stride apart in a and in c, and so are the a of each %[1]d steps, of which there are depth groups.
That lets it load a pixel once for all the sums that take it.`, taps, stripPixels),
			Params: "c, a, b, start, residual *float32, rows, steps *int32, count, depth, n, stride, finish int, low, high float32",
			Body:   func(m *vm.Machine) { stripRows(m, taps) },
		})
	}
}

func stripRows(m *vm.Machine, taps int) {
	rows := m.PtrArg("rows")
	m.CountDown(m.IntArg("count"), 1, func() {
		column := m.Int(0)
		m.Sweep(m.IntArg("n"), nil, func(span vm.Span) {
			strip(m, taps, span, func(array string) vm.Ptr { return m.Address(m.PtrArg(array).Index(column, 0)) }, rows)
			m.Set(column, m.Plus(column, m.Lanes))
		})
		m.Advance(rows, rowSize)
	})
}

// strip computes one vector of columns, to which at points in each array.
func strip(m *vm.Machine, taps int, span vm.Span, at func(array string) vm.Ptr, row vm.Ptr) {
	stride := m.IntArg("stride")
	// along visits count pixels from the one at an offset in a table on.
	along := func(base vm.Ptr, offset vm.Mem, count int, visit func(i int, pixel vm.Mem)) {
		pixel := m.Address(base.Index(m.LoadInt(offset), 0))
		for i := range count {
			if i > 0 {
				m.AdvanceBy(pixel, stride)
			}
			visit(i, pixel.At(0))
		}
	}
	sums := []vm.Vec{span.Load(at("start").At(0))}
	for len(sums) < stripPixels {
		sums = append(sums, m.Copy(sums[0]))
	}
	a, b, steps := m.Address(at("a").Index(m.LoadInt(row.At(rowA)), 0)), at("b"), m.PtrArg("steps")
	m.CountDown(m.IntArg("depth"), 1, func() {
		weights := make([]vm.Vec, taps)
		for t := range weights {
			weights[t] = m.Load(b.Index(m.LoadInt(steps.At(t*stepSize+stepB)), 0))
		}
		along(a, steps.At(stepA), stripPixels+taps-1, func(i int, pixel vm.Mem) {
			x := span.Load(pixel)
			for r := max(i-taps+1, 0); r <= min(i, stripPixels-1); r++ {
				m.Set(sums[r], m.AddProduct(sums[r], x, weights[i-r]))
			}
		})
		m.Advance(steps, taps*stepSize)
	})
	finish(m, sums, func() {
		along(at("residual"), row.At(rowC), stripPixels, func(r int, pixel vm.Mem) { m.Set(sums[r], m.Add(sums[r], span.Load(pixel))) })
	})
	along(at("c"), row.At(rowC), stripPixels, func(r int, pixel vm.Mem) { span.Store(pixel, sums[r]) })
}
