package fit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/fit/internal/synthesis"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/table"
)

// A Classifier is a fitted model, with an account of how it was made.
type Classifier struct {
	// Classes holds the labels as the table wrote them, in the order of the probabilities.
	Classes []string
	// Rows counts the rows that were fitted.
	Rows int
	// Columns says how each of the table's columns was read.
	Columns []Column
	// Notes says which rows were left out, and why.
	Notes []string
	// Score is nil unless it was asked for and there are at least five rows.
	Score *Score
	// Weights is nil unless the classifier is linear.
	Weights *Weights

	file []byte
}

// A Column has a Name, what it was read As ("label", "number", "date", "boolean",
// "category" or "ignored"), and a Detail for people to read.
type Column = table.Reading

// Weights is a linear classifier. Class c has the logit
// Intercepts[c] + Σ Slopes[c][j]·x[j], where x[j] is the input named Inputs[j], in
// its own units. A missing cell counts as its column's mean.
type Weights struct {
	Inputs     []string
	Slopes     [][]float64
	Intercepts []float64
}

// ONNX returns the model's file.
func (c *Classifier) ONNX() []byte { return slices.Clone(c.file) }

// Save writes the model's file, whole or not at all.
func (c *Classifier) Save(path string) error { return files.Write(path, c.file) }

// Model loads the classifier, ready for [infer.Model.ClassifyRow].
func (c *Classifier) Model(options ...infer.Option) (*infer.Model, error) {
	return infer.Parse(c.file, options...)
}

func fitTable(ctx context.Context, t *table.Table, options Options) (*Classifier, error) {
	training, err := t.Learn(table.Roles{
		Label: options.Label, Ignore: options.Ignore, Numbers: options.Numbers, Categories: options.Categories,
	})
	if err != nil {
		return nil, err
	}
	c := &Classifier{Classes: training.Classes, Rows: t.Len(), Columns: training.Readings, Notes: t.Notes}
	result, err := synthesis.Classifier(ctx, training.Encoded, options.Linear)
	if err != nil {
		return nil, err
	}
	card := modelcard.Card{
		Kind: modelcard.Table, Labels: training.Classes,
		Settings: fmt.Appendf(nil, `{"linear":%t,"rows":%d}`, options.Linear, c.Rows),
	}
	if options.Linear {
		c.Weights = &Weights{Slopes: result.Weights, Intercepts: result.Intercepts}
		for _, column := range training.Spec.Columns {
			c.Weights.Inputs = append(c.Weights.Inputs, column.Inputs()...)
		}
	}
	if options.CrossValidate && c.Rows >= folds {
		if c.Score, err = crossValidate(ctx, training.Encoded, options.Linear); err != nil {
			return nil, fmt.Errorf("cross-validating: %w", err)
		}
		card.Scores = map[string]float64{"accuracy": c.Score.Model.Accuracy, "auroc": c.Score.Model.AUROC, "log_loss": c.Score.Model.LogLoss}
	}
	if card.Preprocessing, err = json.Marshal(training.Spec); err != nil {
		return nil, err
	}
	if result.Model.Metadata, err = card.Metadata(); err != nil {
		return nil, err
	}
	c.file = onnx.Encode(result.Model)
	return c, nil
}
