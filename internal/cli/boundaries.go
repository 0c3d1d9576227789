package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/generator/figure"
)

const maxPanels = 30

func boundariesCommand() *cobra.Command {
	var data, output string
	var panels int
	command := &cobra.Command{
		Use:   "boundaries MODEL... --data gaussian|line -o OUT.png",
		Short: "Draw the boundaries that generators emit for unseen tasks",
		Long: `Draw the boundaries that generators emit for the first test tasks, beside those
of a linear SVM and the Bayes classifier. In-hand points are strong and oracle
points pale; the legends give each boundary's accuracy on the oracle set.`,
		Example: "  moot boundaries models/generator.onnx zoo:generator-gaussian --data gaussian -o boundaries.png",
		Args:    cobra.RangeArgs(1, figure.MaxSeries),
		RunE: func(c *cobra.Command, args []string) error {
			kind, err := generator.ParseKind(data)
			switch {
			case err != nil:
				return exit.Usagef("--data: %w", err)
			case panels < 1 || panels > maxPanels:
				return exit.Usagef("--tasks is 1 to %d, not %d", maxPanels, panels)
			}
			if err := checkOutput(output, []string{".png"}); err != nil {
				return err
			}
			tasks := kind.Test().Tasks(0, panels)
			series := make([]figure.Series, len(args))
			for i, name := range args {
				boundaries, err := generateBoundaries(c.Context(), name, tasks)
				if err != nil {
					return err
				}
				series[i] = figure.Series{Name: name, Boundaries: boundaries}
			}
			picture, err := figure.PNG(tasks, series)
			if err != nil {
				return err
			}
			return files.Write(output, picture)
		},
	}
	command.Flags().StringVar(&data, "data", string(generator.Gaussian), "the kind of task: gaussian or line")
	command.Flags().IntVar(&panels, "tasks", 3, "the number of tasks, one to a panel")
	outputFlag(command, &output, "the PNG file to write")
	return command
}

func generateBoundaries(ctx context.Context, name string, tasks []generator.Task) ([]generator.Boundary, error) {
	model, err := loadModel(name)
	if err != nil {
		return nil, err
	}
	card, err := modelcard.Read(model.Metadata())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if card.Kind != modelcard.Generator {
		return nil, fmt.Errorf("%s is of the kind %q; only a generator for gaussian or line tasks emits boundaries", name, card.Kind)
	}
	return evaluate.Boundaries(ctx, model).Boundaries(tasks)
}
