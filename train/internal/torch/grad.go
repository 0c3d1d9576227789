//go:build libtorch

package torch

import "github.com/sugarme/gotch/libtch"

// Grad returns the gradient of a scalar loss with respect to each of wrt: zeros
// where the loss does not depend on it. The graph lasts until its scope ends,
// so it may be differentiated again.
func Grad(loss *Tensor, wrt ...*Tensor) []*Tensor {
	s := loss.session
	grads := make([]handle, len(wrt))
	libtch.AtRunBackward(&handles([]*Tensor{loss})[0], 1, &handles(wrt)[0], len(wrt), &grads[0], 1, 0)
	check()
	result := make([]*Tensor, len(wrt))
	for i, grad := range grads {
		result[i] = s.op(func(out *handle) { *out = grad })
		if !libtch.AtDefined(grad) {
			result[i] = wrt[i].unary(libtch.AtgZerosLike)
		}
	}
	return result
}

// GradFrom is [Grad] for a loss whose gradient at outputs[i] is seeds[i].
func GradFrom(outputs, seeds []*Tensor, wrt ...*Tensor) []*Tensor {
	loss := outputs[0].Mul(seeds[0]).Sum()
	for i := 1; i < len(outputs); i++ {
		loss = loss.Add(outputs[i].Mul(seeds[i]).Sum())
	}
	return Grad(loss, wrt...)
}

// GradEach differentiates several losses, each with respect to its own slice of
// x, which is [batch, len(seeds), ...]. Loss i has the gradient seeds[i] at
// output, and slice [:, i] of the result is its gradient at x[:, i].
func GradEach(output *Tensor, seeds []*Tensor, x *Tensor) *Tensor {
	slices := make([]*Tensor, len(seeds))
	for i, seed := range seeds {
		slices[i] = GradFrom([]*Tensor{output}, []*Tensor{seed}, x)[0].Narrow(1, i, 1)
	}
	return Cat(1, slices...)
}
