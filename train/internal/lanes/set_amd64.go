package lanes

import "golang.org/x/sys/cpu"

func nativeSets() []set {
	sets := []set{newSet("avx512", 16, &routinesAVX512), newSet("avx2", 8, &routinesAVX2)}
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return nil
	case !x.HasAVX512F || !x.HasAVX512DQ || !x.HasBMI2:
		return sets[1:]
	}
	return sets
}

func newSet(name string, lanes int, r *routines) set {
	s := set{name: name, lanes: lanes, routines: r}
	for i := range r.weigh {
		s.adjacent = append(s.adjacent, int32(i*lanes), int32(i*lanes))
	}
	return s
}
