package main

import "github.com/moot/moot/infer/internal/kernel/gen/vm"

// These kernels work on one channel's plane of n vectors. A value is "open"
// where scale*z + shift > floor, which is 0 for a ReLU and -Inf for none. The
// vector live is 1 in the lanes that hold an image and 0 in the others.

func init() {
	const gradient = "n int, scale, shift, floor, mean, slope, offset float32"
	training["norm"] = []vm.Kernel{{
		Name:   "moments",
		Doc:    "moments sets the two vectors of sums to Σ (z-pivot) and Σ (z-pivot)².",
		Params: "sums, z *float32, n int, pivot float32",
		Body: func(m *vm.Machine) {
			z, pivot := m.PtrArg("z"), m.FloatArg("pivot")
			sumPlane(m, []vm.Ptr{z}, func(at int) (_, _ vm.Vec) {
				centred := m.Sub(m.Load(z.At(at)), pivot)
				return centred, centred
			})
		},
	}, {
		Name:   "activate",
		Doc:    "activate sets a = max(floor, live*(scale*z + shift)).",
		Params: "a, z, live *float32, n int, scale, shift, floor float32",
		Body: func(m *vm.Machine) {
			a, z, activate := m.PtrArg("a"), m.PtrArg("z"), newActivation(m)
			sweepPlane(m, []vm.Ptr{a, z}, func(at, _ int) { m.Store(a.At(at), activate(z.At(at))) })
		},
	}, {
		Name: "pool",
		Doc: `pool sets the n vectors of chosen to the z of each window that makes sign*z greatest.
A window is two vectors from an entry of corners, and the two that lie below further on.`,
		Params: "chosen, z *float32, corners *int32, below, n int, sign float32",
		Body:   trainingPool,
	}, {
		Name:   "gradientSums",
		Doc:    "gradientSums sets the two vectors of sums to Σ grad and Σ grad*(z-mean), where open.",
		Params: "sums, grad, z *float32, n int, scale, shift, floor, mean float32",
		Body: func(m *vm.Machine) {
			g, z, mean, gate := m.PtrArg("grad"), m.PtrArg("z"), m.FloatArg("mean"), newGate(m)
			sumPlane(m, []vm.Ptr{g, z}, func(at int) (_, _ vm.Vec) {
				value := m.Load(z.At(at))
				return gate(m.Load(g.At(at)), value), m.Sub(value, mean)
			})
		},
	}, {
		Name:   "gradient",
		Doc:    "gradient sets dz = live*(slope*(z-mean) + offset), plus live*scale*grad where open.",
		Params: "dz, grad, z, live *float32, " + gradient,
		Body: func(m *vm.Machine) {
			dz, g, z, gate, normalise := m.PtrArg("dz"), m.PtrArg("grad"), m.PtrArg("z"), newGate(m), newNormGradient(m)
			sweepPlane(m, []vm.Ptr{dz, g, z}, func(at, _ int) {
				value := m.Load(z.At(at))
				m.Store(dz.At(at), normalise(gate(m.Load(g.At(at)), value), value))
			})
		},
	}, {
		Name:   "pooledGradient",
		Doc:    "pooledGradient is gradient with each of the n vectors of grad sent to the first z of its window that equals chosen.",
		Params: "dz, grad, z, chosen, live *float32, corners *int32, below, " + gradient,
		Body:   trainingPooledGradient,
	}}
}

// planeWays is how many vectors a loop takes at a time, to hide the latency of its sums.
const planeWays = 2

// sweepPlane runs body on each of n vectors, with its offset from the pointers.
func sweepPlane(m *vm.Machine, pointers []vm.Ptr, body func(at, way int)) {
	n := m.IntArg("n")
	for _, step := range []int{planeWays, 1} {
		m.CountDown(n, step, func() {
			for way := range step {
				body(way*m.Lanes, way)
			}
			for _, p := range pointers {
				m.Advance(p, step*m.Lanes)
			}
		})
	}
}

