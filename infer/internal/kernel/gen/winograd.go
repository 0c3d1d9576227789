package main

import "github.com/moot/moot/infer/internal/kernel/gen/vm"

// The transforms of Winograd's F(4×4, 3×3) interpolate at 0, ±near, ±far and
// infinity. These points are exact in binary, and lose fewer digits than the
// usual ±1 and ±2. Package kernel transforms the weights at the same points.
const (
	near = 0.625
	far  = 1.5
)

const outputParams = "y, sums, temp, bias, residual *float32, rowStride, pixelStride, pointStride, channels, rows, columns, finish int, low, high float32"

func init() {
	register("winograd", vm.Kernel{
		Name: "winogradInput",
		Doc: `winogradInput transforms the 6×6 pixels at x[i*rowStride+j*pixelStride] into the
36 points at v[p*pointStride], for each channel. It writes v in whole vectors.
temp has room for 36 vectors.`,
		Params: "v, x, temp *float32, rowStride, pixelStride, pointStride, channels int",
		Body:   winogradInput,
	}, vm.Kernel{
		Name: "winogradOutput",
		Doc: `winogradOutput transforms the 36 points at sums[p*pointStride], which it reads in
whole vectors, into 4×4 pixels. It adds bias, finishes as product does, and
writes the first rows×columns of them at y[i*rowStride+j*pixelStride].`,
		Params: outputParams,
		Body:   func(m *vm.Machine) { winogradOutput(m, false) },
	}, vm.Kernel{
		Name:   "winogradPooled",
		Doc:    "winogradPooled is winogradOutput with each 2×2 square of pixels reduced to its maximum.",
		Params: outputParams,
		Body:   func(m *vm.Machine) { winogradOutput(m, true) },
	})
}

// constants returns a source of the given constants: registers if there are
// plenty, and otherwise a load at each use.
func constants(m *vm.Machine, values ...float32) func(float32) vm.Vec {
	if m.Registers < 32 {
		return m.Const
	}
	held := map[float32]vm.Vec{}
	for _, x := range values {
		held[x] = m.Const(x)
	}
	return func(x float32) vm.Vec { return held[x] }
}

// loadSix loads six vectors a stride apart, from p on, and leaves p past them.
func loadSix(m *vm.Machine, s vm.Span, p vm.Ptr, stride vm.Int) (six [6]vm.Vec) {
	for i := range six {
		six[i] = s.Load(p.At(0))
		m.AdvanceBy(p, stride)
	}
	return six
}

// loadColumn loads column j of a matrix of vectors with the given width.
func loadColumn(m *vm.Machine, p vm.Ptr, j, width int) (six [6]vm.Vec) {
	for i := range six {
		six[i] = m.Load(p.At((i*width + j) * m.Lanes))
	}
	return six
}

// Point 6*j+i is the i-th vertical and j-th horizontal one.
func winogradInput(m *vm.Machine) {
	k := constants(m, near, far, near*near, far*far, near*near*far*far, near*near+far*far)
	transform := func(d [6]vm.Vec, put func(int, vm.Vec)) {
		end := func(d []vm.Vec) vm.Vec {
			return m.AddProduct(m.SubProduct(d[4], k(near*near+far*far), d[2]), k(near*near*far*far), d[0])
		}
		put(0, end(d[:]))
		for i, p := range [][2]float32{{near, far * far}, {far, near * near}} {
			even, odd := m.SubProduct(d[4], k(p[1]), d[2]), m.SubProduct(d[3], k(p[1]), d[1])
			put(2*i+1, m.AddProduct(even, k(p[0]), odd))
			put(2*i+2, m.SubProduct(even, k(p[0]), odd))
		}
		put(5, end(d[1:]))
	}

	v, x, temp := m.PtrArg("v"), m.PtrArg("x"), m.PtrArg("temp")
	rowStride, pixelStride, pointStride := m.IntArg("rowStride"), m.IntArg("pixelStride"), m.IntArg("pointStride")
	m.Sweep(m.IntArg("channels"), []vm.Ptr{v, x}, func(s vm.Span) {
		row := m.Address(x.At(0))
		for i := range 6 {
			transform(loadSix(m, s, m.Address(row.At(0)), pixelStride), func(j int, t vm.Vec) {
				m.Store(temp.At((i*6+j)*m.Lanes), t)
			})
			m.AdvanceBy(row, rowStride)
		}
		point := m.Address(v.At(0))
		for j := range 6 {
			transform(loadColumn(m, temp, j, 6), func(_ int, t vm.Vec) {
				m.Store(point.At(0), t)
				m.AdvanceBy(point, pointStride)
			})
		}
	})
}

