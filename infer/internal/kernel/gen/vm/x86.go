package vm

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

var (
	avx2 = Target{
		Lanes: 8, Registers: 16, suffix: "AVX2", arch: "amd64", scalars: len(x86Scalars), maskClass: vector,
		temps: map[string]class{"ifLess": vector, "ifEqual": vector, "mask": scalar},
	}
	avx512 = Target{
		Lanes: 16, Registers: 32, suffix: "AVX512", arch: "amd64", scalars: len(x86Scalars), masks: len(x86Masks), maskClass: mask,
		temps: map[string]class{"ifLess": mask, "ifEqual": mask, "mask": scalar},
	}
	// R15 comes last: under dynamic linking, reading a constant overwrites it.
	x86Scalars = []reg.GPPhysical{
		reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15,
	}
	x86Masks = []reg.Register{reg.K1, reg.K2, reg.K3, reg.K4, reg.K5, reg.K6, reg.K7}
)

// An x86Writer writes the routines of one file through avo, which checks each
// instruction's form.
type x86Writer struct {
	*build.Context
	wide      bool     // AVX-512
	constants []uint32 // the contents of constants<>
}

func writeX86(routines []*Machine) ([]byte, error) {
	// The table starts with eight set and eight clear lanes: AVX2's masks are windows on them.
	w := x86Writer{Context: build.NewContext(), constants: append(slices.Repeat([]uint32{1<<32 - 1}, 8), make([]uint32, 8)...)}
	for _, m := range routines {
		w.wide = m.Lanes == avx512.Lanes
		w.Function(m.name)
		w.Attributes(attr.NOSPLIT)
		w.SignatureExpr("func" + m.signature())
		for _, in := range m.code {
			w.instruction(in)
		}
		w.VZEROUPPER()
		w.RET()
	}
	w.StaticGlobal("constants")
	w.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, bits := range w.constants {
		w.AppendDatum(operand.U32(bits))
	}

	file, err := w.Result()
	if err != nil {
		return nil, err
	}
	check := pass.Concat(pass.Verify, pass.Func(pass.IncludeTextFlagHeader), pass.FunctionPass(pass.RequiredISAExtensions))
	if err := check.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "go generate"}).Print(file)
}

func (w *x86Writer) register(v *value) reg.Register {
	switch {
	case v == nil:
		return nil
	case v.class == mask:
		return x86Masks[v.register]
	case v.class == vector && w.wide:
		return reg.Vector.Lookup(reg.Index(v.register), reg.S512)
	case v.class == vector:
		return reg.Vector.Lookup(reg.Index(v.register), reg.S256)
	}
	return x86Scalars[v.register]
}

func (w *x86Writer) constant(bits uint32) operand.Mem {
	if !slices.Contains(w.constants, bits) {
		w.constants = append(w.constants, bits)
	}
	return operand.NewDataAddr(operand.NewStaticSymbol("constants"), 4*slices.Index(w.constants, bits))
}

func (w *x86Writer) move(d, s reg.Register) {
	switch {
	case d == s:
	case d.Kind() == reg.KindGP:
		w.MOVQ(s, d)
	default:
		w.VMOVAPS(s, d)
	}
}

func (w *x86Writer) instruction(in *instruction) {
	d := w.register(in.dst)
	var s [4]reg.Register
	for i, v := range in.src {
		s[i] = w.register(v)
	}
	label := fmt.Sprint("l", in.label)
	switch in.op {
	case "label", "loop":
		w.Label(label)
	case "jump":
		w.JMP(operand.LabelRef(label))
	case "jumpBelow":
		w.CMPQ(s[0], operand.I32(in.imm))
		w.JL(operand.LabelRef(label))
	case "jumpAtLeast":
		w.CMPQ(s[0], operand.I32(in.imm))
		w.JGE(operand.LabelRef(label))
	case "argument":
		if at := operand.NewParamAddr(in.param.name, in.param.offset); in.dst.class == vector {
			w.VBROADCASTSS(at, d)
		} else {
			w.MOVQ(at, d)
		}
	case "int":
		w.MOVQ(operand.I32(in.imm), d)
	case "plus":
		w.LEAQ(operand.Mem{Base: s[0], Disp: in.imm}, d)
	case "move":
		w.move(d, s[0])
	case "constant":
		if in.imm == 0 {
			w.VXORPS(d, d, d)
		} else {
			w.VBROADCASTSS(w.constant(uint32(in.imm)), d)
		}
	case "mask":
		w.mask(d, s[0], x86Scalars[in.temp.register])
	default:
		if in.mem.base != nil {
			w.access(in, d, s)
		} else {
			w.arithmetic(in, d, s)
		}
	}
}

