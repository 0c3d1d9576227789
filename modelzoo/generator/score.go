package generator

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/moot/moot/internal/cores"
)

// TestTasks is the number of tasks behind a reported score. Tasks differ so much
// that a Gaussian mean over this many has a standard error of 0.25 points; the
// distance to Bayes, on the same tasks, is far steadier.
const TestTasks = 2000

// scoreBatch is the most tasks that a Func is given at once.
const scoreBatch = 50

// A Func runs a generator. It takes [Input] for batch tasks, [batch, 1000, 4],
// and returns the mean boundaries, [batch, 3].
type Func func(data []float32, batch int) (mean []float32, err error)

// Boundaries returns the mean boundary that f emits for each task.
func (f Func) Boundaries(tasks []Task) ([]Boundary, error) {
	mean, err := f(Input(tasks), len(tasks))
	if err != nil {
		return nil, err
	}
	if len(mean) != len(tasks)*BoundarySize {
		return nil, fmt.Errorf("the generator returned %d numbers for %d tasks, want %d for each", len(mean), len(tasks), BoundarySize)
	}
	boundaries := make([]Boundary, len(tasks))
	for i := range boundaries {
		b := BoundaryAt(mean, i)
		if sum := b[0] + b[1] + b[2]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, fmt.Errorf("the generator returned the boundary %v, which is not finite", b)
		}
		boundaries[i] = b
	}
	return boundaries, nil
}

// Accuracy is a classifier's mean accuracy over tasks, from 0 to 1.
type Accuracy struct {
	InHand float64 `json:"in_hand"`
	Oracle float64 `json:"oracle"`
}

// A Report compares a generator with two references on the same tasks.
type Report struct {
	Kind      Kind     `json:"task"`
	Tasks     int      `json:"tasks"`
	Generator Accuracy `json:"generator"`
	SVM       Accuracy `json:"svm"`   // fitted to each in-hand set by FitSVM
	Bayes     Accuracy `json:"bayes"` // knows the true distributions
}

// Score judges f on the first count tasks of source. Every call of f has the same
// batch size, for the sake of engines that fix it on the first call.
func Score(ctx context.Context, f Func, source Source, count int) (Report, error) {
	if count < 1 {
		return Report{}, fmt.Errorf("cannot score on %d tasks: at least one is needed", count)
	}
	report := Report{Kind: source.kind, Tasks: count}
	batch := min(count, scoreBatch)
	for first := 0; first < count; first += batch {
		if err := ctx.Err(); err != nil {
			return Report{}, err
		}
		tasks := source.Tasks(first, batch)
		boundaries, err := f.Boundaries(tasks)
		if err != nil {
			return Report{}, err
		}
		report.add(tasks[:min(batch, count-first)], boundaries)
	}
	return report, nil
}

// oracleRooms spares the collector a gigabyte of oracle sets in each score.
var oracleRooms = sync.Pool{New: func() any { return new([OracleRows]Point) }}

// add counts tasks towards the means. It scores them on every core, and sums them in order.
func (r *Report) add(tasks []Task, generated []Boundary) {
	means := [...]*Accuracy{&r.Generator, &r.SVM, &r.Bayes}
	scores := make([][len(means)]Accuracy, len(tasks))
	cores.Each(len(tasks), func(i int) {
		task := tasks[i]
		room := oracleRooms.Get().(*[OracleRows]Point)
		defer oracleRooms.Put(room)
		oracle := task.drawOracle(room)
		for j, b := range [...]Boundary{generated[i], FitSVM(task.InHand), task.Bayes()} {
			scores[i][j] = Accuracy{b.Accuracy(task.InHand), b.Accuracy(oracle)}
		}
	})
	for _, score := range scores {
		for j, mean := range means {
			mean.InHand += score[j].InHand / float64(r.Tasks)
			mean.Oracle += score[j].Oracle / float64(r.Tasks)
		}
	}
}

// String lays the report out as a table of percentages, with a final newline.
func (r Report) String() string {
	var table strings.Builder
	fmt.Fprintf(&table, "%-22s %8s %8s\n", fmt.Sprintf("%d %s tasks", r.Tasks, r.Kind), "in hand", "oracle")
	row := func(name string, a Accuracy) {
		fmt.Fprintf(&table, "%-22s %7.2f%% %7.2f%%\n", name, 100*a.InHand, 100*a.Oracle)
	}
	row("generator", r.Generator)
	row("linear SVM per task", r.SVM)
	row("Bayes classifier", r.Bayes)
	return table.String()
}
