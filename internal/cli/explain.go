package cli

import (
	"bytes"
	"fmt"
	"image/png"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/evidence/tile"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/modelzoo/dataset"
)

func explainCommand() *cobra.Command {
	var output string
	var example int
	command := &cobra.Command{
		Use:   "explain MODEL INPUT -o OUT.png",
		Short: "Draw each class's evidence over a picture or series",
		Long: `Draw a picture or series as the model sees it, then each class's map over it,
from the most probable class down. The probabilities are printed in that order too.`,
		Example: `  moot explain digits.onnx seven.jpg -o why.png
  moot explain gestures.onnx GunPoint_TEST.ts --example 12 -o why.png`,
		Args: cobra.ExactArgs(2),
		RunE: func(c *cobra.Command, args []string) error {
			if err := checkOutput(output, []string{".png"}, args[1]); err != nil {
				return err
			}
			return explainExample(c, args[0], args[1], example, output)
		},
	}
	outputFlag(command, &output, "the PNG file to write")
	command.Flags().IntVar(&example, "example", 1, "which example to draw, counting from 1, if INPUT holds several")
	return command
}

func explainExample(c *cobra.Command, model, input string, example int, output string) error {
	net, _, err := loadNet(model)
	if err != nil {
		return err
	}
	set, err := dataset.OpenInputs(c.Context(), []string{input}, net.Model)
	if err != nil {
		return err
	}
	if example < 1 || example > set.Len() {
		return exit.Usagef("--example is 1 to %d for %s, not %d", set.Len(), input, example)
	}
	if set.Len() > 1 {
		c.PrintErrf("drawing example %d of %d, %s; --example chooses another\n", example, set.Len(), set.Name(example-1))
	}
	e, err := net.Maps.Explain(c.Context(), set.Range(nil, example-1, example))
	if err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := png.Encode(&picture, tile.Sheet(e, net.Classes, net.Preprocessing.ChannelNames())); err != nil {
		return err
	}
	if err := files.Write(output, picture.Bytes()); err != nil {
		return err
	}
	for _, class := range e.Ranked() {
		fmt.Fprintf(c.OutOrStdout(), "%5.1f%%  %s\n", 100*e.Probabilities[class], printable(net.Classes[class]))
	}
	return nil
}
