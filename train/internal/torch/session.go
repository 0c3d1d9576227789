//go:build libtorch

package torch

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/train/internal/lanes"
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
	device int32
	scope  *scope
	noGrad bool

	engine *lanes.Engine // nil where libtorch runs every layer
	tape   []*fusion     // the engine's recorded passes, oldest first
}

// A scope is the tensors to free together.
type scope struct {
	outer   *scope
	tensors []*Tensor
	tapeLen int // when it began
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

	s, threads := &Session{}, options.Threads
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	if s.device, err = findDevice(options.Device); err != nil {
		return err
	}
	kernels, err := findKernels()
	if err != nil {
		return err
	}
	if s.device == cpu && kernels != portable {
		var memory hugePages
		defer memory.free()
		s.engine = lanes.NewEngine(kernels, threads, memory.allocate)
		defer s.engine.Close()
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
	setThreads(threads)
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

// portable names the absence of vector kernels.
const portable = "portable"

// findKernels returns the fastest kernel set, or the one that MOOT_KERNELS forces.
func findKernels() (string, error) {
	sets := append(lanes.Sets(), portable)
	name := cmp.Or(os.Getenv("MOOT_KERNELS"), sets[0])
	if !slices.Contains(sets, name) {
		return "", fmt.Errorf("MOOT_KERNELS is %q, but this machine trains only with %q", name, sets)
	}
	return name, nil
}

// Scope calls work and then frees the tensors that it made, except those marked
// with [Tensor.Keep]. A training step is one scope.
func (s *Session) Scope(work func()) {
	inner := &scope{outer: s.scope, tapeLen: len(s.tape)}
	s.scope = inner
	if s.engine != nil {
		defer s.engine.Mark()()
	}
	defer func() {
		s.scope, s.tape = inner.outer, s.tape[:inner.tapeLen]
		for _, t := range inner.tensors {
			if t.scope == inner {
				libtch.AtFree(t.handle)
				t.handle = nil
			}
		}
	}()
	work()
}

// SpareThreadsForLanes keeps libtorch to one thread from now on, if package
// lanes is in use. That suits a network whose heavy layers all run there: to
// hand the cores back and forth costs more than libtorch's threads would save.
func (s *Session) SpareThreadsForLanes() {
	if s.engine != nil {
		setThreads(1)
		check()
	}
}

// NoGrad calls work without recording operations for differentiation. It nests.
func (s *Session) NoGrad(work func()) {
	set := func(noGrad bool) {
		s.noGrad = noGrad
		libtch.AtGradSetEnabled(int(flag(!noGrad)))
	}
	defer set(s.noGrad)
	set(true)
	work()
}
