// Command reproduce turns the sweeps in bench/reproduce/sweeps into the tables and
// figures of docs/results.md and docs/papers.md. `make reproduce` runs it.
//
//	moot train sweep   sweep files          ─▶ run folders, result files
//	reproduce measure  run folders, tables  ─▶ more result files
//	reproduce draw     result files         ─▶ docs
package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/moot/moot/internal/cli/exit"
)

func main() {
	root := &cobra.Command{Use: "reproduce", Short: "Compare moot's results with the two papers'"}
	results := root.PersistentFlags().String("results", "bench/reproduce/results", "folder of result files")

	measure := &cobra.Command{Use: "measure", Short: "Record what needs a trained model or a real table, unless it is recorded", Args: cobra.NoArgs}
	runs := measure.Flags().String("runs", "runs/reproduce", "folder of the sweeps' run folders")
	python := measure.Flags().String("python", "python3", "a Python that has scikit-learn")
	measure.RunE = func(c *cobra.Command, _ []string) error {
		s, err := readStudy(*results)
		if err != nil {
			return err
		}
		m := measurer{ctx: c.Context(), runs: *runs, log: c.OutOrStdout()}
		return errors.Join(m.maps(s), m.tasks(s), m.realTables(s, os.Getenv("DATA_DIR"), scikitLearn(*python)))
	}

	draw := &cobra.Command{Use: "draw", Short: "Rewrite the docs' tables and figures from the result files", Args: cobra.NoArgs}
	docs := draw.Flags().String("docs", "docs", "folder of the pages")
	draw.RunE = func(*cobra.Command, []string) error {
		s, err := readStudy(*results)
		if err != nil {
			return err
		}
		return errors.Join(s.writePages(*docs), s.writeFigures(*docs))
	}

	root.AddCommand(measure, draw)
	os.Exit(exit.Run(root))
}
