package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

const testAlpha, testBeta = 0.25, 0.75

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func ifNegative(x, then float64) float64 {
	if x < 0 {
		return then
	}
	return x
}

// mapReferences give each Map's true value, and the absolute error allowed besides 4 units in the last place.
var mapReferences = map[string]struct {
	want  func(x float64) float64
	slack float64
}{
	"Abs":         {want: math.Abs},
	"Neg":         {want: func(x float64) float64 { return -x }},
	"Floor":       {want: math.Floor},
	"Ceil":        {want: math.Ceil},
	"Round":       {want: math.RoundToEven},
	"Sqrt":        {want: math.Sqrt},
	"Reciprocal":  {want: func(x float64) float64 { return 1 / x }},
	"Clip":        {want: func(x float64) float64 { return min(max(x, testAlpha), testBeta) }},
	"Exp":         {want: math.Exp},
	"Log":         {want: math.Log},
	"Tanh":        {want: math.Tanh},
	"Erf":         {want: math.Erf},
	"LeakyRelu":   {want: func(x float64) float64 { return ifNegative(x, testAlpha*x) }},
	"Selu":        {want: func(x float64) float64 { return testBeta * ifNegative(x, testAlpha*math.Expm1(x)) }},
	"HardSigmoid": {want: func(x float64) float64 { return min(max(testAlpha*x+testBeta, 0), 1) }},
	"HardSwish":   {want: func(x float64) float64 { return x * min(max(testAlpha*x+testBeta, 0), 1) }},
	"Sigmoid":     {logistic, 1e-38},
	"Swish":       {func(x float64) float64 { return x * logistic(testAlpha*x) }, 1e-35},
	"Softplus":    {func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }, 1e-38},
	"Gelu":        {func(x float64) float64 { return max(x, 0) - min(math.Abs(x), 50)*math.Erfc(math.Abs(x)/math.Sqrt2)/2 }, 2e-8},
	"GeluTanh":    {func(x float64) float64 { return x * logistic(2*math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)) }, 2e-8},
}

var awkward = []float32{
	0, float32(math.Copysign(0, -1)), 1, -1, 0.5, 1.5, -2.5, 88.7, 88.8, -87.5, -103.9, -104.1, 1e-45, 1e-39, -1e-39,
	math.MaxFloat32, -math.MaxFloat32, float32(math.Inf(1)), float32(math.Inf(-1)), nan,
}

// everyMagnitude returns awkward values, random bit patterns, and values where activations bend.
func everyMagnitude() []float32 {
	source := rand.New(rand.NewPCG(1, 0))
	xs := append([]float32(nil), awkward...)
	for range 10000 {
		xs = append(xs, math.Float32frombits(source.Uint32()), float32(math.Ldexp(source.Float64()-0.5, source.IntN(12)-3)))
	}
	return xs
}

// checkFunction checks the accuracy of apply, and that an element's bits depend neither on the set nor on its position.
func checkFunction(t *testing.T, apply func(dst, src []float32), want func(float64) float64, slack float64) {
	xs := everyMagnitude()
	ys, own := make([]float32, len(xs)), make([]float64, len(xs))
	apply(ys, xs)
	for i, x := range xs {
		exact := want(float64(x))
		own[i] = float64(ys[i])
		unit := max(math.Ldexp(1, math.Ilogb(exact)-23), math.SmallestNonzeroFloat32)
		near := !math.IsInf(exact, 0) && math.Abs(own[i]-exact) <= 4*unit+slack
		if !near && ys[i] != float32(exact) && (!math.IsNaN(exact) || !math.IsNaN(own[i])) {
			t.Fatalf("f(%v) = %v, want %v", x, ys[i], exact)
		}
	}
	checkEverySet(t, own, 0, func(dst []float32) { apply(dst, xs) })
	for n := range 2*64 + 4 {
		checkEverySet(t, own[n:2*n], 0, func(dst []float32) { apply(dst, xs[n:2*n]) })
	}
}

func TestMaps(t *testing.T) {
	for name, m := range Maps {
		t.Run(name, func(t *testing.T) {
			reference := mapReferences[name]
			checkFunction(t, func(dst, src []float32) { m.Apply(dst, src, testAlpha, testBeta) }, reference.want, reference.slack)
		})
	}
	t.Run("Sin", func(t *testing.T) { checkFunction(t, Sin, math.Sin, 0) })
	t.Run("Cos", func(t *testing.T) { checkFunction(t, Cos, math.Cos, 0) })
}

// drawMatrix returns an operand that may repeat along either axis, with some awkward values.
func drawMatrix(t *rapid.T, rows, n int) Matrix {
	m := Matrix{Step: rapid.IntRange(0, 1).Draw(t, "step"), Stride: rapid.SampledFrom([]int{0, 1, n, n + 3}).Draw(t, "stride")}
	m.Data = random(rapid.Uint64().Draw(t, "seed"), (rows-1)*m.Stride+(n-1)*m.Step+1)
	for range 3 {
		m.Data[rapid.IntRange(0, len(m.Data)-1).Draw(t, "at")] = rapid.SampledFrom(awkward).Draw(t, "value")
	}
	return m
}

func TestZips(t *testing.T) {
	two := func(z Zip) func([]float32, Matrix, Matrix, Matrix, int, int) {
		return func(dst []float32, a, b, _ Matrix, rows, n int) { z.Broadcast(dst, a, b, rows, n) }
	}
	for name, c := range map[string]struct {
		apply func(dst []float32, a, b, c Matrix, rows, n int)
		want  func(a, b, c float32) float32
	}{
		"Add":    {two(ZipAdd), func(a, b, _ float32) float32 { return a + b }},
		"Sub":    {two(ZipSub), func(a, b, _ float32) float32 { return a - b }},
		"Mul":    {two(ZipMul), func(a, b, _ float32) float32 { return a * b }},
		"Div":    {two(ZipDiv), func(a, b, _ float32) float32 { return a / b }},
		"Max":    {two(ZipMax), func(a, b, _ float32) float32 { return max(a, b) }},
		"Min":    {two(ZipMin), func(a, b, _ float32) float32 { return min(a, b) }},
		"Leak":   {two(ZipLeak), func(a, b, _ float32) float32 { return choose(a < 0, a*b, a) }},
		"Choose": {Choose, func(a, b, c float32) float32 { return choose(a != 0, b, c) }},
		"Affine": {Affine, FMA},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			rows, n := rapid.IntRange(1, 4).Draw(t, "rows"), rapid.IntRange(1, 67).Draw(t, "n")
			x, y, z := drawMatrix(t, rows, n), drawMatrix(t, rows, n), drawMatrix(t, rows, n)
			want := make([]float64, rows*n)
			for i := range want {
				at := func(m Matrix) float32 { return m.Data[i/n*m.Stride+i%n*m.Step] }
				want[i] = float64(c.want(at(x), at(y), at(z)))
			}
			checkEverySet(t, want, 0, func(dst []float32) { c.apply(dst, x, y, z, rows, n) })
		}))
	}
}
