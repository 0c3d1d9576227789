package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/moot/moot/infer/fit"
)

func fitCommand() *cobra.Command {
	var output string
	options := fit.Options{CrossValidate: true}
	command := &cobra.Command{
		Use:   "fit TABLE --label COLUMN -o MODEL.onnx",
		Short: "Make a classifier for a CSV, TSV or xlsx table, with no training or tuning",
		Long: `Make a classifier for a CSV, TSV or xlsx table, with no training or tuning.

A COLUMN is a name, or a position: 1 is the first and -1 the last.`,
		Example: `  moot fit penguins.csv --label species -o penguins.onnx
  moot fit iris.data --label -1 --linear -o iris.onnx`,
		Args: cobra.ExactArgs(1),
	}
	tableFormat := tableFlags(command)
	command.RunE = func(c *cobra.Command, args []string) error {
		format, err := tableFormat()
		if err != nil {
			return err
		}
		if err := checkModelOutput(output, args[0]); err != nil {
			return err
		}
		options.Header, options.Sheet, options.Decimal, options.Dates = format.Header, format.Sheet, format.Decimal, format.Order
		classifier, err := fit.File(c.Context(), args[0], options)
		if err != nil {
			return err
		}
		if err := classifier.Save(output); err != nil {
			return err
		}
		return printFit(c.OutOrStdout(), classifier)
	}
	flags := command.Flags()
	flags.StringVar(&options.Label, "label", "", "the `COLUMN` to predict")
	flags.BoolVar(&options.Linear, "linear", false, "make a linear classifier, and print its weights")
	flags.StringSliceVar(&options.Ignore, "ignore", nil, "`COLUMNS` to leave out")
	flags.StringSliceVar(&options.Numbers, "number", nil, "`COLUMNS` to read as numbers, whatever they look like")
	flags.StringSliceVar(&options.Categories, "category", nil, "`COLUMNS` to read as categories, such as numeric codes")
	outputFlag(command, &output, "the model file to write")
	cobra.CheckErr(command.MarkFlagRequired("label"))
	return command
}

func printFit(w io.Writer, c *fit.Classifier) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%d rows, %d classes\n", c.Rows, len(c.Classes))
	for _, note := range c.Notes {
		fmt.Fprintln(out, note)
	}
	fmt.Fprint(out, "\ncolumn\tread as\n")
	for _, column := range c.Columns {
		fmt.Fprintf(out, "%s\t%s\n", printable(column.Name), strings.TrimSuffix(column.As+": "+column.Detail, ": "))
	}
	if c.Weights != nil {
		printWeights(out, c)
	}
	printScore(out, c.Score)
	return out.Flush()
}

func printWeights(out io.Writer, c *fit.Classifier) {
	line := func(name string, cell func(class int) string) {
		fmt.Fprint(out, "\n", printable(name))
		for class := range c.Classes {
			fmt.Fprint(out, "\t", cell(class))
		}
	}
	line("weights", func(class int) string { return " " + printable(c.Classes[class]) })
	for j, input := range c.Weights.Inputs {
		line(input, func(class int) string { return fmt.Sprintf("% .6g", c.Weights.Slopes[class][j]) })
	}
	line("(intercept)", func(class int) string { return fmt.Sprintf("% .6g", c.Weights.Intercepts[class]) })
	fmt.Fprintln(out)
}

func printScore(out io.Writer, score *fit.Score) {
	if score == nil {
		fmt.Fprint(out, "\ntoo few rows for a cross-validated score\n")
		return
	}
	printMeasures(out, "cross-validated", score)
	if distinct := score.Distinct; distinct != nil {
		fmt.Fprintf(out, "\n%d rows repeat another. If they are copies of a record, go by this score:", score.Rows-distinct.Rows)
		printMeasures(out, "each distinct row once", distinct)
	}
}

func printMeasures(out io.Writer, title string, score *fit.Score) {
	if score.Folds == 1 {
		title += fmt.Sprintf(", one fold (%d rows fitted, %d tested)", score.Fitted, score.Tested)
	} else {
		title += fmt.Sprintf(", %d folds", score.Folds)
	}
	fmt.Fprintf(out, "\n%s\taccuracy\tAUC\tlog loss\n", title)
	for i, m := range []fit.Measures{score.Model, score.Majority} {
		fmt.Fprintf(out, "%s\t%.1f%%\t%.3f\t%.3f\n", []string{"this model", "majority class"}[i], 100*m.Accuracy, m.AUROC, m.LogLoss)
	}
}
