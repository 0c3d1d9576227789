package cli

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/modelzoo/dataset"
)

// evaluation is what the flags of moot eval ask for.
type evaluation struct {
	data                 evaluate.Data
	engine, referee      string
	asJSON, withEvidence bool
}

func evalCommand() *cobra.Command {
	var e evaluation
	command := &cobra.Command{
		Use:   "eval MODEL --data NAME|PATH",
		Short: "Score a model on test data",
		Example: `  moot eval models/advocacy.onnx --data mnist
  moot eval zoo:fashion-mnist --data fashion-mnist --evidence
  moot eval zoo:generator-gaussian --data gaussian --json`,
		Args: cobra.ExactArgs(1),
	}
	flags := command.Flags()
	flags.StringVar(&e.data.Source, "data", "", "a data set's name or path; for a generator, gaussian or line")
	flags.StringVar(&e.engine, "engine", "native", "native, onnx-go (the same engine, loaded through onnx-go) or gorgonia")
	flags.IntVar(&e.data.Limit, "limit", 0, "score a fixed sample of this many examples or tasks")
	flags.BoolVar(&e.asJSON, "json", false, "print JSON, with \"accuracy\" from 0 to 1")
	flags.BoolVar(&e.withEvidence, "evidence", false, "also test an advocacy net's maps by deletion, insertion and randomised weights")
	flags.StringVar(&e.referee, "classifier", "", "another `MODEL` to judge the maps (default: a small one, trained on the spot)")
	tableFormat := tableFlags(command)
	cobra.CheckErr(command.MarkFlagRequired("data"))
	command.RunE = func(c *cobra.Command, args []string) (err error) {
		if e.data.Format, err = tableFormat(); err != nil {
			return err
		}
		if err := e.check(); err != nil {
			return err
		}
		return e.run(c, args[0])
	}
	return command
}

func (e evaluation) check() error {
	switch {
	case evaluate.Engines[e.engine] == nil:
		return exit.Usagef("--engine is native, onnx-go or gorgonia, not %q", e.engine)
	case e.data.Limit < 0:
		return exit.Usagef("--limit is a number of examples, not %d", e.data.Limit)
	case e.referee != "" && !e.withEvidence:
		return exit.Usagef("--classifier applies only with --evidence")
	}
	return nil
}

func (e evaluation) run(c *cobra.Command, name string) error {
	score := e.score
	if e.withEvidence {
		score = e.scoreWithEvidence
	}
	result, err := score(c.Context(), name)
	if err != nil {
		return err
	}
	if scores, ok := result.(evaluate.ClassifierResult); ok {
		for _, note := range scores.Notes {
			c.PrintErrf("%s: %s\n", e.data.Source, note)
		}
	}
	if e.asJSON {
		return json.NewEncoder(c.OutOrStdout()).Encode(result)
	}
	_, err = fmt.Fprint(c.OutOrStdout(), result)
	return err
}

func (e evaluation) score(ctx context.Context, name string) (evaluate.Result, error) {
	if e.engine == "native" { // the others need the file's bytes
		model, err := loadModel(name)
		if err != nil {
			return nil, err
		}
		return evaluate.Score(ctx, model, model, e.data)
	}
	file, err := readModel(name)
	if err != nil {
		return nil, err
	}
	model, err := infer.Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	runner, err := evaluate.Engines[e.engine](model, file)
	if err != nil {
		return nil, err
	}
	return evaluate.Score(ctx, model, runner, e.data)
}

func (e evaluation) scoreWithEvidence(ctx context.Context, name string) (evaluate.Result, error) {
	net, file, err := loadNet(name)
	if err != nil {
		return nil, err
	}
	if net.Runner, err = evaluate.Engines[e.engine](net.Maps.Model, file); err != nil {
		return nil, err
	}
	var referee []byte
	if e.referee != "" {
		if referee, err = readModel(e.referee); err != nil {
			return nil, err
		}
	}
	test, err := dataset.OpenTest(ctx, e.data.Source, net.Model)
	if err != nil {
		return nil, err
	}
	result, err := net.Score(ctx, test.Sample(e.data.Limit, 0))
	if err != nil {
		return nil, err
	}
	result.Evidence, err = net.Evidence(ctx, test, e.data, referee)
	return result, err
}
