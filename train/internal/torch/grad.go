//go:build libtorch

package torch

import (
	"slices"

	"github.com/sugarme/gotch/libtch"

	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/train/internal/lanes"
)

// Grad returns the gradient of a scalar loss with respect to each of wrt: zeros
// where the loss does not depend on it. The graph lasts until its scope ends,
// so it may be differentiated again, but not after the weights have changed.
// Gradients may share memory with each other and with seeds: do not overwrite them.
//
// The gradient is carried back as far as it can go, wanted or not: cut it short
// with [Tensor.Leaf].
func Grad(loss *Tensor, wrt ...*Tensor) []*Tensor {
	b := newBackprop(wrt)
	b.differentiate(loss)
	return b.finish()
}

// GradFrom is [Grad] for a loss whose gradient at outputs[i] is seeds[i].
func GradFrom(outputs, seeds []*Tensor, wrt ...*Tensor) []*Tensor {
	b := newBackprop(wrt)
	b.seed(outputs, seeds)
	return b.finish()
}

// GradEach differentiates several losses, each with respect to its own slice of
// x, which is [batch, len(seeds), ...]. Loss i has the gradient seeds[i] at
// output, and slice [:, i] of the result is its gradient at x[:, i]. Where x is
// a leaf that feeds a convolution, the other slices are never computed.
func GradEach(output *Tensor, seeds []*Tensor, x *Tensor) *Tensor {
	parts := make([]*Tensor, len(seeds))
	for i, seed := range seeds {
		x.session.Scope(func() {
			b := newBackprop([]*Tensor{x})
			b.part = &part{of: x, index: i, count: len(seeds)}
			b.seed([]*Tensor{output}, []*Tensor{seed})
			b.unwind()
			if whole := b.grads[x]; whole != nil {
				b.part.grad = plus(b.part.grad, whole.Narrow(1, i, 1).unary(libtch.AtgContiguous))
			}
			if b.part.grad == nil {
				b.part.grad = x.session.Zeros(b.part.shape()...)
			}
			parts[i] = b.part.grad.Keep()
		})
	}
	return Cat(1, parts...)
}

// A backprop is one backward pass. It alternates between libtorch, which takes
// a gradient as far as the outputs of fusions, and the engine, which takes it
// across the latest of those.
type backprop struct {
	session *Session
	wrt     []*Tensor
	tape    []*fusion           // those still to cross
	grads   map[*Tensor]*Tensor // has a key for each of wrt and each output of the tape
	part    *part
}

// A part is the one slice of a tensor, along axis 1, whose gradient is wanted.
type part struct {
	of           *Tensor
	index, count int
	grad         *Tensor
}

func (p *part) shape() []int { return slices.Replace(p.of.Shape(), 1, 2, 1) }

func newBackprop(wrt []*Tensor) *backprop {
	s := wrt[0].session
	b := &backprop{session: s, wrt: wrt, grads: map[*Tensor]*Tensor{}}
	first := len(s.tape)
	for _, t := range wrt {
		b.grads[t], first = nil, min(first, t.tapeLen)
	}
	b.tape = s.tape[first:]
	for _, f := range b.tape {
		b.grads[f.out] = nil
	}
	return b
}

func plus(sum, t *Tensor) *Tensor {
	if sum == nil {
		return t
	}
	return sum.Add(t)
}

func (b *backprop) add(t, grad *Tensor) {
	if sum, wanted := b.grads[t]; wanted {
		b.grads[t] = plus(sum, grad)
	}
}

func (b *backprop) seed(outputs, seeds []*Tensor) {
	var roots []*Tensor
	for i, output := range outputs {
		seed, views := seeds[i].Detach(), output.views()
		if !views[len(views)-1].leaf || sizes.Product(seed.Shape()) != sizes.Product(output.Shape()) {
			roots = append(roots, output.Mul(seed))
			continue
		}
		for _, t := range views { // libtorch would only copy it about
			b.add(t, seed.Reshape(t.Shape()...))
		}
	}
	if len(roots) > 0 {
		b.differentiate(roots...)
	}
}

// views lists t, and then each tensor of which the last is a reshaping.
func (t *Tensor) views() (views []*Tensor) {
	for ; t != nil; t = t.reshapes {
		views = append(views, t)
	}
	return views
}

// differentiate has libtorch add the gradient of the sum of all values in roots.
func (b *backprop) differentiate(roots ...*Tensor) {
	targets := slices.Clone(b.wrt)
	for _, f := range b.tape {
		targets = append(targets, f.out)
	}
	grads := make([]handle, len(targets))
	libtch.AtRunBackward(&handles(roots)[0], len(roots), &handles(targets)[0], len(targets), &grads[0], 1, 0)
	check()
	added := map[*Tensor]bool{} // a tensor may be listed twice
	for i, t := range targets {
		grad := b.session.op(func(out *handle) { *out = grads[i] })
		if libtch.AtDefined(grad.c()) && !added[t] {
			b.add(t, grad)
			added[t] = true
		}
	}
}

func (b *backprop) finish() []*Tensor {
	b.unwind()
	result := make([]*Tensor, len(b.wrt))
	for i, t := range b.wrt {
		if result[i] = b.grads[t]; result[i] == nil {
			result[i] = t.unary(libtch.AtgZerosLike)
		}
	}
	return result
}

func (b *backprop) unwind() {
	for len(b.tape) > 0 {
		f := b.tape[len(b.tape)-1]
		b.tape = b.tape[:len(b.tape)-1]
		if b.grads[f.out] != nil {
			b.cross(f)
		}
	}
}

// cross takes the gradient at a fusion's output to its parameters and its input.
func (b *backprop) cross(f *fusion) {
	request, paramGrads := b.requestParams(f)
	dy := b.grads[f.out].memory()
	views := f.in.views()
	source, shape := views[len(views)-1], f.in.Shape()
	request.To = shape[1]
	p := b.part
	partial := p != nil && !f.whole && source == p.of && source.leaf && shape[1]%p.count == 0 && shape[0] == source.Shape()[0]
	if partial {
		width := shape[1] / p.count
		request.From, request.To, shape = p.index*width, (p.index+1)*width, p.shape()
	}
	var dx *Tensor
	if libtch.AtRequiresGrad(f.in.c()) {
		dx = b.session.filled(libtch.AtgEmpty, shape)
		request.DX = dx.memory()
	}
	if dx != nil || len(paramGrads) > 0 {
		f.pass.Backward(dy, request)
	}
	for _, pair := range paramGrads {
		b.add(pair[0], pair[1])
	}
	switch {
	case dx == nil:
	case partial:
		p.grad = plus(p.grad, dx)
	default:
		b.seed([]*Tensor{f.in}, []*Tensor{dx})
	}
}

// requestParams makes room for the wanted gradients of a fusion's parameters,
// and returns each such parameter with its gradient.
func (b *backprop) requestParams(f *fusion) (request lanes.Request, pairs [][2]*Tensor) {
	room := func(param *Tensor) []float32 {
		if _, wanted := b.grads[param]; !wanted {
			return nil
		}
		grad := b.session.filled(libtch.AtgEmpty, param.Shape())
		pairs = append(pairs, [2]*Tensor{param, grad})
		return grad.memory()
	}
	request.Params = make([][]lanes.Params, len(f.params))
	for i, branch := range f.params {
		for _, stage := range branch {
			request.Params[i] = append(request.Params[i], stage.memory(room))
		}
	}
	return request, pairs
}
