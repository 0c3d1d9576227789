package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/evaluate"
)

func evalCommand() *cobra.Command {
	var data, engine string
	var limit int
	var asJSON bool
	command := &cobra.Command{
		Use:   "eval MODEL --data NAME|PATH",
		Short: "Score a model on test data",
		Example: `  moot eval models/advocacy.onnx --data mnist
  moot eval zoo:generator-gaussian --data gaussian --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if evaluate.Engines[engine] == nil {
				return exit.Usagef("--engine is native, onnx-go or gorgonia, not %q", engine)
			}
			model, err := loadModel(args[0])
			if err != nil {
				return err
			}
			file, err := readModel(args[0])
			if err != nil {
				return err
			}
			runner, err := evaluate.Engines[engine](file)
			if err != nil {
				return err
			}
			result, err := evaluate.Score(c.Context(), model, runner, data, limit)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(c.OutOrStdout()).Encode(result)
			}
			_, err = fmt.Fprint(c.OutOrStdout(), result)
			return err
		},
	}
	command.Flags().StringVar(&data, "data", "", "a data set's name or path; for a generator, gaussian or line")
	command.Flags().StringVar(&engine, "engine", "native", "native, onnx-go (the same engine, loaded through onnx-go) or gorgonia")
	command.Flags().IntVar(&limit, "limit", 0, "score a fixed sample of this many examples or tasks")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, with \"accuracy\" from 0 to 1")
	cobra.CheckErr(command.MarkFlagRequired("data"))
	return command
}
