package generator

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

var kinds = []Kind{Gaussian, Line}

func drawTask(t *rapid.T) Task {
	kind := rapid.SampledFrom(kinds).Draw(t, "kind")
	return kind.Training(rapid.Uint64().Draw(t, "seed")).Task(rapid.IntMin(0).Draw(t, "number"))
}

func drawBoundary(t *rapid.T) Boundary {
	var b Boundary
	for i := range b {
		b[i] = float64(rapid.IntRange(-20, 20).Draw(t, "weight")) / 4
	}
	return b
}

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.6g, want %.6g ± %g", name, got, want, tolerance)
	}
}

func TestParseKind(t *testing.T) {
	if kind, err := ParseKind("line"); kind != Line || err != nil {
		t.Errorf(`ParseKind("line") = %q, %v`, kind, err)
	}
	if _, err := ParseKind("spiral"); err == nil {
		t.Error("an unknown kind was accepted")
	}
}

func TestTasksRepeatAndSourcesShareNone(t *testing.T) {
	seen := map[Point]bool{}
	for _, source := range []Source{
		Gaussian.Training(0), Gaussian.Training(1), Gaussian.Validation(), Gaussian.Test(), Line.Test(),
	} {
		for number, task := range source.Tasks(0, 3) {
			again := source.Task(number)
			if !slices.Equal(task.InHand, again.InHand) || !slices.Equal(task.Oracle(), again.Oracle()) {
				t.Errorf("%v: task %d changed between draws", source, number)
			}
			for _, p := range append(task.Oracle()[:10], task.InHand...) {
				if seen[p] {
					t.Fatalf("%v: task %d repeats the point %v", source, number, p)
				}
				seen[p] = true
			}
		}
	}
}

func TestClassesAreBalancedAndShuffled(t *testing.T) {
	const tasks = 400
	var labelSums [InHandRows]float64
	for _, task := range Gaussian.Validation().Tasks(0, tasks) {
		near(t, "share of positive rows", Boundary{0, 0, 1}.Accuracy(task.InHand), 0.5, 0)
		for row, p := range task.InHand {
			labelSums[row] += p.Y
		}
	}
	// If a row's label is a fair coin, its sum over the tasks has variance tasks.
	near(t, "variance of a row's label sum", stat.Variance(labelSums[:], nil), tasks, 0.2*tasks)
}

func TestGaussianVariances(t *testing.T) {
	task := Gaussian.Validation().Task(0)
	variance := func(points []Point) float64 {
		var x1 []float64
		for _, p := range points {
			if p.Y > 0 {
				x1 = append(x1, p.X1)
			}
		}
		return stat.Variance(x1, nil)
	}
	near(t, "in-hand variance", variance(task.InHand), 1, 0.2)
	near(t, "oracle variance", variance(task.Oracle()), 3, 0.15)
}

func TestLinesLieFiveApartRoundTheBayesBoundary(t *testing.T) {
	for _, task := range Line.Validation().Tasks(0, 20) {
		b := task.Bayes()
		for _, p := range task.InHand[:20] {
			near(t, "distance", b.Margin(p)/math.Hypot(b[0], b[1]), 2.5, 1e-9)
			near(t, "x1", p.X1, 0, 5)
		}
	}
}

func TestExpectedAccuracyMatchesTheOracleSetAndPeaksAtBayes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		task, b := drawTask(t), drawBoundary(t)
		expected, counted := task.ExpectedAccuracy(b), b.Accuracy(task.Oracle())
		if !(math.Abs(expected-counted) < 0.022) { // six standard errors
			t.Errorf("closed form %g, counted %g", expected, counted)
		}
		if best := task.ExpectedAccuracy(task.Bayes()); expected > best+1e-12 {
			t.Errorf("%v scores %g, above Bayes at %g", b, expected, best)
		}
	})
}

func TestInputRows(t *testing.T) {
	tasks := Line.Validation().Tasks(0, 2)
	data, p := Input(tasks), tasks[1].InHand[999]
	if want := []float32{float32(p.X1), float32(p.X2), 1, float32(p.Y)}; !slices.Equal(data[7996:], want) {
		t.Errorf("the last row is %v, want %v", data[7996:], want)
	}
}