// sumPlane stores Σ x and Σ x*y in sums.
func sumPlane(m *vm.Machine, pointers []vm.Ptr, term func(at int) (x, y vm.Vec)) {
	plain, products := newTotals(m, planeWays, 0), newTotals(m, planeWays, 0)
	sweepPlane(m, pointers, func(at, way int) {
		x, y := term(at)
		m.Set(plain[way], m.Add(plain[way], x))
		m.Set(products[way], m.AddProduct(products[way], x, y))
	})
	for i, ways := range [][]vm.Vec{plain, products} {
		m.Store(m.PtrArg("sums").At(i*m.Lanes), m.Add(ways[0], ways[1]))
	}
}

func liveArg(m *vm.Machine, name string) vm.Vec {
	return m.Mul(m.FloatArg(name), m.Load(m.PtrArg("live").At(0)))
}

// newActivation returns the function that loads z and gives max(floor, live*(scale*z + shift)).
func newActivation(m *vm.Machine) func(z vm.Mem) vm.Vec {
	scale, shift, floor := liveArg(m, "scale"), liveArg(m, "shift"), m.FloatArg("floor")
	return func(z vm.Mem) vm.Vec { return m.Max(floor, m.AddProduct(m.Copy(shift), scale, m.Load(z))) }
}

// newGate returns the function that is g where z is open, and 0 elsewhere.
func newGate(m *vm.Machine) func(g, z vm.Vec) vm.Vec {
	scale, shift, floor := m.FloatArg("scale"), m.FloatArg("shift"), m.FloatArg("floor")
	return func(g, z vm.Vec) vm.Vec {
		return m.IfLess(floor, m.AddProduct(m.Copy(shift), scale, z), g, m.Const(0))
	}
}

// newNormGradient returns the function live*(scale*g + slope*(z-mean) + offset).
func newNormGradient(m *vm.Machine) func(g, z vm.Vec) vm.Vec {
	scale, slope, offset, mean := liveArg(m, "scale"), liveArg(m, "slope"), liveArg(m, "offset"), m.FloatArg("mean")
	return func(g, z vm.Vec) vm.Vec {
		return m.AddProduct(m.AddProduct(m.Copy(offset), slope, m.Sub(z, mean)), scale, g)
	}
}

// sweepWindows runs body on each of n windows, with the address of its four vectors in a plane.
func sweepWindows(m *vm.Machine, pooled []vm.Ptr, body func(window func(plane vm.Ptr) []vm.Mem)) {
	corners, below := m.PtrArg("corners"), m.IntArg("below")
	m.CountDown(m.IntArg("n"), 1, func() {
		corner := m.LoadInt(corners.At(0))
		body(func(plane vm.Ptr) []vm.Mem {
			p := m.Address(plane.Index(corner, 0))
			return []vm.Mem{p.At(0), p.At(m.Lanes), p.Index(below, 0), p.Index(below, m.Lanes)}
		})
		m.Advance(corners, 1)
		for _, p := range pooled {
			m.Advance(p, m.Lanes)
		}
	})
}

func trainingPool(m *vm.Machine) {
	chosen, z, sign := m.PtrArg("chosen"), m.PtrArg("z"), m.FloatArg("sign")
	sweepWindows(m, []vm.Ptr{chosen}, func(window func(vm.Ptr) []vm.Mem) {
		var v []vm.Vec
		for _, at := range window(z) {
			v = append(v, m.Mul(m.Load(at), sign))
		}
		m.Store(chosen.At(0), m.Mul(m.Max(m.Max(v[0], v[1]), m.Max(v[2], v[3])), sign))
	})
}

func trainingPooledGradient(m *vm.Machine) {
	dz, g, z, chosen := m.PtrArg("dz"), m.PtrArg("grad"), m.PtrArg("z"), m.PtrArg("chosen")
	gate, normalise := newGate(m), newNormGradient(m)
	sweepWindows(m, []vm.Ptr{g, chosen}, func(window func(vm.Ptr) []vm.Mem) {
		best := m.Load(chosen.At(0))
		unsent := gate(m.Load(g.At(0)), best)
		var results []vm.Vec
		for _, at := range window(z) {
			value := m.Load(at)
			sent := m.IfEqual(value, best, unsent, m.Const(0))
			unsent = m.Xor(unsent, sent)
			results = append(results, normalise(sent, value))
		}
		// Backwards, because in a series below is 0 and the first two must win.
		out := window(dz)
		for i := 3; i >= 0; i-- {
			m.Store(out[i], results[i])
		}
	})
}
