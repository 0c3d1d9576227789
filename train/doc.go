// Package train runs training schemes on libtorch.
//
// A [Scheme] turns a user's settings into a [Job], whose [Trainer] knows how to
// take one step. This package does the rest: the command line, the run folder,
// the [Loop] and its hooks, the optimisers, and exact resumption.
//
// Resumption is exact because nothing carries over from step to step but the
// weights, the optimisers and the loop's [State]: every random number derives
// from the seed and the step's number.
//
// The loop and its hooks build anywhere. The rest needs the build tag libtorch.
package train
