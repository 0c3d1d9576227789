package main

import (
	"slices"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

// In the training kernels a vector holds one value of each image in a block.
// Their comments index by element, and an access v[i] is the vector there.

func init() {
	training["conv"] = []vm.Kernel{{
		Name: "weigh",
		Doc: `weigh[P-1][R-1] takes count groups of P pairs (from, to) from pixels, and sets
out[to + r*outPlane] = Σ in[from + shift + k*inPlane] * weights[first + k*weightRow + r]
for r < R, summing over k < depth and the tapCount pairs (shift, first) of taps.
Before each group it prefetches the places in soon that it will set in out.`,
		Params: "out, soon, in, weights *float32, pixels, taps *int32, count, tapCount, depth, inPlane, outPlane, weightRow int",
		Tiles:  func(t vm.Target) []int { return slices.Repeat([]int{t.Registers / 4}, 3) },
		Body:   trainingWeigh,
	}, {
		Name: "correlate",
		Doc: `correlate[C-1][R-1] adds the lanes of Σ a[i + r*aPlane] * b[j + c*bPlane] to
element 4r+c of sums, for r < R and c < C, summing over the count pairs (i, j).
It then moves sums on by a vector and b by C planes, for tiles tiles in all.`,
		Params: "sums, a, b *float32, pairs *int32, count, tiles, aPlane, bPlane int",
		Tiles:  func(t vm.Target) []int { return slices.Repeat([]int{t.Lanes / 4}, 4) },
		Body:   trainingCorrelate,
	}, {
		Name:   "addScaled",
		Doc:    "addScaled adds factor*src[i] to dst[i], for the elements i < n.",
		Params: "dst, src *float32, n int, factor float32",
		Body: func(m *vm.Machine) {
			dst, src, factor := m.PtrArg("dst"), m.PtrArg("src"), m.FloatArg("factor")
			m.Sweep(m.IntArg("n"), []vm.Ptr{dst, src}, func(s vm.Span) {
				s.Store(dst.At(0), m.AddProduct(s.Load(dst.At(0)), s.Load(src.At(0)), factor))
			})
		},
	}, copyRowsKernel, transposeKernel}
}

// addOuter adds row(r) * columns[c] to sums[r*stride+c], for r < m.Rows.
func addOuter(m *vm.Machine, sums []vm.Vec, stride int, row func(r int) vm.Vec, columns []vm.Vec) {
	for r := range m.Rows {
		factor := row(r)
		for c, column := range columns {
			m.Set(sums[r*stride+c], m.AddProduct(sums[r*stride+c], factor, column))
		}
	}
}

func trainingWeigh(m *vm.Machine) {
	pixels, inPlane, weightRow := m.PtrArg("pixels"), m.IntArg("inPlane"), m.IntArg("weightRow")
	m.CountDown(m.IntArg("count"), 1, func() {
		eachOutput := func(name string, do func(at vm.Mem, i int)) {
			outPlane := m.IntArg("outPlane")
			for p := range m.Vectors {
				out := m.Address(m.PtrArg(name).Index(m.LoadInt(pixels.At(2*p+1)), 0))
				for r := range m.Rows {
					if r > 0 {
						m.AdvanceBy(out, outPlane)
					}
					do(out.At(0), r*m.Vectors+p)
				}
			}
		}
		eachOutput("soon", func(at vm.Mem, _ int) { m.Prefetch(at) })
		sums := newTotals(m, m.Rows*m.Vectors, 0)
		from := make([]vm.Int, m.Vectors)
		for p := range from {
			from[p] = m.LoadInt(pixels.At(2 * p))
		}
		taps := m.PtrArg("taps")
		m.CountDown(m.IntArg("tapCount"), 1, func() {
			in := m.Address(m.PtrArg("in").Index(m.LoadInt(taps.At(0)), 0))
			weights := m.Address(m.PtrArg("weights").Index(m.LoadInt(taps.At(1)), 0))
			m.CountDown(m.IntArg("depth"), 1, func() {
				values := make([]vm.Vec, m.Vectors)
				for p := range values {
					values[p] = m.Load(in.Index(from[p], 0))
				}
				addOuter(m, sums, m.Vectors, func(r int) vm.Vec { return m.Broadcast(weights.At(r)) }, values)
				m.AdvanceBy(in, inPlane)
				m.AdvanceBy(weights, weightRow)
			})
			m.Advance(taps, 2)
		})
		eachOutput("out", func(at vm.Mem, i int) { m.Store(at, sums[i]) })
		m.Advance(pixels, 2*m.Vectors)
	})
}

func trainingCorrelate(m *vm.Machine) {
	planes := func(name string, n int) []vm.Ptr {
		pointers := []vm.Ptr{m.PtrArg(name)}
		for i := range n - 1 {
			pointers = append(pointers, m.Address(pointers[i].Index(m.IntArg(name+"Plane"), 0)))
		}
		return pointers
	}
	a, b, out := planes("a", m.Rows), planes("b", m.Vectors), m.PtrArg("sums")
	m.CountDown(m.IntArg("tiles"), 1, func() {
		sums, pairs := newTotals(m, m.Lanes, 0), m.PtrArg("pairs")
		m.CountDown(m.IntArg("count"), 1, func() {
			j, columns := m.LoadInt(pairs.At(1)), make([]vm.Vec, len(b))
			for c := range columns {
				columns[c] = m.Load(b[c].Index(j, 0))
			}
			i := m.LoadInt(pairs.At(0))
			addOuter(m, sums, 4, func(r int) vm.Vec { return m.Load(a[r].Index(i, 0)) }, columns)
			m.Advance(pairs, 2)
		})
		m.Store(out.At(0), m.Add(m.Sums(sums), m.Load(out.At(0))))
		m.Advance(out, m.Lanes)
		bPlane, previous := m.IntArg("bPlane"), b[len(b)-1]
		for _, plane := range b {
			m.Set(plane, m.Address(previous.Index(bPlane, 0)))
			previous = plane
		}
	})
}
