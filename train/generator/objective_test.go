package generator

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/moot/moot/modelzoo/generator"
)

func flat(p policy) []float64 { return append(p.mean[:], p.stddev[:]...) }

// evaluate uses the same noise on every call, so that differences are smooth.
func evaluate(o objective, task generator.Task, p policy) (float64, policy) {
	return o(rand.New(rand.NewPCG(1, 2)), task, p)
}

// checkGradient compares an objective's gradient with central differences of its loss.
func checkGradient(t *testing.T, o objective, step, tolerance float64) {
	t.Helper()
	for _, kind := range []generator.Kind{generator.Gaussian, generator.Line} {
		task := kind.Validation().Task(0)
		p := policy{generator.Boundary{0.4, -0.1, 0.3}, generator.Boundary{0.2, 0.3, 0.5}}
		want := fd.Gradient(nil, func(x []float64) float64 {
			loss, _ := evaluate(o, task, policy{generator.Boundary(x[:3]), generator.Boundary(x[3:])})
			return loss
		}, flat(p), &fd.Settings{Formula: fd.Central, Step: step})
		_, got := evaluate(o, task, p)
		if !(floats.Distance(flat(got), want, 2) < tolerance*floats.Norm(want, 2)) {
			t.Errorf("%s: gradient %.4f, finite differences %.4f", kind, flat(got), want)
		}
	}
}

func TestHingeGradient(t *testing.T) {
	checkGradient(t, hinge(0), 1e-7, 1e-6)
	checkGradient(t, hinge(1), 1e-7, 1e-6)
}

func TestReinforceEstimatesTheGradientOfTheOracleError(t *testing.T) {
	checkGradient(t, reinforce(200_000), 1e-3, 0.03)
}

func TestOnlyAMarginPenalisesTheZeroBoundary(t *testing.T) {
	task := generator.Gaussian.Validation().Task(0)
	for _, margin := range []float64{0, 1} {
		if loss, _ := evaluate(hinge(margin), task, policy{}); math.Abs(loss-margin) > 1e-9 {
			t.Errorf("with margin %g, θ = 0 has loss %g", margin, loss)
		}
	}
}

func TestReinforceSurvivesADeviationOfZero(t *testing.T) {
	task := generator.Gaussian.Validation().Task(0)
	for _, stddev := range []generator.Boundary{{}, {0, 0.1, 0.1}} {
		_, gradient := evaluate(reinforce(10), task, policy{generator.Boundary{0.4, -0.1, 0.3}, stddev})
		if norm := floats.Norm(flat(gradient), 2); !(norm < 10) {
			t.Errorf("deviation %v gives the gradient %v", stddev, gradient)
		}
	}
}
