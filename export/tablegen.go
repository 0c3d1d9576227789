package export

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnxalgebra"
	"github.com/moot/moot/modelzoo/algebra"
	"github.com/moot/moot/modelzoo/tablegen"
)

// recordTableGenerator records the generator for tables. It has no batch axis: it reads one table,
// whose sizes are all symbolic.
func recordTableGenerator(r *recorder, network json.RawMessage) error {
	var config tablegen.Config
	if err := json.Unmarshal(network, &config); err != nil {
		return fmt.Errorf("reading the run's network: %w", err)
	}
	if err := config.Check(); err != nil {
		return err
	}
	matrices := onnxalgebra.New(r.graph, r.param)
	var in tablegen.Input[algebra.Matrix]
	for _, port := range in.Ports() {
		*port.Matrix = matrices.Matrix(r.graph.Input(port.Name, onnx.Float32, portAxes(port)...))
	}
	out := tablegen.New(config).Forward(in)
	for _, port := range out.Ports() {
		r.graph.Output(port.Name, onnxalgebra.Name(*port.Matrix), onnx.Float32, portAxes(port)...)
	}
	return nil
}

func portAxes(port tablegen.Port[algebra.Matrix]) []any {
	axes := []any{port.Rows, port.Columns}
	for i, name := range axes {
		if length, err := strconv.Atoi(name.(string)); err == nil {
			axes[i] = length
		}
	}
	return axes
}
