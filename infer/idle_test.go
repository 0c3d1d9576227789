//go:build unix

package infer_test

import (
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/testmodel"
)

func TestNoCPUWhenIdle(t *testing.T) {
	used := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			t.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	m := mustParse(t, testmodel.Advocacy.Bytes(), infer.WithThreads(4))
	debug.FreeOSMemory() // or the runtime would do it while we watch
	mustRun(t, m, noise(testmodel.Advocacy.Shape(64)...))
	time.Sleep(50 * time.Millisecond)
	before := used()
	time.Sleep(300 * time.Millisecond)
	if spent := used() - before; spent > 30*time.Millisecond {
		t.Errorf("used %v of CPU in 300 ms without work", spent)
	}
}
