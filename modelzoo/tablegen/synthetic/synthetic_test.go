package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moot/moot/modelzoo/tablegen"
)

func draw(seed uint64) (Size, Task) {
	rng := rand.New(rand.NewPCG(seed, 0))
	size := RandomSize(rng)
	return size, Draw(rng, size)
}

func TestTasksAreValidTablesOfTheirSize(t *testing.T) {
	for seed := range uint64(150) {
		size, task := draw(seed)
		if len(task.InHand.Labels) != size.Rows || len(task.Oracle.Labels) != size.OracleRows ||
			slices.Max(task.InHand.Sources) != size.Sources-1 {
			t.Errorf("seed %d: the task is not of the size %+v", seed, size)
		}
		for _, table := range []tablegen.Table{task.InHand, task.Oracle} {
			if _, err := tablegen.Prepare(table, true); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			if slices.ContainsFunc(table.Cells, func(cell float32) bool { return math.IsInf(float64(cell), 0) }) {
				t.Errorf("seed %d: a cell is infinite", seed)
			}
		}
	}
}

// Exact resumption of training rests on this.
func TestASeedDecidesItsTask(t *testing.T) {
	for seed := range uint64(10) {
		if first, second := fmt.Sprint(draw(seed)), fmt.Sprint(draw(seed)); first != second {
			t.Errorf("seed %d gave two tasks", seed)
		}
	}
}
