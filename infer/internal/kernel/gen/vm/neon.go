package vm

import "fmt"

// neon keeps R16 and R17 for addresses. Its mask is the number of lanes.
var neon = Target{
	Lanes: 4, Registers: 32, suffix: "NEON", arch: "arm64", scalars: 16, maskClass: scalar,
	temps: map[string]class{"max": vector, "min": vector, "ifLess": vector, "ifEqual": vector},
}

// neonOpcodes are encodings on four 32-bit lanes with every register field zero.
// Go's assembler has no names for most of them.
var neonOpcodes = map[string]uint32{
	"add": 0x4e20d400, "sub": 0x4ea0d400, "mul": 0x6e20dc00, "div": 0x6e20fc00, "sqrt": 0x6ea1f800,
	"addProduct": 0x4e20cc00, "subProduct": 0x4ea0cc00,
	"greater": 0x6ea0e400, "equal": 0x4e20e400, "select": 0x6e601c00,
	"round": 0x4e218800, "floor": 0x4e219800, "ceil": 0x4ea18800,
	"and": 0x4e201c00, "or": 0x4ea01c00, "xor": 0x6e201c00,
	"addInt32": 0x4ea08400, "subInt32": 0x6ea08400,
	"shiftLeft": 0x4f005400, "shiftRight": 0x6f000400, "shiftRightSigned": 0x4f000400,
	"toFloat": 0x4e21d800,
	"zipLow":  0x4e803800, "zipHigh": 0x4e807800,
}

type neonWriter struct{ listing }

func writeNEON(routines []*Machine) []byte {
	var w neonWriter
	w.line("%s#include \"textflag.h\"", header)
	for _, m := range routines {
		last := m.params[len(m.params)-1]
		w.line("\n// func %s%s", m.name, m.signature())
		w.line("TEXT ·%s(SB), NOSPLIT, $0-%d", m.name, last.offset+last.size())
		for _, in := range m.code {
			w.instruction(in)
		}
		w.op("RET")
	}
	return []byte(w.String())
}

func (w *neonWriter) op(format string, args ...any) { w.line("\t"+format, args...) }

// encode writes a vector operation whose third field is a register or a shift.
func (w *neonWriter) encode(op string, d, n, m int) {
	opcode, known := neonOpcodes[op]
	if !known {
		panic("no NEON opcode for " + op)
	}
	w.op("WORD $%#08x // V%d = %s(%d, %d)", opcode|uint32(m<<16|n<<5|d), d, op, n, m)
}

func (w *neonWriter) move(d, n int) {
	if d != n {
		w.op("VMOV V%d.B16, V%d.B16", n, d)
	}
}

func (w *neonWriter) instruction(in *instruction) {
	var d int
	var s [4]int
	if in.dst != nil {
		d = in.dst.register
	}
	for i, v := range in.src {
		s[i] = v.register
	}
	switch in.op {
	case "label", "loop":
		w.line("l%d:", in.label)
	case "jump":
		w.op("B l%d", in.label)
	case "jumpBelow", "jumpAtLeast":
		w.op("CMP $%d, R%d", in.imm, s[0])
		w.op("%s l%d", map[string]string{"jumpBelow": "BLT", "jumpAtLeast": "BGE"}[in.op], in.label)
	case "argument":
		if in.dst.class == vector {
			w.op("MOVWU %s+%d(FP), R16", in.param.name, in.param.offset)
			w.op("VDUP R16, V%d.S4", d)
		} else {
			w.op("MOVD %s+%d(FP), R%d", in.param.name, in.param.offset, d)
		}
	case "int":
		w.op("MOVD $%d, R%d", in.imm, d)
	case "plus":
		w.op("ADD $%d, R%d, R%d", in.imm, s[0], d)
	case "move", "mask":
		if in.dst.class == vector {
			w.move(d, s[0])
		} else {
			w.op("MOVD R%d, R%d", s[0], d)
		}
	case "constant":
		w.op("MOVD $%#x, R16", in.imm)
		w.op("VDUP R16, V%d.S4", d)
	default:
		if in.mem.base != nil {
			w.access(in, d, s)
		} else {
			w.arithmetic(in, d, s)
		}
	}
}

func (w *neonWriter) arithmetic(in *instruction, d int, s [4]int) {
	choose := func(comparison string, a, b, yes, no int) {
		w.encode(comparison, in.temp.register, a, b)
		w.encode("select", in.temp.register, yes, no)
		w.move(d, in.temp.register)
	}
	switch in.op {
	case "addProduct", "subProduct":
		w.move(d, s[0])
		w.encode(in.op, d, s[1], s[2])
	case "max": // FMAX treats NaN and zeros unlike x86
		choose("greater", s[0], s[1], s[0], s[1])
	case "min":
		choose("greater", s[1], s[0], s[0], s[1])
	case "ifLess":
		choose("greater", s[1], s[0], s[2], s[3])
	case "ifEqual":
		choose("equal", s[0], s[1], s[2], s[3])
	case "shiftLeft":
		w.encode(in.op, d, s[0], 32+in.imm)
	case "shiftRight", "shiftRightSigned":
		w.encode(in.op, d, s[0], 64-in.imm)
	default:
		w.encode(in.op, d, s[0], s[1])
	}
}

func (w *neonWriter) access(in *instruction, d int, s [4]int) {
	base, offset := in.mem.base.register, 4*in.mem.offset
	if in.mem.index != nil {
		w.op("ADD R%d<<2, R%d, R16", in.mem.index.register, base)
		base = 16
	}
	// exact is the address for instructions that take no offset.
	exact := func() int {
		if offset != 0 {
			w.op("ADD $%d, R%d, R16", offset, base)
			base, offset = 16, 0
		}
		return base
	}
	switch in.op {
	case "address":
		w.op("ADD $%d, R%d, R%d", offset, base, d)
	case "loadInt":
		w.op("MOVW %d(R%d), R%d", offset, base, d)
	case "prefetch":
		w.op("PRFM (R%d), PLDL2KEEP", exact())
	case "load":
		w.op("FMOVQ %d(R%d), F%d", offset, base, d)
	case "store":
		w.op("FMOVQ F%d, %d(R%d)", s[0], offset, base)
	case "broadcast":
		w.op("VLD1R (R%d), [V%d.S4]", exact(), d)
	case "loadFirst":
		r := exact()
		w.firstLanes(s[0], r, "FMOVQ (R%[1]d), F%[2]d", "FMOVD (R%[1]d), F%[2]d", "FMOVS (R%[1]d), F%[2]d", "VLD1 (R17), V%d.S[2]", d)
	case "storeFirst":
		r := exact()
		w.firstLanes(s[1], r, "FMOVQ F%[2]d, (R%[1]d)", "FMOVD F%[2]d, (R%[1]d)", "FMOVS F%[2]d, (R%[1]d)", "VST1 V%d.S[2], (R17)", s[0])
	default:
		panic(fmt.Sprint("no NEON form of ", in.op))
	}
}

// firstLanes moves as many lanes as the count register says, by its bits: four,
// or one, or two and perhaps the third.
func (w *neonWriter) firstLanes(count, address int, four, two, one, third string, v int) {
	w.op("TBNZ $2, R%d, 9(PC)", count)
	w.op("TBZ $1, R%d, 6(PC)", count)
	w.op(two, address, v)
	w.op("TBZ $0, R%d, 7(PC)", count)
	w.op("ADD $8, R%d, R17", address)
	w.op(third, v)
	w.op("B 4(PC)")
	w.op(one, address, v)
	w.op("B 2(PC)")
	w.op(four, address, v)
}
