// Package kernel holds the numeric loops of the engine: matrix products,
// convolution, pooling and elementwise arithmetic.
//
// The innermost loops, in the z* files, are generated for each instruction set
// from one description in gen. The Go around them fixes the order in which each
// output is summed from the layer alone, so results have the same bits on every
// instruction set, thread count and batch.
package kernel

//go:generate go run -C gen .

import (
	"fmt"
	"os"
	"slices"
)

// A set is the routines of one instruction set.
type set struct {
	name  string
	lanes int // float32 values in a vector
	*routines
	half *set // one with half the lanes that this CPU also runs, or nil
}

var (
	// sets are those that this CPU can run, fastest first.
	sets = append(nativeSets(), &set{name: "portable", lanes: 1, routines: &routinesPortable})
	// active is the set in use. Packed weights keep the set that packed them.
	active, errSelection = find(os.Getenv("MOOT_KERNELS"))
)

// find returns the named set, or the fastest if the name is empty or unknown.
func find(name string) (*set, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return sets[i], nil
	}
	if name == "" {
		return sets[0], nil
	}
	return sets[0], fmt.Errorf("MOOT_KERNELS is %q, but this machine runs only %q", name, Names())
}

// Names lists the kernel sets that this CPU can run, fastest first.
func Names() []string {
	names := make([]string, len(sets))
	for i, s := range sets {
		names[i] = s.name
	}
	return names
}

// Active names the kernel set in use. It fails if MOOT_KERNELS asks for one that this CPU cannot run.
func Active() (string, error) { return active.name, errSelection }

// Use switches to a set from Names until restore is called. It is for tests,
// which must not run kernels meanwhile on other goroutines.
func Use(name string) (restore func()) {
	chosen, err := find(name)
	if err != nil {
		panic(err)
	}
	previous := active
	active = chosen
	return func() { active = previous }
}
