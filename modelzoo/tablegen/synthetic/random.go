package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// variable holds one quantity's value in every row.
type variable = []float64

type random struct{ *rand.Rand }

func (r random) chance(p float64) bool { return r.Float64() < p }

// scale draws a number between low and high, uniformly in its logarithm.
func (r random) scale(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) }

// count draws a whole number from low to high, uniformly in its logarithm.
func (r random) count(low, high int) int { return int(r.scale(float64(low), float64(high+1))) }

// logNormal draws a positive factor whose logarithm has the given deviation.
func (r random) logNormal(deviation float64) float64 { return math.Exp(deviation * r.NormFloat64()) }

// pick draws an index with the given odds.
func (r random) pick(odds []float64) int {
	left := r.Float64() * floats.Sum(odds)
	for i, o := range odds {
		if left -= o; left < 0 {
			return i
		}
	}
	return len(odds) - 1
}

// odds draws n odds, equal if unevenness is 0.
func (r random) odds(n int, unevenness float64) []float64 {
	return fill(n, func(int) float64 { return r.logNormal(unevenness) })
}

func (r random) normal(n int) variable {
	return fill(n, func(int) float64 { return r.NormFloat64() })
}

// mix returns a standardised sum of variables, with normal weights times the given strengths.
func (r random) mix(variables []variable, strengths []float64) variable {
	sum := make(variable, len(variables[0]))
	for i, v := range variables {
		if strengths[i] != 0 {
			floats.AddScaled(sum, strengths[i]*r.NormFloat64(), v)
		}
	}
	return standardise(sum)
}

// noisy returns a standardised copy of v with normal noise of the given deviation added.
func (r random) noisy(v variable, deviation float64) variable {
	return standardise(fill(len(v), func(i int) float64 { return v[i] + deviation*r.NormFloat64() }))
}

// bent passes v through a random nonlinear function.
func (r random) bent(v variable) variable {
	functions := []func(float64) float64{
		math.Tanh, math.Tanh, math.Sin, math.Abs,
		func(x float64) float64 { return max(x, 0) },
		func(x float64) float64 { return max(-x, 0) },
		func(x float64) float64 { return math.Copysign(1, x) },
		func(x float64) float64 { return math.Exp(-x * x / 2) },
	}
	f, gain, shift := functions[r.IntN(len(functions))], r.scale(0.7, 2), 0.7*r.NormFloat64()
	return standardise(fill(len(v), func(i int) float64 { return f(gain * (v[i] + shift)) }))
}

// cut grades v into bands whose sizes follow the given odds.
func cut(v variable, odds []float64) []int {
	sorted := slices.Sorted(slices.Values(v))
	below := floats.CumSum(make([]float64, len(odds)), odds)
	edges := fill(len(odds)-1, func(k int) float64 { return sorted[int(below[k]/below[len(odds)-1]*float64(len(v)-1))] })
	return fill(len(v), func(i int) int {
		band, _ := slices.BinarySearch(edges, v[i])
		return band
	})
}

// standardise moves v to mean 0 and, unless it is constant, variance 1.
func standardise(v variable) variable {
	mean, deviation := stat.PopMeanStdDev(v, nil)
	floats.AddConst(-mean, v)
	if deviation > 1e-9 {
		floats.Scale(1/deviation, v)
	}
	return v
}

func fill[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}
