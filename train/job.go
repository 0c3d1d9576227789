//go:build libtorch

package train

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train/internal/torch"
)

// Job is a training run, fully decided and ready to start.
type Job struct {
	// These describe the run in its folder. Network, Preprocessing and Settings are stored as JSON.
	Kind          string
	Network       any
	Labels        []string
	Preprocessing any
	Data          runfolder.Data
	// Settings is the scheme's struct of settings, which embeds [Settings] and holds no path.
	Settings interface{ Common() Settings }

	// TestFiles, if any, are listed in the folder, for users who did not choose the test set.
	TestFiles []string
	// Summary, if not empty, is shown as training starts.
	Summary       string
	StepsPerEpoch int
	// LossLimit is a loss that only a diverged run reaches, or 0 if none is known.
	LossLimit float64

	Params []nn.Param
	// NewTrainer must make its optimisers with [Model.NewOptimizer]. Each call to the
	// trainer runs in a scope of its own; for a step, libtorch is freshly seeded.
	NewTrainer func(*Model) Trainer
}

// Run trains in the folder options.Out, writes progress to log, and returns the finished run.
// It never replaces a run. If ctx ends, it saves a checkpoint and returns an error.
func (j *Job) Run(ctx context.Context, options Options, log io.Writer) (_ *runfolder.Run, err error) {
	wanted, err := j.describe()
	if err != nil {
		return nil, err
	}
	folder, err := runfolder.Acquire(options.Out)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()

	previous := runfolder.Machine{Device: "cpu", Threads: runtime.GOMAXPROCS(0)}
	if found := folder.Run(); found != nil {
		if err := checkResumable(found, wanted, options); err != nil {
			return nil, err
		}
		if found.Status != runfolder.Unfinished {
			return found, found.CheckFinished()
		}
		previous = found.Machine
	}
	wanted.Machine = runfolder.Machine{
		Device: cmp.Or(options.Device, previous.Device), Threads: cmp.Or(options.Threads, previous.Threads),
	}

	// The setting binds the Go side of a step too.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(wanted.Machine.Threads, runtime.GOMAXPROCS(0))))

	err = torch.Run(torch.Options(wanted.Machine), func(session *torch.Session) error {
		if err := folder.Describe(wanted); err != nil {
			return err
		}
		if len(j.TestFiles) > 0 {
			if err := folder.SaveTestFiles(j.TestFiles); err != nil {
				return err
			}
		}
		return newTraining(j, session, folder, options, log).run(ctx)
	})
	if reason, diverged := errors.AsType[Divergence](err); diverged {
		if err = folder.Diverge(string(reason)); err == nil {
			err = folder.Run().CheckFinished()
		}
	}
	return folder.Run(), err
}

func (j *Job) describe() (runfolder.Run, error) {
	run := runfolder.Run{Kind: j.Kind, Labels: j.Labels, Data: j.Data}
	var errs [3]error
	run.Network, errs[0] = json.Marshal(j.Network)
	run.Settings, errs[1] = json.Marshal(j.Settings)
	if j.Preprocessing != nil {
		run.Preprocessing, errs[2] = json.Marshal(j.Preprocessing)
	}
	return run, errors.Join(errs[:]...)
}

func checkResumable(found *runfolder.Run, wanted runfolder.Run, options Options) error {
	const elsewhere = "choose another folder with --out, or delete this one"
	var difference string
	switch {
	case found.Kind != wanted.Kind:
		difference = "of another kind, " + found.Kind
	case found.Data.Hash != wanted.Data.Hash || found.Data.Hash == "" && found.Data.Name != wanted.Data.Name:
		difference = fmt.Sprintf("on other data (%s, as it was then)", found.Data.Source())
	case !slices.Equal(found.Labels, wanted.Labels):
		difference = fmt.Sprintf("with other class names (%.30q)", found.Labels)
	default:
		changes, err := changedSettings(found.Settings, wanted.Settings)
		if err != nil {
			return fmt.Errorf("the settings in %s are damaged: %w", options.Out, err)
		}
		if len(changes) > 0 {
			difference = "with other settings (" + strings.Join(changes, "; ") + ")"
		}
	}
	switch {
	case difference != "":
		return fmt.Errorf("%s holds a run %s: %s", options.Out, difference, elsewhere)
	case options.Resume || found.Status == runfolder.Diverged:
		return nil
	}
	return fmt.Errorf("%s already holds this run, %s: add --resume to keep it, %s", options.Out, found.Status, elsewhere)
}

// changedSettings compares the settings that both sides have, so that a run
// can be resumed by a later release that has more.
func changedSettings(before, now json.RawMessage) ([]string, error) {
	var old, current map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(before, &old), json.Unmarshal(now, &current)); err != nil {
		return nil, err
	}
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if value, ok := current[name]; ok && !bytes.Equal(old[name], value) {
			changes = append(changes, fmt.Sprintf("--%s %s, not %s", name, old[name], value))
		}
	}
	return changes, nil
}
