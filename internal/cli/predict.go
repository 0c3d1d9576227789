package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/preprocess"
	"github.com/moot/moot/internal/table"
)

func predictCommand() *cobra.Command {
	var threads int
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
		model, err := loadModel(args[0], infer.WithThreads(threads))
		if err != nil {
			return err
		}
		p, err := newPredictor(c, model)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		for _, path := range args[1:] {
			if err := p.predictTable(path, format, len(args) > 2); err != nil {
				return err
			}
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
	model         *infer.Model
	labels        []string
	spec          preprocess.Spec
	inputs        []string
	probabilities []float32
}

func newPredictor(command *cobra.Command, model *infer.Model) (*predictor, error) {
	card, err := modelcard.Read(model.Metadata())
	if err != nil {
		return nil, fmt.Errorf("%w; `moot run` runs any ONNX model", err)
	}
	if len(card.Labels) == 0 || card.Preprocessing == nil {
		return nil, fmt.Errorf("a %s model is not a classifier", card.Kind)
	}
	p := &predictor{command: command, model: model, labels: card.Labels}
	if err := json.Unmarshal(card.Preprocessing, &p.spec); err != nil {
		return nil, fmt.Errorf("the model's preprocessing is damaged: %w", err)
	}
	return p, nil
}

func (p *predictor) predictTable(path string, format table.Format, several bool) error {
	const batch = 1024
	rows, err := table.ReadFor(p.spec, path, format)
	if err != nil {
		return err
	}
	var x []float32
	for from := 0; from < rows.Len(); from += batch {
		to := min(from+batch, rows.Len())
		if x, err = rows.Range(x, from, to); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		out, err := p.model.Run(p.command.Context(), map[string]infer.Tensor{"x": infer.NewTensor(x, to-from, rows.Width())})
		if err != nil {
			return err
		}
		p.probabilities = append(p.probabilities, out["probabilities"].Float32s()...)
	}
	prefix := ""
	if several {
		prefix = path + ":"
	}
	for i := range rows.Len() {
		p.inputs = append(p.inputs, prefix+strconv.Itoa(i+1))
	}
	for _, note := range rows.Notes() {
		p.command.PrintErrf("%s: %s\n", path, note)
	}
	return nil
}

func (p *predictor) write(w io.Writer) error {
	classes := len(p.labels)
	if len(p.probabilities) != len(p.inputs)*classes {
		return fmt.Errorf("the model does not give probabilities for its %d labels", classes)
	}
	out := csv.NewWriter(w)
	record := []string{"input", "label"}
	for _, label := range p.labels {
		record = append(record, "p_"+label)
	}
	_ = out.Write(record) // Error, below, reports a failed write
	for i, input := range p.inputs {
		probabilities := p.probabilities[i*classes:][:classes]
		record = append(record[:0], inert(input), inert(p.labels[metrics.Predicted(probabilities)]))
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
