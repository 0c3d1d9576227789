package evaluate

import (
	"context"

	"github.com/moot/moot/infer"
)

// byRow runs a batch one example at a time. The batch must be the first axis
// of every input and output, all float32.
type byRow struct{ runner Runner }

func (b byRow) Run(ctx context.Context, inputs tensors) (tensors, error) {
	joined := tensors{}
	for row, rows := 0, 1; row < rows; row++ {
		one := tensors{}
		for name, x := range inputs {
			rows = x.Shape()[0]
			size := len(x.Float32s()) / rows
			one[name] = withRows(x.Float32s()[row*size:][:size], 1, x)
		}
		outputs, err := b.runner.Run(ctx, one)
		if err != nil {
			return nil, err
		}
		for name, y := range outputs {
			joined[name] = withRows(append(joined[name].Float32s(), y.Float32s()...), row+1, y)
		}
	}
	return joined, nil
}

// withRows returns a tensor of so many rows, each shaped as those of like.
func withRows(values []float32, rows int, like infer.Tensor) infer.Tensor {
	return infer.NewTensor(values, append([]int{rows}, like.Shape()[1:]...)...)
}
