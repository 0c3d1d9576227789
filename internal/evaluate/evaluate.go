// Package evaluate scores exported models on test data, and checks them against the run that they came from.
package evaluate

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/onnxgo"
	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/table"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/modelzoo/generator"
)

// A Runner is a model on one of the Engines.
type Runner interface {
	Run(ctx context.Context, inputs map[string]infer.Tensor) (map[string]infer.Tensor, error)
}

// Engines put a loaded model, whose file is also given, on the engine that users name.
var Engines = map[string]func(model *infer.Model, file []byte) (Runner, error){
	"native":   func(model *infer.Model, _ []byte) (Runner, error) { return model, nil },
	"onnx-go":  func(_ *infer.Model, file []byte) (Runner, error) { return onnxgo.Parse(file) },
	"gorgonia": func(_ *infer.Model, file []byte) (Runner, error) { return onnxgo.ParseGorgonia(file) },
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
	case modelcard.Advocacy:
		return scoreClassifier(ctx, model, card, runner, data.Source, data.Limit)
	case modelcard.Table:
		return scoreTable(ctx, model, card, runner, data)
	case modelcard.Generator:
		return scoreGenerator(ctx, runner, data.Source, data.Limit)
	}
	return nil, fmt.Errorf("a %s model has no test set", card.Kind)
}

// ClassifierResult is the Result of an advocacy net or a table's classifier.
type ClassifierResult struct {
	metrics.Scores
	Classes []string `json:"classes"`
	// Evidence is nil unless the maps were measured too.
	Evidence *evidence.Report `json:"evidence,omitempty"`
	// Notes says which of a table's rows were left out, and which cells were new to the model.
	Notes []string `json:"-"`
}

func (r ClassifierResult) accuracy() float64 { return r.Accuracy }

func (r ClassifierResult) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "examples  %d\naccuracy  %.2f%%\nlog loss  %.4f\n", r.Examples, 100*r.Accuracy, r.LogLoss)
	if r.AUROC != nil {
		fmt.Fprintf(&text, "AUROC     %.4f\nAUPR      %.4f\n", *r.AUROC, *r.AUPR)
	}
	if r.Evidence != nil {
		fmt.Fprintf(&text, "\n%s", r.Evidence)
	}
	return text.String()
}

func scoreClassifier(ctx context.Context, model *infer.Model, card modelcard.Card, runner Runner, source string, limit int) (Result, error) {
	wanted, err := Expectations(model, card)
	if err != nil {
		return nil, err
	}
	test, err := dataset.OpenTest(ctx, source, wanted)
	if err != nil {
		return nil, err
	}
	test = test.Sample(limit, 0)
	probabilities, err := Probabilities(ctx, runner, test, wanted.Shape)
	if err != nil {
		return nil, err
	}
	if len(probabilities) != test.Len()*len(card.Labels) {
		return nil, fmt.Errorf("the model does not give probabilities for its %d labels", len(card.Labels))
	}
	return ClassifierResult{Scores: metrics.Score(probabilities, test.Labels(), len(card.Labels)), Classes: card.Labels}, nil
}

// Expectations returns what a classifier with this card expects of its data.
func Expectations(model *infer.Model, card modelcard.Card) (dataset.Model, error) {
	wanted := dataset.Model{Classes: card.Labels}
	for _, input := range model.Inputs() {
		for _, d := range input.Shape[min(1, len(input.Shape)):] {
			wanted.Shape = append(wanted.Shape, d.Size)
		}
	}
	if card.Preprocessing != nil {
		if err := json.Unmarshal(card.Preprocessing, &wanted.Preprocessing); err != nil {
			return wanted, fmt.Errorf("the model's preprocessing is damaged: %w", err)
		}
	}
	return wanted, nil
}

// Probabilities returns [examples, classes] for a set whose examples have the given shape.
func Probabilities(ctx context.Context, runner Runner, set *dataset.Set, shape []int) ([]float32, error) {
	const batch = 50 // keeps the attention maps small
	var x, probabilities []float32
	for from := 0; from < set.Len(); from += batch {
		to := min(from+batch, set.Len())
		x = set.Range(x, from, to)
		out, err := runner.Run(ctx, map[string]infer.Tensor{"x": infer.NewTensor(x, append([]int{to - from}, shape...)...)})
		if err != nil {
			return nil, err
		}
		probabilities = append(probabilities, out["probabilities"].Float32s()...)
	}
	return probabilities, nil
}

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
