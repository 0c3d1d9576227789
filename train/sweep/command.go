package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/train/settings"
)

// sweep is a parsed sweep file and where its work goes.
type sweep struct {
	cells         []Cell
	shard         shard
	runs, results string
	trainer       []string // the program, then flags for every cell
}

// Command returns `moot train sweep`. The schemes return its sibling commands, afresh on each call.
func Command(schemes ...func() *cobra.Command) *cobra.Command {
	var s sweep
	var shardFlag string
	var list bool
	var threads int
	command := &cobra.Command{
		Use:     "sweep FILE",
		Short:   "Train a TOML grid of data sets, methods and seeds, leaving a result file for each",
		Example: "  moot train sweep methods.toml\n  moot train sweep methods.toml --shard 2/8 --threads 4",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			table, err := settings.ReadTable(args[0])
			if err != nil {
				return exit.Usagef("%w", err)
			}
			if s.cells, err = Expand(table); err == nil {
				err = checkFlags(s.cells, schemes)
			}
			if err != nil {
				return exit.Usagef("%s: %w", args[0], err)
			}
			if s.shard, err = findShard(shardFlag); err != nil {
				return exit.Usagef("%w", err)
			}
			stem := strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))
			s.runs, s.results = cmp.Or(s.runs, filepath.Join("runs", stem)), cmp.Or(s.results, filepath.Join("results", stem))
			self, err := os.Executable()
			if err != nil {
				return err
			}
			s.trainer = []string{self}
			for _, name := range []string{"threads", "device"} {
				if flag := c.Flag(name); flag.Changed {
					s.trainer = append(s.trainer, "--"+name+"="+flag.Value.String())
				}
			}
			if threads > 0 {
				runtime.GOMAXPROCS(min(threads, runtime.GOMAXPROCS(0))) // for scoring, which runs in this process
			}
			ctx, stop := signal.NotifyContext(c.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return s.run(ctx, c.OutOrStdout(), c.ErrOrStderr(), list)
		},
	}
	flags := command.Flags()
	flags.StringVar(&s.runs, "out", "", "folder for the run folders (default runs/NAME, after FILE)")
	flags.StringVar(&s.results, "results", "", "folder for the result files (default results/NAME)")
	flags.StringVar(&shardFlag, "shard", "", "take every Nth cell, as `I/N`; a Slurm array needs none, and a Kubernetes indexed Job only N")
	flags.BoolVar(&list, "list", false, "list the cells and whether each is done, and train nothing")
	flags.IntVar(&threads, "threads", 0, "CPU threads for each run (default: every core)")
	flags.String("device", "", "cpu, cuda or cuda:N")
	return command
}

// checkFlags finds a mistyped key or value before any cell starts.
func checkFlags(cells []Cell, schemes []func() *cobra.Command) error {
	commands := map[string]*cobra.Command{}
	for _, scheme := range schemes {
		command := scheme()
		commands[command.Name()] = command
	}
	checked := map[[3]string]bool{} // a grid repeats each value many times
	for _, cell := range cells {
		command := commands[cell.Scheme]
		if command == nil {
			return fmt.Errorf("scheme is one of %v, not %q", slices.Sorted(maps.Keys(commands)), cell.Scheme)
		}
		for _, name := range slices.Sorted(maps.Keys(cell.Flags)) {
			setting := [3]string{cell.Scheme, name, cell.Flags[name]}
			if checked[setting] {
				continue
			}
			checked[setting] = true
			if command.Flags().Lookup(name) == nil || name == "out" || name == "resume" || name == "config" {
				return fmt.Errorf("%q is not a setting of %s; see `moot train %[2]s --help`", name, cell.Scheme)
			}
			if err := command.Flags().Set(name, cell.Flags[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// run prints a line for each of the shard's cells to out, and the training to log.
func (s sweep) run(ctx context.Context, out, log io.Writer, listOnly bool) error {
	failed := 0
	for position, cell := range s.cells {
		if !s.shard.has(position) {
			continue
		}
		path, outcome := filepath.Join(s.results, cell.Name()+".json"), "done"
		if _, err := os.Stat(path); err != nil && listOnly {
			outcome = "to do"
		} else if err != nil {
			fmt.Fprintf(log, "cell %d of %d: %s\n", position+1, len(s.cells), cell.Name())
			switch err := s.complete(ctx, cell, path, log); {
			case ctx.Err() != nil:
				return errors.New("interrupted; the same command resumes the sweep")
			case errors.Is(err, errNoData):
				outcome = "skipped: " + err.Error()
			case err != nil:
				outcome = "failed: " + err.Error()
				failed++
			}
		}
		fmt.Fprintf(out, "%s\t%s\n", path, outcome)
	}
	if failed > 0 {
		return fmt.Errorf("%d of the cells failed; the same command tries them again", failed)
	}
	return nil
}

func (s sweep) complete(ctx context.Context, cell Cell, path string, log io.Writer) error {
	dir := filepath.Join(s.runs, cell.Name())
	run, err := cell.train(ctx, s.trainer, dir, log)
	if err != nil {
		return err
	}
	result, err := cell.score(ctx, run, dir)
	if err != nil {
		return err
	}
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return files.Write(path, append(text, '\n'))
}
