// Package synthesis runs the table generator, and writes what it emits as a stand-alone ONNX classifier.
package synthesis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/modelzoo/pretrained"
	"github.com/moot/moot/modelzoo/tablegen"
)

// Result is a fitted classifier.
type Result struct {
	// Model takes x, float32 [batch, columns], to probabilities [batch, classes]. It has no metadata.
	Model *onnx.Model
	// For a linear classifier, class c has the logit Intercepts[c] + Σ Weights[c][j]·x[j]. A missing
	// cell counts as its column's mean. Both are nil for any other.
	Weights    [][]float64
	Intercepts []float64
}

var shipped = sync.OnceValues(func() (*infer.Model, error) { return infer.Parse(pretrained.GeneratorTables()) })

// Classifier fits a classifier, a linear one if asked, with the shipped generator.
func Classifier(ctx context.Context, t tablegen.Table, linear bool) (*Result, error) {
	generator, err := shipped()
	if err != nil {
		return nil, fmt.Errorf("loading the table generator: %w", err)
	}
	return ClassifierBy(ctx, generator, t, linear)
}

// ClassifierBy is [Classifier] with any exported table generator.
func ClassifierBy(ctx context.Context, generator *infer.Model, t tablegen.Table, linear bool) (*Result, error) {
	prepared, err := tablegen.Prepare(t, linear)
	if err != nil {
		return nil, err
	}
	parts := make([]emitted, prepared.Parts())
	for i := range parts {
		if parts[i], err = generate(ctx, generator, prepared.Input(i)); err != nil {
			return nil, err
		}
	}
	result := &Result{Model: writeModel(t.Columns, prepared, parts, linear)}
	if linear {
		result.Weights, result.Intercepts = readWeights(t.Columns, prepared, parts)
	}
	return result, nil
}

// emitted is the generator's output for one part of a table.
type emitted = tablegen.Output[tablegen.Matrix]

func generate(ctx context.Context, generator *infer.Model, in tablegen.Input[tablegen.Matrix]) (out emitted, err error) {
	inputs := map[string]infer.Tensor{}
	for _, port := range in.Ports() {
		inputs[port.Name] = infer.NewTensor(port.Matrix.Values, port.Matrix.Rows, port.Matrix.Columns)
	}
	outputs, err := generator.Run(ctx, inputs)
	if err != nil {
		return out, fmt.Errorf("running the table generator: %w", err)
	}
	for _, port := range out.Ports() {
		shape, values := outputs[port.Name].Shape(), outputs[port.Name].Float32s()
		if len(shape) != 2 {
			return out, fmt.Errorf("the model is not a table generator: it has no matrix %q", port.Name)
		}
		if slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
			return out, errors.New("the table generator gave weights that are not finite")
		}
		*port.Matrix = tablegen.Matrix{Rows: shape[0], Columns: shape[1], Values: values}
	}
	return out, nil
}

// readWeights restates the linear classifier in the table's own units and order of classes.
func readWeights(columns int, prepared *tablegen.Prepared, parts []emitted) (weights [][]float64, intercepts []float64) {
	weights, intercepts = make([][]float64, len(prepared.Classes)), make([]float64, len(prepared.Classes))
	for c, class := range prepared.Classes {
		weights[class] = make([]float64, columns)
		for _, part := range parts {
			intercepts[class] += float64(part.Linear.Bias.Values[c]) / float64(len(parts))
			for f, curve := range prepared.Curves {
				weight := float64(part.Linear.Weights.Row(f)[c]) / float64(len(parts))
				slope := float64(curve.Heights[1]-curve.Heights[0]) / float64(curve.Knots[1]-curve.Knots[0])
				weights[class][curve.Column] += float64(weight * slope)
				intercepts[class] += float64(weight * (float64(curve.Heights[0]) - float64(slope*float64(curve.Knots[0]))))
			}
		}
	}
	return weights, intercepts
}
