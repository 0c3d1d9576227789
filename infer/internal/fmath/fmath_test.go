package fmath

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"testing"
)

var functions = []struct {
	name      string
	got, want func(float64) float64
}{
	{"Exp", Exp, func(x float64) float64 { return math.Exp(x/2) * math.Exp(x/2) }},
	{"Expm1", Expm1, math.Expm1},
	{"Log", Log, math.Log},
	{"Log1p", Log1p, math.Log1p},
	{"Erf", Erf, math.Erf},
	{"Sin", Sin, math.Sin},
	{"Cos", Cos, math.Cos},
	{"Tan", Tan, math.Tan},
	{"Asin", Asin, math.Asin},
	{"Acos", Acos, math.Acos},
	{"Atan", Atan, math.Atan},
	{"Sinh", Sinh, math.Sinh},
	{"Cosh", Cosh, math.Cosh},
	{"Tanh", Tanh, math.Tanh},
	{"Asinh", Asinh, math.Asinh},
	{"Acosh", Acosh, math.Acosh},
	{"Atanh", Atanh, math.Atanh},
}

var specials = []float64{
	0, math.Copysign(0, -1), 1, -1, 0.5, -0.5, 2, -2, 3, -3, 65, -65, 1e-300, 1e300, -1e300,
	math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN(),
}

// samples returns the special values, then values of both signs and of every magnitude.
func samples() []float64 {
	random := rand.New(rand.NewPCG(1, 2))
	xs := append([]float64(nil), specials...)
	for range 5000 {
		m := float64(random.Int64()>>10-1<<52) / (1 << 52)
		xs = append(xs, math.Ldexp(m, random.IntN(12)-3), math.Ldexp(m, random.IntN(2000)-1000))
	}
	return xs
}

func agrees(got, want, tolerance float64) bool {
	if want != want || got != got {
		return want != want && got != got
	}
	if want == 0 || math.IsInf(want, 0) {
		return math.Float64bits(got) == math.Float64bits(want)
	}
	return math.Abs(got-want) <= tolerance*math.Abs(want)+1e-320
}

func TestAgreesWithPackageMath(t *testing.T) {
	for _, f := range functions {
		tolerance := 1e-14
		if f.name == "Sin" || f.name == "Cos" || f.name == "Tan" || f.name == "Acos" {
			tolerance = 1e-11 // Package math loses digits near their zeros.
		}
		for _, x := range samples() {
			if got, want := f.got(x), f.want(x); !agrees(got, want, tolerance) {
				t.Errorf("%s(%v) = %v, want %v", f.name, x, got, want)
				break
			}
		}
	}
}

func TestPow(t *testing.T) {
	for _, x := range samples()[:400] {
		for _, y := range append([]float64{0.3, -7.25, 17}, specials...) {
			if got, want := Pow(x, y), math.Pow(x, y); !agrees(got, want, 2e-13) {
				t.Errorf("Pow(%v, %v) = %v, want %v", x, y, got, want)
			}
		}
	}
}

func TestSameBitsEverywhere(t *testing.T) {
	hash := fnv.New64()
	add := func(y float64) {
		if y == y {
			hash.Write(binary.LittleEndian.AppendUint64(nil, math.Float64bits(y)))
		}
	}
	for _, x := range samples() {
		for _, f := range functions {
			add(f.got(x))
		}
		add(Pow(x, 1.7))
	}
	if got, want := hash.Sum64(), uint64(0xa65dbd283067eb69); got != want {
		t.Errorf("hash of all results = %#x, want %#x", got, want)
	}
}
