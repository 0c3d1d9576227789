package evaluate

import (
	"context"
	"fmt"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/onnxgo"
)

// parseGorgonia gives Gorgonia one example at a time, because it keeps every
// intermediate value of a batch: 3 MB for each advocate and small picture.
func parseGorgonia(file []byte) (Runner, error) {
	gorgonia, err := onnxgo.ParseGorgonia(file)
	return byRow{gorgonia}, err
}

// byRow splits a batch, which must be the first axis of every input and output, all float32.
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
			if shape := y.Shape(); len(shape) == 0 || shape[0] != 1 {
				return nil, fmt.Errorf("for one example, the output %q has the shape %v", name, shape)
			}
			joined[name] = withRows(append(joined[name].Float32s(), y.Float32s()...), row+1, y)
		}
	}
	return joined, nil
}

// withRows returns a tensor of so many rows, each shaped as those of like.
func withRows(values []float32, rows int, like infer.Tensor) infer.Tensor {
	return infer.NewTensor(values, append([]int{rows}, like.Shape()[1:]...)...)
}
