package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/moot/moot/export"
	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/runfolder"
)

// Result is the content of a cell's result file.
type Result struct {
	FormatVersion int               `json:"format_version"`
	Scheme        string            `json:"scheme"`
	Cell          map[string]string `json:"cell"`     // what the sweep file set
	Settings      json.RawMessage   `json:"settings"` // those and every default
	DataSHA256    string            `json:"data_sha256,omitempty"`
	Status        runfolder.Status  `json:"status"` // a run that diverged is a result too
	Reason        string            `json:"reason,omitempty"`
	// Test is what `moot eval --json` prints for the exported model.
	Test    json.RawMessage    `json:"test,omitempty"`
	Trainer map[string]float64 `json:"trainer,omitempty"` // the trainer's own test scores
	Epochs  []runfolder.Epoch  `json:"epochs"`
}

const resultFormat = 1

// errNoData marks a cell whose data lies under an environment variable, and is not there.
var errNoData = errors.New("its data is missing")

// arguments returns the cell's flags, with a leading $NAME in its data's path expanded.
func (c Cell) arguments() ([]string, error) {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(c.Flags)) {
		value := c.Flags[name]
		if name == "data" && strings.HasPrefix(value, "$") {
			variable, rest, _ := strings.Cut(value, "/")
			folder := os.ExpandEnv(variable)
			if _, err := os.Stat(folder + "/" + rest); folder == "" || err != nil {
				return nil, fmt.Errorf("%w: %s", errNoData, value)
			}
			value = folder + "/" + rest
		}
		args = append(args, "--"+name+"="+value)
	}
	return args, nil
}

// train runs the cell in a process of its own, so that not even a crash stops the sweep.
func (c Cell) train(ctx context.Context, trainer []string, dir string, log io.Writer) (*runfolder.Run, error) {
	args, err := c.arguments()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, trainer[0], slices.Concat([]string{c.Scheme}, args, trainer[1:], []string{"--out", dir, "--resume"})...)
	command.Stdout, command.Stderr = log, log
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // lets it save a checkpoint
	failure := command.Run()
	run, err := runfolder.Read(dir)
	if failure != nil && (err != nil || run.Status != runfolder.Diverged) {
		return nil, failure
	}
	return run, err
}

// score exports a run and scores it through infer.
func (c Cell) score(ctx context.Context, run *runfolder.Run, dir string) (*Result, error) {
	epochs, err := run.Metrics()
	result := &Result{
		FormatVersion: resultFormat, Scheme: c.Scheme, Cell: c.Flags, Settings: run.Settings, DataSHA256: run.Data.Hash,
		Status: run.Status, Reason: run.Reason, Trainer: run.Scores, Epochs: epochs,
	}
	if err != nil || run.Status == runfolder.Diverged {
		return result, err
	}
	file, err := export.Run(dir)
	if err != nil {
		return nil, err
	}
	if err := evaluate.Check(ctx, io.Discard, run, file, false); err != nil {
		return nil, err
	}
	model, err := infer.Parse(file)
	if err != nil {
		return nil, err
	}
	test, err := evaluate.ScoreRun(ctx, run, model)
	if errors.Is(err, evaluate.ErrNoTestSet) {
		return result, nil
	}
	if err != nil {
		return nil, err
	}
	result.Test, err = json.Marshal(test)
	return result, err
}