func winogradOutput(m *vm.Machine, pooled bool) {
	k := constants(m, near, far, near*near, far*far, near*near*near, far*far*far)
	transform := func(d [6]vm.Vec) []vm.Vec {
		nearOdd, nearEven := m.Sub(d[1], d[2]), m.Add(d[1], d[2])
		farOdd, farEven := m.Sub(d[3], d[4]), m.Add(d[3], d[4])
		return []vm.Vec{
			m.Add(m.Add(d[0], nearEven), farEven),
			m.AddProduct(m.Mul(k(near), nearOdd), k(far), farOdd),
			m.AddProduct(m.Mul(nearEven, k(near*near)), k(far*far), farEven),
			m.AddProduct(m.AddProduct(d[5], k(near*near*near), nearOdd), k(far*far*far), farOdd),
		}
	}

	// at is the offset of the current channels, in each array.
	at, temp := m.Int(0), m.PtrArg("temp")
	array := func(name string) vm.Ptr { return m.Address(m.PtrArg(name).Index(at, 0)) }
	m.Sweep(m.IntArg("channels"), nil, func(s vm.Span) {
		point, pointStride := array("sums"), m.IntArg("pointStride")
		for j := range 6 {
			for i, t := range transform(loadSix(m, m.Whole(), point, pointStride)) {
				m.Store(temp.At((j*4+i)*m.Lanes), t)
			}
		}
		rows, row := 4, func(i int) []vm.Vec { return transform(loadColumn(m, temp, i, 4)) }
		if pooled {
			single := row
			pairs := func(y []vm.Vec) []vm.Vec { return []vm.Vec{larger(m, y[0], y[1]), larger(m, y[2], y[3])} }
			rows, row = 2, func(i int) []vm.Vec {
				upper, lower := pairs(single(2*i)), pairs(single(2*i+1))
				return pairs([]vm.Vec{upper[0], lower[0], upper[1], lower[1]})
			}
		}
		y, residual := array("y"), array("residual")
		for i := range rows {
			m.IfAtLeast(m.IntArg("rows"), i+1, func() {
				finishPixels(m, s, row(i), y, residual, array("bias"))
				m.AdvanceBy(y, m.IntArg("rowStride"))
				m.AdvanceBy(residual, m.IntArg("rowStride"))
			})
		}
		m.Set(at, m.Plus(at, m.Lanes))
	})
}

// finishPixels applies the epilogue to a row of pixels and stores the first "columns" of them.
func finishPixels(m *vm.Machine, s vm.Span, pixels []vm.Vec, y, residual, bias vm.Ptr) {
	each := func(row vm.Ptr, visit func(vm.Mem, vm.Vec)) {
		p, columns, stride := m.Address(row.At(0)), m.IntArg("columns"), m.IntArg("pixelStride")
		for j, pixel := range pixels {
			m.IfAtLeast(columns, j+1, func() {
				visit(p.At(0), pixel)
				m.AdvanceBy(p, stride)
			})
		}
	}
	b := s.Load(bias.At(0))
	for _, pixel := range pixels {
		m.Set(pixel, m.Add(pixel, b))
	}
	m.IfAtLeast(m.IntArg("finish"), 2, func() {
		each(residual, func(at vm.Mem, pixel vm.Vec) { m.Set(pixel, m.Add(pixel, s.Load(at))) })
	})
	low, high := m.FloatArg("low"), m.FloatArg("high")
	each(y, func(at vm.Mem, pixel vm.Vec) { s.Store(at, clamp(m, pixel, low, high)) })
}
