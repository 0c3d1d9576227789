package lanes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moot/moot/modelzoo/nn"
)

// The values are checked against libtorch in package torch.

// step runs both kinds of operator on a ragged batch, and returns every result in one list.
func step(e *Engine) []float32 {
	random := rand.New(rand.NewPCG(1, 1))
	values := func(n int) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(random.NormFloat64())
		}
		return v
	}
	var chain Chain
	var grads []Params
	for _, c := range []nn.Conv{
		{In: 9, Out: 17, Kernel: 3, Pad: 1},
		{In: 17, Out: 16, Kernel: 3, Transposed: true},
		{In: 16, Out: 3, Kernel: 3, Pad: 1},
	} {
		c.Dims, c.Stride = 2, 1
		params := func() Params { return Params{values(c.Weight().Size()), values(c.Out), values(c.Out)} }
		chain = append(chain, Stage{Conv: c, Params: params(), Mean: values(c.Out), Variance: values(c.Out), ReLU: true, Pool: c.Transposed})
		grads = append(grads, params())
	}
	shape := []int{19, 9, 6, 10}
	x, dx, y := values(19*9*6*10), values(19*9*6*10), values(19*3*4*6)

	defer e.Mark()()
	pass := e.Forward(Call{Branches: []Chain{chain}, Shape: shape, X: x, Y: y, Training: true, Record: true})
	pass.Backward(values(len(y)), Request{Params: [][]Params{grads}, DX: dx, To: 9})
	results := slices.Concat(y, dx)
	for _, g := range grads {
		results = slices.Concat(results, g.Weight, g.Scale, g.Shift)
	}
	return results
}

func TestStaleMemoryIsNeverReadAndNoMoreIsTaken(t *testing.T) {
	for _, kernels := range Sets() {
		var want []float32
		for _, stale := range []float32{0, float32(math.NaN())} {
			allocations := make(chan int, 100)
			e := NewEngine(kernels, 2, func(n int) []float32 {
				allocations <- n
				return slices.Repeat([]float32{stale}, n)
			})
			got := step(e)
			if want == nil {
				want = got
			}
			first := len(allocations)
			if again := step(e); !slices.Equal(got, want) || !slices.Equal(again, want) || len(allocations) != first {
				t.Errorf("%s, memory filled with %v: results differ, or the second step allocated", kernels, stale)
			}
			e.Close()
		}
	}
}

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	e := &Engine{workers: newCrew(3, nil)}
	defer e.Close()
	cause := attempt(func() {
		e.workers.each(3, func(task, _ int) {
			if task == 2 {
				panic("no memory")
			}
		})
	})
	if cause != "no memory" {
		t.Errorf("recovered %v", cause)
	}
}

func TestALoopDoesNotWaitForAThreadThatNeverStarts(t *testing.T) {
	absent := append(newCrew(1, nil), newCrew(1, nil)...) // neither has a goroutine
	var threads []int
	for range 2 {
		absent.each(4, func(_, thread int) { threads = append(threads, thread) })
	}
	if want := []int{0, 0, 1, 1, 0, 0, 1, 1}; !slices.Equal(threads, want) {
		t.Errorf("the tasks ran as the threads %v, want %v", threads, want)
	}
}
