package kernel

import "golang.org/x/sys/cpu"

func nativeSets() []*set {
	var native []*set
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasBMI2 {
		native = append(native, &set{"avx512", 16, &routinesAVX512})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		native = append(native, &set{"avx2", 8, &routinesAVX2})
	}
	return native
}
