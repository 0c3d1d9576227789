//go:build unix

// Package measure holds the statistics that the benchmarks share.
package measure

import (
	"cmp"
	"runtime"
	"slices"
	"syscall"
)

// Quantile returns the value that has this share, below 1, of the values under it.
func Quantile[T cmp.Ordered](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)))]
}

// Median returns the middle value, or the greater of the middle two.
func Median[T cmp.Ordered](values []T) T { return Quantile(values, 0.5) }

// PeakMB returns a process's greatest resident memory, in millions of bytes.
func PeakMB(usage *syscall.Rusage) float64 {
	if runtime.GOOS == "darwin" { // which alone counts bytes
		return float64(usage.Maxrss) / 1e6
	}
	return float64(usage.Maxrss) * 1024 / 1e6
}

// OwnPeakMB is PeakMB for this process.
func OwnPeakMB() (float64, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return PeakMB(&usage), err
}