func (w *x86Writer) mask(d, count reg.Register, temp reg.GPPhysical) {
	if w.wide {
		w.MOVQ(operand.I32(-1), temp)
		w.BZHIQ(count, temp, temp)
		w.KMOVW(temp.As32(), d)
		return
	}
	w.LEAQ(w.constant(0), temp)
	for range 4 { // bytes in a lane
		w.SUBQ(count, temp)
	}
	w.VMOVUPS(operand.Mem{Base: temp}, d)
}

func (w *x86Writer) access(in *instruction, d reg.Register, s [4]reg.Register) {
	at := operand.Mem{Base: w.register(in.mem.base), Disp: 4 * in.mem.offset}
	if in.mem.index != nil {
		at = at.Idx(w.register(in.mem.index), 4)
	}
	switch {
	case in.op == "address":
		w.LEAQ(at, d)
	case in.op == "loadInt":
		w.MOVLQSX(at, d)
	case in.op == "prefetch":
		w.PREFETCHT1(at)
	case in.op == "broadcast":
		w.VBROADCASTSS(at, d)
	case in.op == "load":
		w.VMOVUPS(at, d)
	case in.op == "store":
		w.VMOVUPS(s[0], at)
	case in.op == "loadFirst" && w.wide:
		w.VMOVUPS_Z(at, s[0], d)
	case in.op == "loadFirst":
		w.VMASKMOVPS(at, s[0], d)
	case w.wide:
		w.VMOVUPS(s[0], s[1], at)
	default:
		w.VMASKMOVPS(s[0], s[1], at)
	}
}

// An x86Form is an instruction and the immediate that it may take first.
type x86Form struct {
	emit      func(...operand.Op)
	immediate operand.Op
}

// forms are the operations that are one instruction.
func (w *x86Writer) forms(imm int) map[string]x86Form {
	round := func(o ...operand.Op) { w.VROUNDPS(o[0], o[1], o[2]) }
	blocks := func(o ...operand.Op) { w.VPERM2F128(o[0], o[1], o[2], o[3]) }
	even, odd := operand.U8(0x20), operand.U8(0x31)
	if w.wide {
		round, blocks, even, odd = w.VRNDSCALEPS, w.VSHUFF32X4, 0x88, 0xdd
	}
	shift := operand.U8(imm)
	return map[string]x86Form{
		"add": {emit: w.VADDPS}, "sub": {emit: w.VSUBPS}, "mul": {emit: w.VMULPS}, "div": {emit: w.VDIVPS},
		"sqrt": {emit: w.VSQRTPS}, "max": {emit: w.VMAXPS}, "min": {emit: w.VMINPS},
		"and": {emit: w.VANDPS}, "or": {emit: w.VORPS}, "xor": {emit: w.VXORPS},
		"addInt32": {emit: w.VPADDD}, "subInt32": {emit: w.VPSUBD},
		"toFloat": {emit: w.VCVTDQ2PS},
		"zipLow":  {emit: w.VUNPCKLPS}, "zipHigh": {emit: w.VUNPCKHPS},
		"round": {round, operand.U8(8)}, "floor": {round, operand.U8(9)}, "ceil": {round, operand.U8(10)},
		"shiftLeft": {w.VPSLLD, shift}, "shiftRight": {w.VPSRLD, shift}, "shiftRightSigned": {w.VPSRAD, shift},
		"evenBlocks": {blocks, even}, "oddBlocks": {blocks, odd},
	}
}

func (w *x86Writer) arithmetic(in *instruction, d reg.Register, s [4]reg.Register) {
	switch in.op {
	case "addProduct":
		w.move(d, s[0])
		w.VFMADD231PS(s[2], s[1], d)
	case "subProduct":
		w.move(d, s[0])
		w.VFNMADD231PS(s[2], s[1], d)
	case "ifLess", "ifEqual":
		predicate := map[string]operand.U8{"ifEqual": 0x00, "ifLess": 0x11}[in.op]
		chosen := w.register(in.temp)
		w.VCMPPS(predicate, s[1], s[0], chosen)
		if w.wide {
			w.VBLENDMPS(s[2], s[3], chosen, d)
		} else {
			w.VBLENDVPS(chosen, s[2], s[3], d)
		}
	default:
		form := w.forms(in.imm)[in.op]
		var operands []operand.Op
		if form.immediate != nil {
			operands = append(operands, form.immediate)
		}
		for _, r := range slices.Backward(s[:len(in.src)]) {
			operands = append(operands, r)
		}
		form.emit(append(operands, d)...)
	}
}
