//go:build libtorch

package torch

import (
	"slices"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/internal/sizes"
)

// libtorch's numbers for the element type of every tensor here, and for that of row numbers.
const (
	float32Kind = 6
	int64Kind   = 4
)

// handle is libtorch's pointer to a tensor.
type handle = libtch.Ctensor

// Tensor is a float32 array on the session's device.
type Tensor struct {
	session *Session
	scope   *scope
	handle  handle // nil once freed
	shape   []int  // nil until asked for

	// What [Grad] needs to know, and libtorch does not tell.
	tapeLen  int     // when it was made: it cannot feed earlier passes
	leaf     bool    // it was made by Leaf
	reshapes *Tensor // the tensor of which it is a differentiable Reshape
}

// op makes one libtch call, and gives its result to the current scope.
func (s *Session) op(call func(out *handle)) *Tensor {
	var out handle
	call(&out)
	check()
	t := &Tensor{session: s, handle: out, tapeLen: len(s.tape)}
	t.moveTo(s.scope)
	return t
}

func (t *Tensor) moveTo(owner *scope) {
	t.scope, owner.tensors = owner, append(owner.tensors, t)
}

// c returns the handle to pass to libtch.
func (t *Tensor) c() handle {
	if t.handle == nil {
		failf("a tensor was used after its scope ended")
	}
	return t.handle
}

func handles(tensors []*Tensor) []handle {
	hs := make([]handle, len(tensors))
	for i, t := range tensors {
		hs[i] = t.c()
	}
	return hs
}

// Keep hands a tensor made in the current scope to the enclosing one. The fast
// layers' part of a graph cannot follow, so detach what they made.
func (t *Tensor) Keep() *Tensor {
	current := t.session.scope
	if t.scope != current || current.outer == nil {
		return t
	}
	if t.tapeLen > current.tapeLen && libtch.AtRequiresGrad(t.c()) {
		failf("a network's output must be detached before it outlives its scope")
	}
	t.tapeLen, t.reshapes = min(t.tapeLen, current.tapeLen), nil
	t.moveTo(current.outer)
	return t
}

// Floats copies data into a new tensor.
func (s *Session) Floats(data []float32, shape ...int) *Tensor {
	if len(data) != sizes.Product(shape) || len(data) == 0 || len(shape) == 0 {
		failf("%d values cannot make a tensor of shape %v", len(data), shape)
	}
	return s.copyOf(unsafe.Pointer(&data[0]), shape, 4, float32Kind)
}

// index copies row numbers into a tensor that only libtorch may read.
func (s *Session) index(rows []int) *Tensor {
	return s.copyOf(unsafe.Pointer(&int64s(rows)[0]), []int{len(rows)}, 8, int64Kind)
}

func (s *Session) copyOf(data unsafe.Pointer, shape []int, width uint, kind int) *Tensor {
	host := s.op(func(out *handle) {
		*out = libtch.AtTensorOfData(data, int64s(shape), uint(len(shape)), width, kind)
	})
	if s.device == cpu {
		return host
	}
	return s.op(func(out *handle) { libtch.AtgTo(out, host.c(), s.device) })
}

// Zeros returns a tensor of zeros.
func (s *Session) Zeros(shape ...int) *Tensor { return s.filled(libtch.AtgZeros, shape) }

// Randn returns a tensor of standard normal values.
func (s *Session) Randn(shape ...int) *Tensor { return s.filled(libtch.AtgRandn, shape) }

func (s *Session) filled(f func(*handle, []int64, int, int32, int32), shape []int) *Tensor {
	t := s.op(func(out *handle) { f(out, int64s(shape), len(shape), float32Kind, s.device) })
	t.shape = slices.Clone(shape)
	return t
}

// Shape returns the length of each axis. It is empty for a scalar.
func (t *Tensor) Shape() []int {
	if t.shape == nil {
		t.shape = make([]int, libtch.AtDim(t.c()))
		lengths := int64s(t.shape)
		libtch.AtShape(t.c(), unsafe.Pointer(&lengths[0]))
		check()
		for i := range t.shape {
			t.shape[i] = int(lengths[i])
		}
	}
	return slices.Clone(t.shape)
}

// Floats returns a copy of the values, in row-major order.
func (t *Tensor) Floats() []float32 {
	data := make([]float32, sizes.Product(t.Shape()))
	if len(data) > 0 {
		libtch.AtCopyData(t.c(), unsafe.Pointer(&data[0]), uint(len(data)), 4)
		check()
	}
	return data
}

// Stored returns a copy for a run folder.
func (t *Tensor) Stored() runfolder.Tensor {
	return runfolder.Tensor{Shape: t.Shape(), Data: t.Floats()}
}

// Item returns the value of a tensor that has just one.
func (t *Tensor) Item() float64 {
	data := t.Floats()
	if len(data) != 1 {
		failf("a tensor of shape %v is not a single value", t.Shape())
	}
	return float64(data[0])
}

// memory returns the values of a tensor on the CPU in row-major order: in
// place if they are contiguous, and otherwise from a copy in the current scope.
func (t *Tensor) memory() []float32 {
	if !libtch.AtIsContiguous(t.c()) {
		t = t.Detach().unary(libtch.AtgContiguous)
	}
	return unsafe.Slice((*float32)(libtch.AtDataPtr(t.c())), sizes.Product(t.Shape()))
}

// int64s converts a list for libtch, which takes the address of its first
// entry even when the length that it is given is zero.
func int64s(values []int) []int64 {
	converted := make([]int64, max(len(values), 1))
	for i, v := range values {
		converted[i] = int64(v)
	}
	return converted
}

func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
