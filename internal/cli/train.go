package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

const trainer = "moot-train"

func trainCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "train advocacy|generator|sweep [flags]",
		Short:              "Train a model, by handing over to " + trainer,
		Long:               "Train a model, by handing over to " + trainer + ". For the flags, run `moot train advocacy --help` and so on.",
		Example:            "  moot train advocacy --data mnist --out runs/mnist",
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return becomeTrainer(args) },
		ValidArgsFunction: func(_ *cobra.Command, args []string, partial string) ([]string, cobra.ShellCompDirective) {
			err := becomeTrainer(slices.Concat([]string{cobra.ShellCompRequestCmd}, args, []string{partial}))
			cobra.CompDebugln(err.Error(), false)
			return nil, cobra.ShellCompDirectiveError
		},
	}
}

// becomeTrainer replaces this process, so that Ctrl-C and kill reach the trainer
// itself. It returns only on failure.
func becomeTrainer(args []string) error {
	path, err := findTrainer()
	if err != nil {
		return errors.New("training needs " + trainer + ", beside moot or on the PATH; `make build` builds it, on Linux only")
	}
	return syscall.Exec(path, append([]string{path}, args...), os.Environ())
}

func findTrainer() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), trainer)); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(trainer)
}
