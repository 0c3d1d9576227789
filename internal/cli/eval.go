package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/table"
)

func evalCommand() *cobra.Command {
	var data, engine, classifier string
	var limit int
	var tableFormat func() (table.Format, error)
	var asJSON, withEvidence bool
	command := &cobra.Command{
		Use:   "eval MODEL --data NAME|PATH",
		Short: "Score a model on test data",
		Example: `  moot eval models/advocacy.onnx --data mnist
  moot eval zoo:fashion-mnist --data fashion-mnist --evidence
  moot eval zoo:generator-gaussian --data gaussian --json`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if evaluate.Engines[engine] == nil {
				return exit.Usagef("--engine is native, onnx-go or gorgonia, not %q", engine)
			}
			if limit < 0 {
				return exit.Usagef("--limit is a number of examples, not %d", limit)
			}
			if classifier != "" && !withEvidence {
				return exit.Usagef("--classifier applies only with --evidence")
			}
			format, err := tableFormat()
			if err != nil {
				return err
			}
			model, err := loadModel(args[0])
			if err != nil {
				return err
			}
			file, err := readModel(args[0])
			if err != nil {
				return err
			}
			runner, err := evaluate.Engines[engine](model, file)
			if err != nil {
				return err
			}
			result, err := evaluate.Score(c.Context(), model, runner, evaluate.Data{Source: data, Limit: limit, Format: format})
			if err != nil {
				return err
			}
			if scores, ok := result.(evaluate.ClassifierResult); ok {
				for _, note := range scores.Notes {
					c.PrintErrf("%s: %s\n", data, note)
				}
			}
			if withEvidence {
				if result, err = addEvidence(c.Context(), result, file, classifier, data, limit); err != nil {
					return err
				}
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
	command.Flags().BoolVar(&withEvidence, "evidence", false, "also test an advocacy net's maps by deletion, insertion and randomised weights")
	command.Flags().StringVar(&classifier, "classifier", "", "another `MODEL` to judge the maps (default: a small one, trained on the spot)")
	tableFormat = tableFlags(command)
	cobra.CheckErr(command.MarkFlagRequired("data"))
	return command
}

func addEvidence(ctx context.Context, result evaluate.Result, file []byte, classifier, data string, limit int) (_ evaluate.Result, err error) {
	var referee []byte
	if classifier != "" {
		if referee, err = readModel(classifier); err != nil {
			return nil, err
		}
	}
	report, err := evaluate.Evidence(ctx, file, referee, data, limit)
	if err != nil {
		return nil, err
	}
	scores := result.(evaluate.ClassifierResult) // Evidence refuses every other kind
	scores.Evidence = report
	return scores, nil
}
