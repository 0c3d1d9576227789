//go:build libtorch

package torch

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/sugarme/gotch/libtch"
)

// cpu is gotch's number for the host. CUDA devices count from 0.
const cpu = -1

// Options configure a session. The zero value is the CPU with every core.
type Options struct {
	Device  string // "cpu", "cuda" or "cuda:N"
	Threads int
}

// Session owns tensors. It must stay on the goroutine that called [Run].
type Session struct {
	device  int32
	threads int
	scope   *scope
}

// A scope is the tensors to free together.
type scope struct {
	outer   *scope
	tensors []*Tensor
}

// A fault is the panic that carries an operation's error to Run.
type fault struct{ error }

func failf(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// Run calls work in a new session, and frees every tensor afterwards. It
// returns work's error, or that of the first operation to fail.
func Run(options Options, work func(*Session) error) (err error) {
	// libtorch keeps the gradient mode and the last error for each OS thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tuneProcess()

	s := &Session{threads: options.Threads}
	if s.threads <= 0 {
		s.threads = runtime.GOMAXPROCS(0)
	}
	if s.device, err = findDevice(options.Device); err != nil {
		return err
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	setThreads(s.threads)
	check()
	s.Scope(func() { err = work(s) })
	return err
}

func findDevice(name string) (int32, error) {
	if name == "" || name == "cpu" {
		return cpu, nil
	}
	if name == "cuda" {
		name = "cuda:0"
	}
	number, isCUDA := strings.CutPrefix(name, "cuda:")
	index, err := strconv.ParseUint(number, 10, 16)
	if !isCUDA || err != nil {
		return 0, fmt.Errorf("unknown device %q: use cpu, cuda or cuda:N", name)
	}
	switch count := libtch.AtcCudaDeviceCount(); {
	case count <= 0:
		return 0, fmt.Errorf("device %s is not available: it needs an NVIDIA GPU with its driver, "+
			"and moot-train built on a CUDA libtorch 2.1 (make build LIBTORCH=DIR)", name)
	case int32(index) >= count:
		return 0, fmt.Errorf("device %s is not available: the CUDA devices are numbered 0 to %d", name, count-1)
	}
	return int32(index), nil
}

// Scope calls work and then frees the tensors that it made, except those marked
// with [Tensor.Keep]. A training step is one scope.
func (s *Session) Scope(work func()) {
	inner := &scope{outer: s.scope}
	s.scope = inner
	defer func() {
		s.scope = inner.outer
		for _, t := range inner.tensors {
			if t.scope == inner {
				libtch.AtFree(t.handle)
				t.handle = nil
			}
		}
	}()
	work()
}

// NoGrad calls work without recording operations for differentiation. It nests.
func (s *Session) NoGrad(work func()) {
	defer libtch.AtGradSetEnabled(libtch.AtGradSetEnabled(0))
	work()
}
