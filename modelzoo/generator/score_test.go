package generator

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSVMMatchesScikitLearn(t *testing.T) {
	// LinearSVC(tol=1e-12) of scikit-learn 1.9.1, fitted to the centred points.
	for source, want := range map[Source]Boundary{
		Gaussian.Validation(): {1.68035598, -0.70555636, 7.00824929},
		Line.Validation():     {0.23394238, 0.32440749, 1.91412824},
	} {
		for i, got := range FitSVM(source.Task(0).InHand) {
			near(t, string(source.kind)+" weight", got, want[i], 1e-7)
		}
	}
}

func TestSVMReachesTheMinimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		problem := svmProblem(drawTask(t).InHand)
		best := problem.minimise()
		moved := best
		for i, step := range drawBoundary(t) {
			moved[i] += 1e-4 * step
		}
		if problem.cost(moved) < problem.cost(best)-1e-10 {
			t.Errorf("%v costs less than %v", moved, best)
		}
	})
}

// bisect is a generator written by hand: it bisects the means of the two classes.
func bisect(data []float32, _ int) ([]float32, error) {
	var mean []float32
	for task := range slices.Chunk(data, InHandRows*RowSize) {
		centres := clusters{}
		for row := range slices.Chunk(task, RowSize) {
			centre := &centres[class(Point{Y: float64(row[3])})]
			centre.X1 += float64(row[0]) / (InHandRows / 2)
			centre.X2 += float64(row[1]) / (InHandRows / 2)
		}
		b := centres.bayes()
		mean = append(mean, float32(b[0]), float32(b[1]), float32(b[2]))
	}
	return mean, nil
}

func constant(value float32) Func {
	return func(_ []float32, batch int) ([]float32, error) {
		return slices.Repeat([]float32{value}, batch*BoundarySize), nil
	}
}

func TestScore(t *testing.T) {
	const tasks = 420 // not a whole number of batches
	report, err := Score(t.Context(), func(data []float32, batch int) ([]float32, error) {
		near(t, "batch", float64(batch), scoreBatch, 0)
		return bisect(data, batch)
	}, Gaussian.Validation(), tasks)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "Bayes in hand", report.Bayes.InHand, 0.974, 0.012)
	near(t, "Bayes on the oracle set", report.Bayes.Oracle, 0.934, 0.017)
	near(t, "bisector", report.Generator.Oracle, report.Bayes.Oracle, 0.0005)
	near(t, "SVM", report.SVM.Oracle, report.Bayes.Oracle-0.001, 0.0009)
}

func TestZeroBoundaryScoresChance(t *testing.T) {
	report, err := Score(t.Context(), constant(0), Line.Validation(), 4)
	want := `4 line tasks            in hand   oracle
generator                50.00%   50.00%
linear SVM per task     100.00%  100.00%
Bayes classifier        100.00%  100.00%
`
	if err != nil || report.String() != want {
		t.Errorf("got %v\n%swant\n%s", err, report, want)
	}
}

func TestScoreRefuses(t *testing.T) {
	for name, f := range map[string]Func{
		"a failure":    func([]float32, int) ([]float32, error) { return nil, errors.New("failed") },
		"short output": func([]float32, int) ([]float32, error) { return make([]float32, 5), nil },
		"NaN":          constant(float32(math.NaN())),
		"infinity":     constant(float32(math.Inf(1))),
	} {
		if _, err := Score(t.Context(), f, Gaussian.Validation(), 2); err == nil {
			t.Errorf("%s was scored", name)
		}
	}
	if _, err := Score(t.Context(), bisect, Gaussian.Validation(), 0); err == nil {
		t.Error("no tasks were scored")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Score(ctx, bisect, Gaussian.Validation(), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled score gave %v", err)
	}
}
