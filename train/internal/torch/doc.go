// Package torch is the training backend: tensors with automatic differentiation
// on libtorch, and the layer interface of package nn on top of them. It is the
// only package that imports gotch, and it needs the build tag libtorch.
//
// All work happens inside [Run], on its goroutine. Operations return no errors:
// the first to fail ends the session, and Run returns the cause. A tensor is
// freed when the innermost [Session.Scope] that made it ends.
//
// On the CPU, convolutions and large linear layers run in package lanes.
//
// Only gotch's libtch package is used. The layers above it free tensors from
// finalizers, and their initialisers differ from PyTorch's.
package torch
