package export

import (
	"encoding/json"

	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/nn"
)

func recordGenerator(r *recorder, network json.RawMessage) error {
	var c generator.Config
	if err := json.Unmarshal(network, &c); err != nil {
		return err
	}
	net, err := generator.New(c)
	if err != nil {
		return err
	}
	mean, stddev := net.Forward(r, r.input(generator.InputName, generator.InHandRows, generator.RowSize))
	r.output(generator.MeanName, mean, generator.BoundarySize)
	r.output(generator.StddevName, stddev, generator.BoundarySize)
	return nil
}

// Constant implements [generator.Layers].
func (r *recorder) Constant(values []float32, shape ...int) nn.Tensor {
	return value{build.Const(r.graph, values, shape...), len(shape)}
}
