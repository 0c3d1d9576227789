//go:build !amd64

package peak

// GFLOPS returns 0: the peak is measured on x86-64 only.
func GFLOPS() float64 { return 0 }
