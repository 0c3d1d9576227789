//go:build libtorch

package torch

/*
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>

// gotch compiles these, but does not wrap them.
void at_manual_seed(int64_t);
void at_set_num_threads(int);
*/
import "C"

import (
	"math"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// tuneProcess must run before libtorch's first operation.
var tuneProcess = sync.OnceFunc(func() {
	// By default glibc hands large buffers back to the kernel when they are
	// freed, and every step faults them in again.
	C.mallopt(C.M_MMAP_MAX, 0)
	C.mallopt(C.M_MMAP_THRESHOLD, 32<<20) // the most it accepts
	C.mallopt(C.M_TRIM_THRESHOLD, math.MaxInt32)
	// Waiting OpenMP threads would spin for 200 ms, on cores that goroutines need. They
	// would also yield, which on a busy machine gives away a time slice at every operation.
	for name, value := range map[string]string{"KMP_BLOCKTIME": "20us", "KMP_USE_YIELD": "0"} {
		if _, set := os.LookupEnv(name); !set {
			_ = os.Setenv(name, value) // fails only on a malformed name
		}
	}
})

func setThreads(n int) { C.at_set_num_threads(C.int(n)) }

// Seed restarts the random numbers behind dropout and [Session.Randn]. They
// belong to the process, so sessions that use them should not overlap.
func (s *Session) Seed(seed uint64) {
	C.at_manual_seed(C.int64_t(seed))
	check()
}

// check ends the session if this thread's last libtorch call failed.
func check() {
	message := libtch.GetAndResetLastErr()
	if message == nil {
		return
	}
	defer C.free(unsafe.Pointer(message))
	cause, _, _ := strings.Cut(C.GoString((*C.char)(unsafe.Pointer(message))), "\n") // a C++ stack trace follows
	failf("libtorch: %s", cause)
}
