package lanes

import "golang.org/x/sys/cpu"

func nativeSets() []set {
	sets := []set{{"avx512", 16, &routinesAVX512}, {"avx2", 8, &routinesAVX2}}
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasBMI2:
		return sets[1:]
	}
	return sets
}
