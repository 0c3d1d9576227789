package kernel

import (
	"math"

	"github.com/moot/moot/infer/internal/fmath"
)

// A Map is a function of one element and of up to two parameters, which its routine's comment
// defines. The elementary functions are within 4 units in the last place.
type Map func(*set) mapRoutine

type mapRoutine = func(dst, src *float32, n int, alpha, beta float32)

// Maps holds the Maps by name.
var Maps = map[string]Map{
	"Abs":         func(s *set) mapRoutine { return s.mapAbs },
	"Neg":         func(s *set) mapRoutine { return s.mapNeg },
	"Floor":       func(s *set) mapRoutine { return s.mapFloor },
	"Ceil":        func(s *set) mapRoutine { return s.mapCeil },
	"Round":       func(s *set) mapRoutine { return s.mapRound },
	"Sqrt":        func(s *set) mapRoutine { return s.mapSqrt },
	"Reciprocal":  func(s *set) mapRoutine { return s.mapReciprocal },
	"Clip":        func(s *set) mapRoutine { return s.mapClip },
	"Exp":         func(s *set) mapRoutine { return s.mapExp },
	"Log":         func(s *set) mapRoutine { return s.mapLog },
	"Tanh":        func(s *set) mapRoutine { return s.mapTanh },
	"Erf":         func(s *set) mapRoutine { return s.mapErf },
	"Sigmoid":     func(s *set) mapRoutine { return s.mapSigmoid },
	"Swish":       func(s *set) mapRoutine { return s.mapSwish },
	"Softplus":    func(s *set) mapRoutine { return s.mapSoftplus },
	"Gelu":        func(s *set) mapRoutine { return s.mapGelu },
	"GeluTanh":    func(s *set) mapRoutine { return s.mapGeluTanh },
	"Selu":        func(s *set) mapRoutine { return s.mapSelu },
	"LeakyRelu":   func(s *set) mapRoutine { return s.mapLeakyRelu },
	"HardSigmoid": func(s *set) mapRoutine { return s.mapHardSigmoid },
	"HardSwish":   func(s *set) mapRoutine { return s.mapHardSwish },
}

// Apply sets dst to the function of src, which it may be.
func (m Map) Apply(dst, src []float32, alpha, beta float32) {
	if len(src) > 0 {
		m(active)(&dst[:len(src)][0], &src[0], len(src), alpha, beta)
	}
}

// Sin sets dst to the sine of src, which it must not overlap.
func Sin(dst, src []float32) { periodic(dst, src, active.mapSin, fmath.Sin) }

// Cos sets dst to the cosine of src, which it must not overlap.
func Cos(dst, src []float32) { periodic(dst, src, active.mapCos, fmath.Cos) }

// periodic corrects the rare elements that are too large for the routine's argument reduction.
func periodic(dst, src []float32, routine mapRoutine, exact func(float64) float64) {
	const limit = 1 << 15
	if len(src) == 0 {
		return
	}
	Maps["Abs"].Apply(dst, src, 0, 0)
	FoldMax.Rows(dst[:1], dst[:len(src)])
	largest := dst[0]
	routine(&dst[0], &src[0], len(src), 0, 0)
	if largest <= limit {
		return
	}
	for i, x := range src {
		if math.Abs(float64(x)) > limit {
			dst[i] = float32(exact(float64(x)))
		}
	}
}

// A Zip is a function of two elements.
type Zip func(*set) zipRoutine

type zipRoutine = func(dst, left, right *float32, rows, n, leftStride, rightStride, leftStep, rightStep int)

// The Zips. ZipMax and ZipMin give NaN if either element is, and otherwise the left of two equal ones.
var (
	ZipAdd  Zip = func(s *set) zipRoutine { return s.zipAdd }
	ZipSub  Zip = func(s *set) zipRoutine { return s.zipSub }
	ZipMul  Zip = func(s *set) zipRoutine { return s.zipMul }
	ZipDiv  Zip = func(s *set) zipRoutine { return s.zipDiv }
	ZipMax  Zip = func(s *set) zipRoutine { return s.zipMax }
	ZipMin  Zip = func(s *set) zipRoutine { return s.zipMin }
	ZipLeak Zip = func(s *set) zipRoutine { return s.zipLeak }
)

// A Matrix is an operand of a Zip. Its element (r, i) is Data[r*Stride+i*Step], and Step is 0 or 1.
type Matrix struct {
	Data         []float32
	Stride, Step int
}

// first returns the matrix's first element, after checking that its last is there.
func (m Matrix) first(rows, n int) *float32 {
	_ = m.Data[(rows-1)*m.Stride+(n-1)*m.Step]
	return &m.Data[0]
}

// Broadcast sets the rows×n matrix dst, which may be an operand, to the function of left and right.
func (z Zip) Broadcast(dst []float32, left, right Matrix, rows, n int) {
	z(active)(&dst[:rows*n][0], left.first(rows, n), right.first(rows, n), rows, n, left.Stride, right.Stride, left.Step, right.Step)
}

// Apply sets dst, which must not be empty, to the function of the first len(dst) elements of left and right.
func (z Zip) Apply(dst, left, right []float32) {
	z(active)(&dst[0], &left[:len(dst)][0], &right[:len(dst)][0], 1, len(dst), 0, 0, 1, 1)
}

// PerRow combines each row of src, whose length is n, with one of values.
func (z Zip) PerRow(dst, src, values []float32, n int) {
	z.Broadcast(dst, Matrix{src, n, 1}, Matrix{values, 1, 0}, len(src)/n, n)
}

// Choose sets the rows×n matrix dst to yes where condition is not 0, and to no elsewhere.
func Choose(dst []float32, condition, yes, no Matrix, rows, n int) {
	zipThree(active.zipChoose, dst, condition, yes, no, rows, n)
}

// Affine sets the rows×n matrix dst to x·scale + shift, rounded once.
func Affine(dst []float32, x, scale, shift Matrix, rows, n int) {
	zipThree(active.zipAffine, dst, x, scale, shift, rows, n)
}

type threeWayRoutine = func(dst, a, b, c *float32, rows, n, aStride, bStride, cStride, aStep, bStep, cStep int)

func zipThree(routine threeWayRoutine, dst []float32, a, b, c Matrix, rows, n int) {
	routine(&dst[:rows*n][0], a.first(rows, n), b.first(rows, n), c.first(rows, n), rows, n, a.Stride, b.Stride, c.Stride, a.Step, b.Step, c.Step)
}
