package vm

// Interleave records n copies of a computation without branches or Set, an instruction of each in
// turn and with their constants shared. Processors overlap long chains of dependent instructions
// better that way.
func (m *Machine) Interleave(n int, body func(i int)) {
	start := len(m.code)
	for i := range n {
		body(i)
	}
	copies, length := m.code[start:], (len(m.code)-start)/n
	var code []*instruction
	shared := map[*value]*value{}
	for k := range length {
		for i := range n {
			in := copies[i*length+k]
			if in.op == "constant" && i > 0 {
				shared[in.dst] = copies[k].dst
				continue
			}
			for j, v := range in.src {
				if first := shared[v]; first != nil {
					in.src[j] = first
				}
			}
			code = append(code, in)
		}
	}
	m.code = append(m.code[:start], code...)
}
