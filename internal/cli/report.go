package cli

import (
	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/internal/report"
)

func reportCommand() *cobra.Command {
	var data, output string
	command := &cobra.Command{
		Use:   "report RUN -o OUT.html",
		Short: "Write one self-contained page about a run",
		Long: `Write one self-contained HTML page about a run: its curves and settings and, once
it has finished, its results on the test data. The page shows test examples.`,
		Example: "  moot report runs/advocacy -o advocacy.html",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := checkOutput(output, []string{".html", ".htm"}); err != nil {
				return err
			}
			page, err := report.HTML(c.Context(), args[0], data, c.ErrOrStderr())
			if err != nil {
				return err
			}
			return files.Write(output, page)
		},
	}
	outputFlag(command, &output, "the HTML file to write")
	command.Flags().StringVar(&data, "data", "", "where an advocacy run's data is now, if it has moved")
	return command
}
