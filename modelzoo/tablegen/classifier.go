package tablegen

import "github.com/moot/moot/modelzoo/algebra"

// Output is what the generator emits, as matrices of type M: two classifiers of the same features.
type Output[M any] struct {
	Full   Full[M]
	Linear Line[M]
}

// Full is a classifier whose logits are the sum of those of a line and some kernels.
type Full[M any] struct {
	Line    Line[M]
	Kernels [kernelStages]Kernel[M]
}

// Line gives logits that are linear in the features.
type Line[M any] struct {
	Weights M // [features, classes]
	Bias    M // [1, classes]
}

// Kernel gives logits that weigh a row's likeness to each centre. Likeness is
// exp(Softness − √(distance² + Softness²)): a cusp when Softness is small, a bell when it is large.
// Distance is measured between embeddings: the features times Scales, and beside them their
// products with Directions.
type Kernel[M any] struct {
	Scales     M // [1, features]
	Directions M // [features, classes]
	Points     M // [features + classes, centres]: −2 times the embedded centres
	Offsets    M // [1, centres]: their squared lengths
	Softness   M // [1, 1]
	Weights    M // [centres, classes]
}

// Logits applies the classifier to features x, [rows, features].
func Logits(f Full[algebra.Matrix], x algebra.Matrix) algebra.Matrix {
	logits := LineLogits(f.Line, x)
	for _, k := range f.Kernels {
		logits = logits.Add(likeness(k, softDistances(k, x)).Dot(k.Weights))
	}
	return logits
}

// LineLogits is [Logits] for a linear classifier.
func LineLogits(l Line[algebra.Matrix], x algebra.Matrix) algebra.Matrix {
	return x.Dot(l.Weights).Add(l.Bias)
}

func embed(k Kernel[matrix], x matrix) matrix { return x.Mul(k.Scales).Beside(x.Dot(k.Directions)) }

// softDistances returns √(distance² + Softness²), [rows, centres].
func softDistances(k Kernel[matrix], x matrix) matrix {
	z := embed(k, x)
	squares := z.Dot(k.Points).Add(k.Offsets).Add(z.Square().RowSums()).Relu() // Rounding may pass below 0.
	return squares.Add(k.Softness.Square()).Sqrt()
}

func likeness(k Kernel[matrix], softDistances matrix) matrix {
	return k.Softness.Sub(softDistances).Exp()
}
