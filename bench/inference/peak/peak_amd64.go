package peak

import (
	"time"

	"golang.org/x/sys/cpu"
)

// Each of these does 12 independent fused multiply-adds on vector registers, n times.
func multiplyAddAVX512(n int)
func multiplyAddAVX2(n int)

// GFLOPS returns the best float32 rate of one core, or 0 if it has no AVX2 with FMA.
func GFLOPS() (best float64) {
	loop, lanes := multiplyAddAVX2, 8
	if cpu.X86.HasAVX512F {
		loop, lanes = multiplyAddAVX512, 16
	} else if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return 0
	}
	const n = 1 << 20
	for range 50 {
		start := time.Now()
		loop(n)
		best = max(best, float64(n*12*lanes*2)/float64(time.Since(start).Nanoseconds()))
	}
	return best
}
