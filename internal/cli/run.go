package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/internal/npy"
)

func runCommand() *cobra.Command {
	var assignments []string
	var folder string
	var threads uint16
	command := &cobra.Command{
		Use:     "run MODEL --input NAME=FILE.npy... --out DIR",
		Short:   "Run any ONNX model on NumPy files",
		Long:    "Run any ONNX model on NumPy files. The outputs go to DIR/0.npy, DIR/1.npy and so on, in the graph's order.",
		Example: "  moot run models/advocacy.onnx --input x=digits.npy --out results",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			inputs, paths, err := readInputs(assignments)
			if err != nil {
				return err
			}
			model, err := loadModel(args[0], infer.WithThreads(int(threads)))
			if err != nil {
				return err
			}
			outputPath := func(i int) string { return filepath.Join(folder, fmt.Sprint(i, ".npy")) }
			for i := range model.Outputs() {
				if err := checkNotInput(outputPath(i), paths...); err != nil {
					return err
				}
			}
			outputs, err := model.Run(c.Context(), inputs)
			if err != nil {
				return err
			}
			for i, info := range model.Outputs() {
				path, t := outputPath(i), outputs[info.Name]
				if err := files.Write(path, npy.Encode(t)); err != nil {
					return err
				}
				fmt.Fprintf(c.OutOrStdout(), "%s\t%s\t%v%v\n", path, printable(info.Name), t.Type(), t.Shape())
			}
			return nil
		},
	}
	command.Flags().StringArrayVar(&assignments, "input", nil, "an input, as NAME=FILE.npy; repeat it for each")
	command.Flags().StringVar(&folder, "out", "", "the folder for the outputs")
	threadsFlag(command, &threads)
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}

func readInputs(assignments []string) (inputs map[string]infer.Tensor, paths []string, err error) {
	inputs = map[string]infer.Tensor{}
	for _, assignment := range assignments {
		name, path, ok := strings.Cut(assignment, "=")
		if _, repeated := inputs[name]; !ok || repeated {
			return nil, nil, exit.Usagef("--input takes NAME=FILE.npy, once for each name, not %q", assignment)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		if inputs[name], err = npy.Decode(data); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		paths = append(paths, path)
	}
	return inputs, paths, nil
}
