package main

import "github.com/moot/moot/infer/internal/kernel/gen/vm"

func init() {
	register("move", copyRowsKernel, vm.Kernel{
		Name:   "fill",
		Doc:    "fill sets dst[i] = value, for i < n.",
		Params: "dst *float32, n int, value float32",
		Body: func(m *vm.Machine) {
			dst, value := m.PtrArg("dst"), m.FloatArg("value")
			m.Sweep(m.IntArg("n"), []vm.Ptr{dst}, func(s vm.Span) { s.Store(dst.At(0), value) })
		},
	}, transposeKernel)
}

// Training uses these two as well.
var (
	copyRowsKernel = vm.Kernel{
		Name:   "copyRows",
		Doc:    "copyRows sets dst[r*dstStride+i] = src[r*srcStride+i], for r < rows and i < n.",
		Params: "dst, src *float32, dstStride, srcStride, rows, n int",
		Body:   copyRows,
	}
	transposeKernel = vm.Kernel{
		Name: "transpose",
		Doc: `transpose sets dst[c*dstStride+r] = src[r*srcStride+c], for r < rows and c < columns,
which are each from 1 to a vector's lanes. It then moves dst on by dstStep and
src by srcStep, for count blocks in all.`,
		Params: "dst, src *float32, dstStride, srcStride, rows, columns, dstStep, srcStep, count int",
		Body:   transpose,
	}
)

func copyRows(m *vm.Machine) {
	dstRow, srcRow := m.PtrArg("dst"), m.PtrArg("src")
	m.CountDown(m.IntArg("rows"), 1, func() {
		dst, src := m.Address(dstRow.At(0)), m.Address(srcRow.At(0))
		m.Sweep(m.IntArg("n"), []vm.Ptr{dst, src}, func(s vm.Span) { s.Store(dst.At(0), s.Load(src.At(0))) })
		m.AdvanceBy(dstRow, m.IntArg("dstStride"))
		m.AdvanceBy(srcRow, m.IntArg("srcStride"))
	})
}

func transpose(m *vm.Machine) {
	dstBlock, srcBlock := m.PtrArg("dst"), m.PtrArg("src")
	dstStride, srcStride := m.IntArg("dstStride"), m.IntArg("srcStride")
	rows, columns := m.IntArg("rows"), m.IntArg("columns")
	row, column := m.First(columns), m.First(rows)
	m.CountDown(m.IntArg("count"), 1, func() {
		square := make([]vm.Vec, m.Lanes)
		src := m.Address(srcBlock.At(0))
		for r := range square {
			square[r] = m.Const(0)
			m.IfAtLeast(rows, r+1, func() {
				m.Set(square[r], row.Load(src.At(0)))
				m.AdvanceBy(src, srcStride)
			})
		}
		dst := m.Address(dstBlock.At(0))
		for c, v := range m.Transpose(square) {
			m.IfAtLeast(columns, c+1, func() {
				column.Store(dst.At(0), v)
				m.AdvanceBy(dst, dstStride)
			})
		}
		m.AdvanceBy(dstBlock, m.IntArg("dstStep"))
		m.AdvanceBy(srcBlock, m.IntArg("srcStep"))
	})
}
