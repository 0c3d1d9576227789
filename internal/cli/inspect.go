package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/cli/exit"
)

func inspectCommand() *cobra.Command {
	var profile bool
	var assignments []string
	var sizes map[string]int
	var threads uint16
	var runs int
	command := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's inputs, outputs, operators and metadata, or time its steps",
		Example: `  moot inspect models/advocacy.onnx
  moot inspect models/advocacy.onnx --profile --dim batch=64`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case !profile && slices.ContainsFunc([]string{"input", "dim", "runs"}, c.Flags().Changed):
				return exit.Usagef("--input, --dim and --runs apply only with --profile")
			case runs < 1 || slices.ContainsFunc(slices.Collect(maps.Values(sizes)), func(size int) bool { return size < 1 }):
				return exit.Usagef("--runs and the sizes of --dim are at least 1")
			}
			model, err := loadModel(args[0], infer.WithThreads(int(threads)))
			if err != nil {
				return err
			}
			w := tabwriter.NewWriter(c.OutOrStdout(), 0, 0, 2, ' ', 0)
			if !profile {
				describe(w, model)
				return w.Flush()
			}
			inputs, _, err := readInputs(assignments)
			if err != nil {
				return err
			}
			if err := addZeros(inputs, model, sizes); err != nil {
				return err
			}
			p, err := model.Profile(c.Context(), inputs, runs)
			if err != nil {
				return fmt.Errorf("%w (--dim and --input choose the inputs)", err)
			}
			printProfile(w, p, model.Summary().Declined)
			return w.Flush()
		},
	}
	command.Flags().BoolVar(&profile, "profile", false, "show the planned steps, with the time and GFLOP/s of each")
	command.Flags().StringArrayVar(&assignments, "input", nil, "profile with NAME=FILE.npy instead of zeros")
	command.Flags().StringToIntVar(&sizes, "dim", nil, "profile with NAME=SIZE for a symbolic axis instead of 1")
	command.Flags().IntVar(&runs, "runs", 100, "the number of runs to profile")
	threadsFlag(command, &threads)
	return command
}

func describe(w io.Writer, model *infer.Model) {
	summary := model.Summary()
	fmt.Fprintf(w, "producer\t%s\nopset\t%d\nparameters\t%d\n", printable(summary.Producer), summary.Opset, summary.Parameters)
	for _, info := range model.Inputs() {
		fmt.Fprintf(w, "input\t%s\n", printable(info.String()))
	}
	for _, info := range model.Outputs() {
		fmt.Fprintf(w, "output\t%s\n", printable(info.String()))
	}
	var operators []string
	for _, op := range slices.Sorted(maps.Keys(summary.Operators)) {
		operators = append(operators, fmt.Sprintf("%s×%d", op, summary.Operators[op]))
	}
	fmt.Fprintf(w, "operators\t%s\n", strings.Join(operators, " "))
	metadata := model.Metadata()
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		const longest = 1000 // preprocessing can run to pages
		text := printable(metadata[key])
		if len(text) > longest {
			text = fmt.Sprintf("%.*s… (%d bytes)", longest/4, text, len(metadata[key]))
		}
		fmt.Fprintf(w, "%s\t%s\n", printable(key), text)
	}
}

// addZeros fills in the inputs that the user gave no file for.
func addZeros(inputs map[string]infer.Tensor, model *infer.Model, sizes map[string]int) error {
	unused := maps.Clone(sizes)
	for _, info := range model.Inputs() {
		var shape []int
		bytes := float64(info.Type.Size())
		for _, d := range info.Shape {
			size := d.Size
			if size < 0 {
				size = cmp.Or(sizes[d.Name], 1)
			}
			delete(unused, d.Name)
			shape, bytes = append(shape, size), bytes*float64(size)
		}
		if bytes > infer.DefaultMaxMemory {
			return fmt.Errorf("input %q of shape %v is over the memory limit", info.Name, shape)
		}
		if _, given := inputs[info.Name]; !given {
			inputs[info.Name] = infer.Zeros(info.Type, shape...)
		}
	}
	if len(unused) > 0 {
		return exit.Usagef("no input has an axis called %s; the inputs are %v", slices.Sorted(maps.Keys(unused))[0], model.Inputs())
	}
	return nil
}

func printProfile(w io.Writer, p *infer.Profile, declined []infer.Declined) {
	fmt.Fprintln(w, "step\tmethod\tinput\toutput\tµs\tGFLOP/s")
	total := infer.Step{Op: "total"}
	printTime := func(s infer.Step) {
		rate := "-"
		if s.FLOPs > 0 {
			rate = fmt.Sprintf("%.1f", s.GFLOPS())
		}
		fmt.Fprintf(w, "%.1f\t%s\n", float64(s.Time)/float64(time.Microsecond), rate)
	}
	for _, s := range p.Steps {
		fmt.Fprintf(w, "%s\t%s\t%v\t%v\t", s.Op, s.Method, slices.Concat(s.Inputs[:min(1, len(s.Inputs))]...), s.Output)
		printTime(s)
		total.FLOPs, total.Time = total.FLOPs+s.FLOPs, total.Time+s.Time
	}
	fmt.Fprint(w, "total\t\t\t\t")
	printTime(total)
	fmt.Fprintf(w, "\nGFLOP/s counts the plain algorithm's work. Intermediate values take %d KiB.\n", p.ArenaBytes>>10)
	if p.SliceRows > 0 {
		fmt.Fprintf(w, "The batch runs in slices of %d; the steps are those of one slice.\n", p.SliceRows)
	}
	if p.Interpreted > 0 {
		fmt.Fprintf(w, "%d more nodes have shapes that depend on the data, and are planned on each run.\n", p.Interpreted)
	}
	for _, d := range declined {
		fmt.Fprintln(w, printable(fmt.Sprintf("%s declined %s: %s", d.Pass, d.Node, d.Reason)))
	}
}
