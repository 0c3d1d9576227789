package evaluate

import (
	"context"
	"testing"

	"github.com/moot/moot/infer"
)

// echo returns its inputs, and counts the calls by their number of rows.
type echo map[int]int

func (e echo) Run(_ context.Context, inputs tensors) (tensors, error) {
	e[inputs["x"].Shape()[0]]++
	return inputs, nil
}

func TestRowsRunAloneMakeUpTheBatch(t *testing.T) {
	inputs, calls := tensors{"x": infer.NewTensor([]float32{1, 2, 3, 4, 5, 6}, 3, 2)}, echo{}
	got, err := byRow{calls}.Run(t.Context(), inputs)
	if err != nil || Difference(got, inputs) != 0 || calls[1] != 3 {
		t.Errorf("got %v, %v, in the calls %v", got, err, calls)
	}
}
