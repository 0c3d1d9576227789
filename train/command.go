//go:build libtorch

package train

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/train/settings"
)

// Scheme is a way of training, with settings of type S; see package settings.
type Scheme[S any] struct {
	// Name, Short, Long and Example are the subcommand's.
	Name, Short, Long, Example string
	// Defaults are what the help shows.
	Defaults S
	// Plan lays the user's choices over the defaults, checks them, and loads the data.
	// It reports wrong usage with [exit.Usagef].
	Plan func(ctx context.Context, chosen *settings.Chosen[S]) (*Job, error)
}

// Command returns the scheme's subcommand of moot train.
func (s Scheme[S]) Command() *cobra.Command {
	var (
		chosen  settings.Chosen[S]
		options settings.Chosen[Options]
		config  string
	)
	command := &cobra.Command{
		Use: s.Name, Short: s.Short, Long: s.Long, Example: s.Example, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if config != "" {
				if err := settings.ReadFile(config, command.Flags()); err != nil {
					return exit.Usagef("%w", err)
				}
			}
			return s.run(command, &chosen, options.Over(DefaultOptions))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	chosen.AddFlags(flags, s.Defaults)
	options.AddFlags(flags, DefaultOptions)
	flags.StringVar(&config, "config", "", "TOML `file` with any of the flags above as keys; flags win over it")
	return command
}

func (s Scheme[S]) run(command *cobra.Command, chosen *settings.Chosen[S], options Options) error {
	if options.Out == "" {
		return exit.Usagef("name the run's folder with --out")
	}
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C kills at once.

	job, err := s.Plan(ctx, chosen)
	if err != nil {
		return err
	}
	run, err := job.Run(ctx, options, command.ErrOrStderr())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "%s is finished: test %s\n", options.Out, describe(run.Scores))
	return err
}
