package generator

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/moot/moot/internal/cores"
)

// The sizes of a task, as in the paper. Each set is half one class, half the other.
const (
	InHandRows = 1000
	OracleRows = 19000
	RowSize    = 4 // x1, x2, 1, y
)

// A Kind names a family of tasks.
type Kind string

// The paper's two families.
const (
	// Gaussian tasks have two round clusters, which are wider in the oracle set.
	Gaussian Kind = "gaussian"
	// Line tasks have their points on two parallel lines, five units apart.
	Line Kind = "line"
)

var populations = map[Kind]func(*rand.Rand) population{Gaussian: newClusters, Line: newLines}

// ParseKind returns the Kind with the given name.
func ParseKind(name string) (Kind, error) {
	if populations[Kind(name)] == nil {
		return "", fmt.Errorf("unknown kind of task %q: choose %s or %s", name, Gaussian, Line)
	}
	return Kind(name), nil
}

// A Source is an endless, numbered sequence of tasks. The same source and number
// always give the same task, and no two sources share one.
type Source struct {
	kind  Kind
	split byte
	seed  uint64
}

const (
	trainingSplit byte = iota
	validationSplit
	testSplit
)

// Training returns the tasks that a run with the given seed learns from.
func (k Kind) Training(seed uint64) Source { return Source{k, trainingSplit, seed} }

// Validation returns the tasks on which to choose settings.
func (k Kind) Validation() Source { return Source{kind: k, split: validationSplit} }

// Test returns the tasks on which to report results.
func (k Kind) Test() Source { return Source{kind: k, split: testSplit} }

// A Task is one two-class problem.
type Task struct {
	// InHand holds the points that a generator sees, in shuffled order.
	InHand []Point

	population population
	oracleSeed [2]uint64
}

// Task draws the task with the given number.
func (s Source) Task(number int) Task {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[0:], s.seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(number))
	key[16] = s.split
	copy(key[17:], s.kind)
	rng := rand.New(rand.NewChaCha8(key))

	task := Task{
		InHand:     make([]Point, InHandRows),
		population: populations[s.kind](rng),
		oracleSeed: [2]uint64{rng.Uint64(), rng.Uint64()},
	}
	shuffleLabels(rng, task.InHand)
	task.population.sample(rng, task.InHand, false)
	return task
}

// shuffleLabels labels half the points +1 and half −1, every arrangement being
// equally likely.
func shuffleLabels(rng *rand.Rand, points []Point) {
	positives := len(points) / 2
	for i := range points {
		positive := 0
		if rng.IntN(len(points)-i) < positives {
			positive = 1
		}
		positives -= positive
		points[i].Y = float64(2*positive - 1)
	}
}

// Oracle draws the hidden points on which a boundary is judged. Every call
// returns the same ones.
func (t Task) Oracle() []Point { return t.drawOracle(new([OracleRows]Point)) }

func (t Task) drawOracle(room *[OracleRows]Point) []Point {
	points := room[:]
	for i := range points {
		points[i].Y = float64(1 - 2*(i%2))
	}
	t.population.sample(rand.New(rand.NewPCG(t.oracleSeed[0], t.oracleSeed[1])), points, true)
	return points
}

// ExpectedAccuracy returns, in closed form, what b.Accuracy(t.Oracle()) tends to
// as the oracle set grows.
func (t Task) ExpectedAccuracy(b Boundary) float64 { return t.population.oracleAccuracy(b) }

// Bayes returns the best boundary, found from the true class distributions.
func (t Task) Bayes() Boundary { return t.population.bayes() }

// Tasks draws count tasks, numbered from first.
func (s Source) Tasks(first, count int) []Task {
	tasks := make([]Task, count)
	cores.Each(count, func(i int) { tasks[i] = s.Task(first + i) })
	return tasks
}

// Input lays out the in-hand sets as a generator's input: [len(tasks), 1000, 4],
// with rows (x1, x2, 1, y).
func Input(tasks []Task) []float32 {
	data := make([]float32, 0, len(tasks)*InHandRows*RowSize)
	for _, task := range tasks {
		for _, p := range task.InHand {
			data = append(data, float32(p.X1), float32(p.X2), 1, float32(p.Y))
		}
	}
	return data
}
