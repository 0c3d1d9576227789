package vm

// A Span loads and stores the first few lanes of a vector, or all of them.
type Span struct {
	m    *Machine
	mask *value // nil for all lanes
}

// Whole is the span of all lanes.
func (m *Machine) Whole() Span { return Span{m: m} }

// First is the span of the first n lanes, for 1 <= n <= Lanes. Memory past
// them is never touched. It takes a register while it is in use.
func (m *Machine) First(n Int) Span {
	if m.Lanes == 1 {
		return m.Whole()
	}
	return Span{m, m.result(m.maskClass, instruction{op: "mask", src: []*value{n.value}})}
}

// Load reads the span's lanes and clears the rest.
func (s Span) Load(at Mem) Vec {
	if s.mask == nil {
		return Vec{s.m.result(vector, instruction{op: "load", mem: at})}
	}
	return Vec{s.m.result(vector, instruction{op: "loadFirst", mem: at, src: []*value{s.mask}})}
}

// Store writes the span's lanes.
func (s Span) Store(at Mem, v Vec) {
	if s.mask == nil {
		s.m.record(instruction{op: "store", mem: at, src: []*value{v.value}})
		return
	}
	s.m.record(instruction{op: "storeFirst", mem: at, src: []*value{v.value, s.mask}})
}

// Load reads a whole vector.
func (m *Machine) Load(at Mem) Vec { return m.Whole().Load(at) }

// Store writes a whole vector.
func (m *Machine) Store(at Mem, v Vec) { m.Whole().Store(at, v) }

// Broadcast reads one element into every lane.
func (m *Machine) Broadcast(at Mem) Vec {
	return Vec{m.result(vector, instruction{op: "broadcast", mem: at})}
}

// Sweep runs body over n elements, a vector at a time and then on the rest,
// advancing the pointers past each whole vector. It counts n down.
func (m *Machine) Sweep(n Int, pointers []Ptr, body func(Span)) {
	m.CountDown(n, m.Lanes, func() {
		body(m.Whole())
		for _, p := range pointers {
			m.Advance(p, m.Lanes)
		}
	})
	if m.Lanes > 1 {
		m.IfAtLeast(n, 1, func() { body(m.First(n)) })
	}
}
