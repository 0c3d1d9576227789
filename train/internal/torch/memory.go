//go:build libtorch

package torch

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hugePages gives the fast layers memory from outside Go's heap, whose
// collector would let as much again pile up as garbage.
type hugePages struct {
	mu       sync.Mutex
	mappings [][]byte
}

func (h *hugePages) allocate(floats int) []float32 {
	mapping, err := unix.Mmap(-1, 0, 4*floats, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		failf("no memory for %d MiB of activations; try a smaller batch: %w", floats>>18, err)
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // only a hint
	h.mu.Lock()
	defer h.mu.Unlock()
	h.mappings = append(h.mappings, mapping)
	return unsafe.Slice((*float32)(unsafe.Pointer(&mapping[0])), floats)
}

func (h *hugePages) free() {
	for _, mapping := range h.mappings {
		_ = unix.Munmap(mapping) // fails only on what Mmap did not return
	}
}
