package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/preprocess"
	"github.com/moot/moot/internal/table"
	"github.com/moot/moot/modelzoo/dataset"
)

func predictCommand() *cobra.Command {
	var threads uint16
	command := &cobra.Command{
		Use:   "predict MODEL INPUT...",
		Short: "Classify table rows, pictures or series, and print CSV",
		Long: `Classify table rows, pictures or series, and print CSV in input order:
"input" (a file or a row number), "label", then "p_<class>" for each class.

A table's columns are matched by name; its label and any others are ignored.`,
		Example: `  moot predict penguins.onnx new-birds.xlsx > predictions.csv
  moot predict digits.onnx scans/ seven.png`,
		Args: cobra.MinimumNArgs(2),
	}
	tableFormat := tableFlags(command)
	command.RunE = func(c *cobra.Command, args []string) error {
		format, err := tableFormat()
		if err != nil {
			return err
		}
		model, err := loadModel(args[0], infer.WithThreads(int(threads)))
		if err != nil {
			return err
		}
		p := &predictor{command: c}
		if p.classifier, err = evaluate.NewClassifier(model); errors.Is(err, modelcard.ErrAbsent) {
			err = fmt.Errorf("%w; `moot run` runs any ONNX model", err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		if p.classifier.Preprocessing.Kind == preprocess.Table {
			err = p.predictTables(args[1:], format)
		} else {
			err = p.predictFiles(args[1:])
		}
		if err != nil {
			return err
		}
		return p.write(c.OutOrStdout())
	}
	threadsFlag(command, &threads)
	return command
}

// predictor gathers every prediction before it prints any, so that a bad input
// leaves no output that looks complete.
type predictor struct {
	command       *cobra.Command
	classifier    evaluate.Classifier
	inputs        []string
	probabilities []float32
}

func (p *predictor) predictFiles(paths []string) error {
	set, err := dataset.OpenInputs(p.command.Context(), paths, p.classifier.Model)
	if err != nil {
		return err
	}
	for i := range set.Len() {
		p.inputs = append(p.inputs, set.Name(i))
	}
	p.probabilities, err = p.classifier.Probabilities(p.command.Context(), set)
	return err
}

func (p *predictor) predictTables(paths []string, format table.Format) error {
	for _, path := range paths {
		rows, err := table.ReadFor(p.classifier.Preprocessing, path, format)
		if err != nil {
			return err
		}
		probabilities, err := p.classifier.RowProbabilities(p.command.Context(), rows)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		p.probabilities = append(p.probabilities, probabilities...)
		prefix := ""
		if len(paths) > 1 {
			prefix = path + ":"
		}
		for i := range rows.Len() {
			p.inputs = append(p.inputs, prefix+strconv.Itoa(i+1))
		}
		for _, note := range rows.Notes() {
			p.command.PrintErrf("%s: %s\n", path, note)
		}
	}
	return nil
}

func (p *predictor) write(w io.Writer) error {
	classes := len(p.classifier.Classes)
	out := csv.NewWriter(w)
	record := []string{"input", "label"}
	for _, label := range p.classifier.Classes {
		record = append(record, "p_"+label)
	}
	_ = out.Write(record) // Error, below, reports a failed write
	for i, input := range p.inputs {
		probabilities := p.probabilities[i*classes:][:classes]
		record = append(record[:0], inert(input), inert(p.classifier.Classes[metrics.Predicted(probabilities)]))
		for _, probability := range probabilities {
			record = append(record, strconv.FormatFloat(float64(probability), 'g', -1, 32))
		}
		_ = out.Write(record)
	}
	out.Flush()
	return out.Error()
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
// Numbers such as -1, and bare signs such as + and --, are not, and stay as written.
func inert(text string) string {
	if text == "" || !strings.ContainsAny(text[:1], "=+-@\t\r") || strings.Trim(text, "+-/=") == "" {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "nNxX_") {
		return text
	}
	return "'" + text
}
