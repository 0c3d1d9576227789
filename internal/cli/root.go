// Package cli holds the moot command's subcommands, one to a file. None needs cgo.
package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
)

// Main runs moot on the process's arguments, and returns its exit status.
func Main() int {
	root := &cobra.Command{
		Use:   "moot",
		Short: "Train models in Go, export them to ONNX, and run them without cgo",
		Example: `  moot train advocacy --data mnist --out runs/mnist
  moot export runs/mnist -o mnist.onnx
  moot predict mnist.onnx seven.png`,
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
	addCompletion(root)
	return exit.Run(root)
}

// addCompletion adds cobra's completion command, with examples like the others'.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  moot completion bash > moot.bash"
	for _, shell := range completion.Commands() {
		shell.Example = "  " + shell.CommandPath() + " > moot." + strings.Replace(shell.Name(), "powershell", "ps1", 1)
	}
}
