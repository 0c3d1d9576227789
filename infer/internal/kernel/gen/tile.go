package main

import (
	"slices"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

const tileParams = "c, a, b, start, residual *float32, rows, steps *int32, tiles, depth, tail, finish int, low, high float32"

func init() {
	register("tile", vm.Kernel{
		Name: "product",
		Doc: `product is a matrix product whose rows and inner index are tables of offsets,
which lets it convolve in place. For each of tiles×Rows rows {a, c, start}, and
each column n of Vectors vectors, the last of which has tail lanes:

	sum := start[row.start+n]
	for _, step := range steps[:depth] { // {a, b}
		sum = FMA(a[row.a+step.a], b[step.b+n], sum)
	}
	if finish >= 2 { sum += residual[row.c+n] }
	if finish >= 1 { sum = min(high, max(low, sum)) }
	c[row.c+n] = sum

It reads b in whole vectors. row.start must be 0 in every row, or else increasing.`,
		Params: tileParams,
		Tiles:  tilesUpTo(4),
		Body:   func(m *vm.Machine) { tile(m, outerProduct) },
	}, vm.Kernel{
		Name:   "depthwise",
		Doc:    "depthwise is product with a[row.a+step.a+n] in place of a[row.a+step.a].",
		Params: tileParams,
		Tiles:  tilesUpTo(2),
		Body:   func(m *vm.Machine) { tile(m, laneProduct) },
	}, vm.Kernel{
		Name:   "maximum",
		Doc:    "maximum is depthwise with sum = max(sum, a[row.a+step.a+n]), NaN if either is.",
		Params: tileParams,
		Tiles:  tilesUpTo(1),
		Body:   func(m *vm.Machine) { tile(m, laneMaximum) },
	})
}

// tilesUpTo gives three quarters of the registers to sums. A tile has at most
// eight rows, because each needs one of x86's fourteen scalar registers.
func tilesUpTo(vectors int) func(vm.Target) []int {
	return func(t vm.Target) []int {
		rows := make([]int, vectors)
		for v := range rows {
			rows[v] = min(8, t.Registers*3/4/(v+1))
			if t.Lanes == 1 {
				rows[v] = 1
			}
		}
		return rows
	}
}

// The fields of an entry of rows, and of steps.
const (
	rowA = iota
	rowC
	rowStart
	rowSize
)

const (
	stepA = iota
	stepB
	stepSize
)

// A block is the registers of a tile while it is being summed.
type block struct {
	sums  [][]vm.Vec // [row][vector]
	a     []vm.Ptr   // [row]
	b     vm.Ptr
	steps vm.Ptr
}

// tile is the frame that the three kernels share. They differ in sum, which
// runs the given loop with a body that takes one step.
func tile(m *vm.Machine, sum func(m *vm.Machine, t *block, loop func(body func()))) {
	rows := m.PtrArg("rows")
	field := func(r, f int) vm.Int { return m.LoadInt(rows.At(r*rowSize + f)) }
	m.CountDown(m.IntArg("tiles"), 1, func() {
		t := &block{sums: make([][]vm.Vec, m.Rows)}
		start, spans := m.PtrArg("start"), rowSpans(m)
		offset := field(0, rowStart)
		for v, span := range spans {
			first := span.Load(start.Index(offset, v*m.Lanes))
			for r := 1; r < m.Rows; r++ {
				t.sums[r] = append(t.sums[r], m.Copy(first))
			}
			t.sums[0] = append(t.sums[0], first)
		}
		if m.Rows > 1 {
			m.IfAtLeast(field(1, rowStart), 1, func() {
				for r := 1; r < m.Rows; r++ {
					offset := field(r, rowStart)
					for v, span := range spans {
						m.Set(t.sums[r][v], span.Load(start.Index(offset, v*m.Lanes)))
					}
				}
			})
		}
		a := m.PtrArg("a")
		for r := range t.sums {
			t.a = append(t.a, m.Address(a.Index(field(r, rowA), 0)))
		}

		t.steps = m.PtrArg("steps")
		sum(m, t, func(body func()) {
			m.CountDown(m.IntArg("depth"), 1, func() {
				body()
				m.Advance(t.steps, stepSize)
			})
		})

		// each visits the sums with their places in c, or in an array like it.
		each := func(array string, spans []vm.Span, visit func(vm.Span, vm.Mem, vm.Vec)) {
			base := m.PtrArg(array)
			for r, sums := range t.sums {
				offset := field(r, rowC)
				for v, span := range spans {
					visit(span, base.Index(offset, v*m.Lanes), sums[v])
				}
			}
		}
		finish(m, slices.Concat(t.sums...), func() {
			each("residual", rowSpans(m), func(s vm.Span, at vm.Mem, sum vm.Vec) { m.Set(sum, m.Add(sum, s.Load(at))) })
		})
		// Masked stores are slow on some AVX2 processors, so whole rows avoid them.
		m.IfAtLeastElse(m.IntArg("tail"), m.Lanes,
			func() { each("c", wholeSpans(m), vm.Span.Store) },
			func() { each("c", rowSpans(m), vm.Span.Store) })
		m.Advance(rows, m.Rows*rowSize)
	})
}

// finish applies as much of the epilogue as the argument of that name asks for.
func finish(m *vm.Machine, sums []vm.Vec, addResidual func()) {
	stages := m.IntArg("finish")
	m.IfAtLeast(stages, 2, addResidual)
	m.IfAtLeast(stages, 1, func() {
		low, high := m.FloatArg("low"), m.FloatArg("high")
		for _, sum := range sums {
			m.Set(sum, clamp(m, sum, low, high))
		}
	})
}

func wholeSpans(m *vm.Machine) []vm.Span {
	spans := make([]vm.Span, m.Vectors)
	for v := range spans {
		spans[v] = m.Whole()
	}
	return spans
}

func rowSpans(m *vm.Machine) []vm.Span {
	return append(wholeSpans(m)[1:], m.First(m.IntArg("tail")))
}

// clamp passes NaN through.
func clamp(m *vm.Machine, x, low, high vm.Vec) vm.Vec { return m.Min(high, m.Max(low, x)) }

// loadB loads the vectors of b for the current step.
func (t *block) loadB(m *vm.Machine) []vm.Vec {
	offset := m.LoadInt(t.steps.At(stepB))
	b := make([]vm.Vec, m.Vectors)
	for v := range b {
		b[v] = m.Load(t.b.Index(offset, v*m.Lanes))
	}
	return b
}

func (t *block) add(m *vm.Machine, r, v int, a, b vm.Vec) {
	m.Set(t.sums[r][v], m.AddProduct(t.sums[r][v], a, b))
}

// outerProduct holds the shorter side of the tile in registers and streams the other past it.
func outerProduct(m *vm.Machine, t *block, loop func(func())) {
	t.b = m.PtrArg("b")
	loop(func() {
		if m.Vectors <= m.Rows {
			b := t.loadB(m)
			offset := m.LoadInt(t.steps.At(stepA))
			for r, row := range t.a {
				a := m.Broadcast(row.Index(offset, 0))
				for v := range b {
					t.add(m, r, v, a, b[v])
				}
			}
			return
		}
		var a []vm.Vec
		offset := m.LoadInt(t.steps.At(stepA))
		for _, row := range t.a {
			a = append(a, m.Broadcast(row.Index(offset, 0)))
		}
		offset = m.LoadInt(t.steps.At(stepB))
		for v := range m.Vectors {
			b := m.Load(t.b.Index(offset, v*m.Lanes))
			for r := range a {
				t.add(m, r, v, a[r], b)
			}
		}
	})
}

// eachLane visits the vectors of a for the current step.
func (t *block) eachLane(m *vm.Machine, spans []vm.Span, visit func(r, v int, a vm.Vec)) {
	offset := m.LoadInt(t.steps.At(stepA))
	for r, row := range t.a {
		for v, span := range spans {
			visit(r, v, span.Load(row.Index(offset, v*m.Lanes)))
		}
	}
}

func laneProduct(m *vm.Machine, t *block, loop func(func())) {
	spans := rowSpans(m)
	t.b = m.PtrArg("b")
	loop(func() {
		b := t.loadB(m)
		t.eachLane(m, spans, func(r, v int, a vm.Vec) { t.add(m, r, v, a, b[v]) })
	})
}

func laneMaximum(m *vm.Machine, t *block, loop func(func())) {
	spans := rowSpans(m)
	loop(func() {
		t.eachLane(m, spans, func(r, v int, a vm.Vec) { m.Set(t.sums[r][v], larger(m, t.sums[r][v], a)) })
	})
}
