package ops

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
)

// ErrInternal marks a panic that no check foresaw: a bug in the engine.
var ErrInternal = errors.New("internal error")

// A fault carries an error up from an operator to the nearest Catch.
type fault struct{ err error }

// Abort leaves the running operator with err.
func Abort(err error) { panic(fault{err}) }

// Catch stores in err the fault or other panic that is under way. It must be deferred.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case fault:
		*err = r.err
	default:
		*err = fmt.Errorf("%w: %v (at %s)", ErrInternal, r, panicSite())
	}
}

// panicSite returns the innermost lines of the engine on the stack of a panic, for a bug report.
func panicSite() string {
	var callers [16]uintptr
	var sites []string
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	for more := true; more && len(sites) < 3; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, "/infer") {
			sites = append(sites, fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(sites, ", ")
}

// checks gives Node, Plan and Call their ways to give up.
type checks struct{}

// Fail reports that the model or its input is wrong. It does not return.
//
//go:noinline
func (checks) Fail(format string, args ...any) { Abort(fmt.Errorf(format, args...)) }

// Require fails unless ok. Its arguments escape to the heap, so a Kernel uses if and Fail.
//
//go:noinline
func (c checks) Require(ok bool, format string, args ...any) {
	if !ok {
		c.Fail(format, args...)
	}
}
