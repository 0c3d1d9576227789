package kernel

import "golang.org/x/sys/cpu"

func nativeSets() []*set {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	avx2 := &set{name: "avx2", lanes: 8, routines: &routinesAVX2}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasBMI2 {
		return []*set{avx2}
	}
	return []*set{{name: "avx512", lanes: 16, routines: &routinesAVX512, half: avx2}, avx2}
}
