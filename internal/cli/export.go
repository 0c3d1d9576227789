package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moot/moot/export"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/internal/runfolder"
)

func exportCommand() *cobra.Command {
	var output string
	var basic, check bool
	command := &cobra.Command{
		Use:   "export RUN -o MODEL.onnx",
		Short: "Write a finished run as an ONNX model",
		Long: `Write a finished run as an ONNX model. Nothing is written unless the model's
outputs are within 1e-4 of those that libtorch saved in the run.`,
		Example: "  moot export runs/advocacy -o models/advocacy.onnx --check",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := checkModelOutput(output); err != nil {
				return err
			}
			run, err := runfolder.Read(args[0])
			if err != nil {
				return err
			}
			write := export.Run
			if basic {
				write = export.Basic
			}
			file, err := write(args[0])
			if err != nil {
				return err
			}
			if err := evaluate.Check(c.Context(), c.OutOrStdout(), run, file, check); err != nil {
				return fmt.Errorf("%s was not written: %w", output, err)
			}
			if err := files.Write(output, file); err != nil {
				return err
			}
			c.PrintErrf("wrote %s (%d bytes)\n", output, len(file))
			return nil
		},
	}
	outputFlag(command, &output, "the ONNX file to write")
	command.Flags().BoolVar(&basic, "basic", false, "use only what stock onnx-go with Gorgonia runs correctly")
	command.Flags().BoolVar(&check, "check", false, "also load it through onnx-go, compare it with Gorgonia, and score it on the run's test data")
	return command
}
