package vm

import (
	"fmt"
	"slices"
)

// allocate gives each value a register, by linear scan.
func (m *Machine) allocate() error {
	m.findLifetimes()
	var owners [mask + 1][]*value
	for c, n := range map[class]int{scalar: m.scalars, vector: m.Registers, mask: m.masks} {
		owners[c] = make([]*value, n)
	}
	owners[pointer] = owners[scalar]

	for i, in := range m.code {
		for _, v := range []*value{in.temp, in.dst} {
			if v == nil || v.first != i {
				continue
			}
			file := owners[v.class]
			v.register = slices.IndexFunc(file, func(owner *value) bool { return owner == nil || owner.end < i })
			if old := in.donor(); v == in.dst && old != nil && old.end == i {
				v.register = old.register
			}
			if v.register < 0 {
				return fmt.Errorf("%s: out of registers at instruction %d, %s", m.name, i, in.op)
			}
			file[v.register] = v
		}
	}
	return nil
}

// donor is the operand whose register the result may take over.
func (in *instruction) donor() *value {
	if in.op == "address" {
		return in.mem.base
	}
	if in.dst == nil || len(in.src) == 0 || in.op == "loadFirst" {
		return nil
	}
	if first := in.src[0]; first.class == in.dst.class && !slices.Contains(in.src[1:], first) {
		return first
	}
	return nil
}

func (m *Machine) findLifetimes() {
	loops := map[int]int{} // label → instruction
	for i, in := range m.code {
		for _, v := range append(in.operands(), in.dst, in.temp) {
			if v == nil {
				continue
			}
			if v.first < 0 {
				v.first = i
			}
			v.end = i
		}
		if in.op == "loop" {
			loops[in.label] = i
		} else if top, back := loops[in.label]; back {
			// What enters a loop must last until its end.
			for _, v := range m.values {
				if v.first >= 0 && v.first < top && v.end > top {
					v.end = i
				}
			}
		}
	}
}
