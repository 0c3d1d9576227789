// Package cli holds the moot command's subcommands, one to a file. None needs cgo.
package cli

import (
	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
)

// Main runs moot on the process's arguments, and returns its exit status.
func Main() int {
	root := &cobra.Command{
		Use:   "moot",
		Short: "Train models in Go, export them to ONNX, and run them without cgo",
	}
	root.AddCommand(
		trainCommand(),
		exportCommand(),
		evalCommand(),
		fitCommand(),
		predictCommand(),
		runCommand(),
		inspectCommand(),
		explainCommand(),
		reportCommand(),
		boundariesCommand(),
		zooCommand(),
	)
	return exit.Run(root)
}
