package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/modelzoo/pretrained"
)

func zooCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "zoo [NAME -o MODEL.onnx]",
		Short: "List the shipped models, or write one to a file",
		Long:  "List the shipped models, or write one to a file. Any command that takes a MODEL also takes zoo:NAME.",
		Example: `  moot zoo
  moot zoo generator-gaussian -o generator.onnx`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 && output == "":
				return listModels(c.OutOrStdout())
			case len(args) == 0 || output == "":
				return exit.Usagef("to write a model, give both its NAME and -o FILE")
			}
			if err := checkModelOutput(output); err != nil {
				return err
			}
			file, err := pretrained.Lookup(args[0])
			if err != nil {
				return err
			}
			if err := files.Write(output, file); err != nil {
				return err
			}
			c.PrintErrf("wrote %s (%d bytes)\n", output, len(file))
			return nil
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the ONNX file to write")
	return command
}

func listModels(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, model := range pretrained.Models() {
		_, _ = fmt.Fprintf(table, "%s\t%.0f kB\t%s\n", model.Name, float64(len(model.ONNX()))/1000, model.Summary)
	}
	return table.Flush()
}
