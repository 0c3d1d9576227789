// Package evaluate scores exported models on test data, and checks them against the run that they came from.
package evaluate

import (
	"context"
	"errors"
	"fmt"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/onnxgo"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/internal/table"
	"github.com/moot/moot/modelzoo/dataset"
)

// A Runner is a model on one of the Engines.
type Runner interface {
	Run(ctx context.Context, inputs map[string]infer.Tensor) (map[string]infer.Tensor, error)
}

// Engines put a loaded model, whose file is also given, on the engine that users name.
var Engines = map[string]func(model *infer.Model, file []byte) (Runner, error){
	"native":   func(model *infer.Model, _ []byte) (Runner, error) { return model, nil },
	"onnx-go":  func(_ *infer.Model, file []byte) (Runner, error) { return onnxgo.Parse(file) },
	"gorgonia": func(_ *infer.Model, file []byte) (Runner, error) { return gorgonia(file) },
}

// gorgonia runs an example at a time, because Gorgonia keeps every intermediate
// value of a batch: 3 MB for each advocate and small picture.
func gorgonia(file []byte) (Runner, error) {
	model, err := onnxgo.ParseGorgonia(file)
	return byRow{model}, err
}

// A Result prints as a short table, and marshals to JSON with an "accuracy" from 0 to 1.
type Result interface {
	fmt.Stringer
	accuracy() float64
}

// Data says what to score a model on.
type Data struct {
	// Source is a data set's name or path, a table's path, or a kind of task.
	Source string
	// Limit, above 0, takes a fixed sample of that size.
	Limit int
	// Format settles how a table is read.
	Format table.Format
}

// Score runs a model on the test examples of a data set, or on unseen tasks.
// The runner is the same model on any engine.
func Score(ctx context.Context, model *infer.Model, runner Runner, data Data) (Result, error) {
	card, err := modelcard.Read(model.Metadata())
	if err != nil {
		return nil, err
	}
	switch card.Kind {
	case modelcard.Generator:
		return scoreGenerator(ctx, runner, data.Source, data.Limit)
	case modelcard.TableGenerator:
		return nil, ErrNoTestSet
	}
	c, err := NewClassifier(model)
	if err != nil {
		return nil, err
	}
	c.Runner = runner
	if card.Kind == modelcard.Table {
		return c.scoreTable(ctx, data)
	}
	test, err := dataset.OpenTest(ctx, data.Source, c.Model)
	if err != nil {
		return nil, err
	}
	return c.Score(ctx, test.Sample(data.Limit, 0))
}

// ErrNoTestSet is returned for the table generator.
var ErrNoTestSet = errors.New("a table-generator model has no test set")

// ScoreRun scores a run's exported model on what the trainer scored.
func ScoreRun(ctx context.Context, run *runfolder.Run, model *infer.Model) (Result, error) {
	return Score(ctx, model, model, Data{Source: run.Data.Source(), Limit: run.Data.TestExamples})
}
