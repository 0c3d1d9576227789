//go:build libtorch

// Command moot-train trains models on libtorch. Users reach it as "moot train".
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/train/advocacy"
	"github.com/moot/moot/train/generator"
	"github.com/moot/moot/train/sweep"
)

func main() {
	root := &cobra.Command{
		Use:     "moot-train",
		Short:   "Train a model, and write its run folder",
		Example: "  moot train advocacy --data mnist --out runs/mnist",
		// moot's own completion covers these commands.
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "moot train"},
	}
	root.AddCommand(
		advocacy.Scheme.Command(),
		generator.Scheme.Command(),
		sweep.Command(advocacy.Scheme.Command, generator.Scheme.Command),
	)
	os.Exit(exit.Run(root))
}
