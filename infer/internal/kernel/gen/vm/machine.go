// Package vm turns one description of a kernel into AVX-512, AVX2, NEON and
// portable Go.
//
// A description is ordinary Go that calls a Machine, which records what it is
// asked to do. Every operation has the same result in each lane on every
// target, so the four outputs of a description agree to the bit, NaN payloads
// aside. Registers are never spilled: a description that needs too many fails
// when it is generated.
package vm

import (
	"fmt"
	"slices"
)

// A Machine records one routine for one target.
type Machine struct {
	Target
	// Rows and Vectors are the tile of this routine, for a Kernel with Tiles.
	Rows, Vectors int

	name   string
	params []param
	code   []*instruction
	values []*value
	labels int
}

// A class is a kind of register.
type class int

const (
	scalar class = iota
	pointer
	vector
	mask
)

// A value is a virtual register.
type value struct {
	class      class
	id         int
	first, end int // the instructions between which it is live
	register   int
	consumed   bool
}

// An Int is a 64-bit integer register.
type Int struct{ *value }

// A Ptr is a register that points at 4-byte elements.
type Ptr struct{ *value }

// A Vec is a register of Lanes float32 values, or of as many int32.
type Vec struct{ *value }

// A Register is an Int, a Ptr or a Vec.
type Register interface{ virtual() *value }

func (v *value) virtual() *value { return v }

// Mem is the address base + index + offset, counted in elements.
type Mem struct {
	base, index *value
	offset      int
}

// At is the address of p[offset].
func (p Ptr) At(offset int) Mem { return Mem{base: p.value, offset: offset} }

// Index is the address of p[index+offset].
func (p Ptr) Index(index Int, offset int) Mem { return Mem{p.value, index.value, offset} }

// An instruction is one recorded operation. Its result may share a register
// with src[0] but with no other operand.
type instruction struct {
	op    string
	dst   *value
	src   []*value
	temp  *value // a spare register, if the target asked for one
	mem   Mem
	imm   int
	label int
	param param
}

func (in *instruction) operands() []*value {
	all := append([]*value{in.mem.base, in.mem.index}, in.src...)
	return slices.DeleteFunc(all, func(v *value) bool { return v == nil })
}

func (m *Machine) newValue(c class) *value {
	v := &value{class: c, id: len(m.values), first: -1}
	m.values = append(m.values, v)
	return v
}

func (m *Machine) record(in instruction) {
	for _, v := range in.operands() {
		if v.consumed {
			panic(m.name + ": a value is used after Set consumed it")
		}
	}
	if c, ok := m.temps[in.op]; ok {
		in.temp = m.newValue(c)
	}
	m.code = append(m.code, &in)
}

func (m *Machine) result(c class, in instruction) *value {
	in.dst = m.newValue(c)
	m.record(in)
	return in.dst
}

// Set assigns to a register, as a loop needs. It consumes src, which must not be used again.
func (m *Machine) Set(dst, src Register) {
	to, from := dst.virtual(), src.virtual()
	last := m.code[len(m.code)-1]
	if last.dst == from && (len(last.src) == 0 || !slices.Contains(last.src[1:], to)) {
		last.dst = to
	} else {
		m.record(instruction{op: "move", dst: to, src: []*value{from}})
	}
	from.consumed = true
}

func (m *Machine) argument(name string, c class) *value {
	i := slices.IndexFunc(m.params, func(p param) bool { return p.name == name })
	if i < 0 || m.params[i].class() != c {
		panic(fmt.Sprintf("%s: no parameter %s of that type", m.name, name))
	}
	return m.result(c, instruction{op: "argument", param: m.params[i]})
}

// IntArg loads an int parameter. Loading again is cheaper than holding a scarce register.
func (m *Machine) IntArg(name string) Int { return Int{m.argument(name, scalar)} }

// PtrArg loads a pointer parameter.
func (m *Machine) PtrArg(name string) Ptr { return Ptr{m.argument(name, pointer)} }

// FloatArg broadcasts a float32 parameter.
func (m *Machine) FloatArg(name string) Vec { return Vec{m.argument(name, vector)} }

// Int is n in a register.
func (m *Machine) Int(n int) Int { return Int{m.result(scalar, instruction{op: "int", imm: n})} }

// LoadInt loads an int32.
func (m *Machine) LoadInt(at Mem) Int {
	return Int{m.result(scalar, instruction{op: "loadInt", mem: at})}
}

// Plus is x + n.
func (m *Machine) Plus(x Int, n int) Int {
	return Int{m.result(scalar, instruction{op: "plus", src: []*value{x.value}, imm: n})}
}

// Address is a pointer to at.
func (m *Machine) Address(at Mem) Ptr {
	return Ptr{m.result(pointer, instruction{op: "address", mem: at})}
}

// Advance moves p on by n elements.
func (m *Machine) Advance(p Ptr, n int) { m.Set(p, m.Address(p.At(n))) }

// AdvanceBy moves p on by n elements.
func (m *Machine) AdvanceBy(p Ptr, n Int) { m.Set(p, m.Address(p.Index(n, 0))) }

// Prefetch hints that at, which need not be a valid address, will soon be read.
func (m *Machine) Prefetch(at Mem) { m.record(instruction{op: "prefetch", mem: at}) }

func (m *Machine) newLabel() int {
	m.labels++
	return m.labels
}

func (m *Machine) place(label int) { m.record(instruction{op: "label", label: label}) }

func (m *Machine) branch(op string, x Int, n, label int) {
	m.record(instruction{op: op, src: []*value{x.value}, imm: n, label: label})
}

// IfAtLeast runs then if x >= n.
func (m *Machine) IfAtLeast(x Int, n int, then func()) {
	end := m.newLabel()
	m.branch("jumpBelow", x, n, end)
	then()
	m.place(end)
}

// IfAtLeastElse runs then if x >= n, and otherwise if not.
func (m *Machine) IfAtLeastElse(x Int, n int, then, otherwise func()) {
	end := m.newLabel()
	m.IfAtLeast(x, n, func() {
		then()
		m.record(instruction{op: "jump", label: end})
	})
	otherwise()
	m.place(end)
}

// CountDown is the loop: for ; x >= step; x -= step { body() }.
func (m *Machine) CountDown(x Int, step int, body func()) {
	m.IfAtLeast(x, step, func() {
		top := m.newLabel()
		m.record(instruction{op: "loop", label: top})
		body()
		m.Set(x, m.Plus(x, -step))
		m.branch("jumpAtLeast", x, step, top)
	})
}
