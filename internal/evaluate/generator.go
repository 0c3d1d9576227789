package evaluate

import (
	"context"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/modelzoo/generator"
)

type generatorResult struct {
	Accuracy float64 `json:"accuracy"` // on the oracle sets
	generator.Report
}

func (r generatorResult) accuracy() float64 { return r.Accuracy }

func scoreGenerator(ctx context.Context, runner Runner, source string, tasks int) (Result, error) {
	kind, err := generator.ParseKind(source)
	if err != nil {
		return nil, err
	}
	if tasks <= 0 {
		tasks = generator.TestTasks
	}
	report, err := generator.Score(ctx, Boundaries(ctx, runner), kind.Test(), tasks)
	return generatorResult{report.Generator.Oracle, report}, err
}

// Boundaries adapts an exported generator to the scoring and plotting code.
func Boundaries(ctx context.Context, runner Runner) generator.Func {
	return func(data []float32, batch int) ([]float32, error) {
		x := infer.NewTensor(data, batch, generator.InHandRows, generator.RowSize)
		out, err := runner.Run(ctx, map[string]infer.Tensor{generator.InputName: x})
		return out[generator.MeanName].Float32s(), err
	}
}
