// Package exit runs a command tree, and turns its outcome into an exit status:
// 0 on success, 1 on failure, 2 on wrong usage.
package exit

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type usageError struct{ error }

// Usagef returns an error that a command reports as wrong usage.
// What cobra itself rejects (flags, arguments, command names) counts as that already.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Run executes root on the process's arguments, prints any error, and returns the status.
func Run(root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	started := false
	watch(root, &started)
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	command.PrintErrf("%s: %v\n", command.CommandPath(), err)
	if started && !errors.As(err, &usageError{}) {
		return 1
	}
	command.PrintErrf("Run '%s --help' for usage.\n", command.CommandPath())
	return 2
}

// watch sets *started when a command's own work begins, and makes a command
// that only groups others refuse to run alone.
func watch(command *cobra.Command, started *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(c *cobra.Command, args []string) error {
			*started = true
			return run(c, args)
		}
	} else {
		command.RunE = func(c *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unknown command %q", args[0])
			}
			c.PrintErr(c.UsageString())
			return errors.New("name a command")
		}
	}
	for _, child := range command.Commands() {
		watch(child, started)
	}
}
