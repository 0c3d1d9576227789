package cli

import (
	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/table"
)

// outputFlag adds the required -o.
func outputFlag(command *cobra.Command, path *string, usage string) {
	command.Flags().StringVarP(path, "output", "o", "", usage)
	cobra.CheckErr(command.MarkFlagRequired("output"))
}

func threadsFlag(command *cobra.Command, threads *uint16) {
	command.Flags().Uint16Var(threads, "threads", 0, "the most threads to use; 0 is one for each core")
}

// tableFlags adds the flags that settle how a table is read. The function that it
// returns gives their values.
func tableFlags(command *cobra.Command) func() (table.Format, error) {
	var format table.Format
	flags := command.Flags()
	header := flags.Bool("header", false, "whether a table begins with column names (default: work it out)")
	flags.StringVar(&format.Sheet, "sheet", "", "the sheet of a workbook, if several could be meant")
	flags.StringVar((*string)(&format.Decimal), "decimal", "", "point or comma, if a table's numbers do not show which")
	flags.StringVar((*string)(&format.Order), "dates", "", "day-first or month-first, if a table's dates do not show which")
	return func() (table.Format, error) {
		if flags.Changed("header") {
			format.Header = header
		}
		if err := format.Check(); err != nil {
			return format, exit.Usagef("%w", err)
		}
		return format, nil
	}
}
