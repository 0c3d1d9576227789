// Package runfolder reads and writes the folder that a training run leaves behind:
// its description, metrics, checkpoint, final weights and reference outputs.
// It needs no libtorch. docs/run-folders.md specifies the format.
package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// FormatVersion is the version that this release writes, and the newest that it reads.
const FormatVersion = 1

const (
	runFile        = "run.json"
	metricsFile    = "metrics.jsonl"
	checkpointFile = "checkpoint.safetensors"
	weightsFile    = "weights.safetensors"
	referenceFile  = "reference.safetensors"
	testFilesFile  = "test-files.txt"
	lockFile       = ".lock"
)

// Status says how far a run has come.
type Status string

// A run starts Unfinished and ends Finished or Diverged.
const (
	Unfinished Status = "unfinished"
	Finished   Status = "finished"
	Diverged   Status = "diverged"
)

// Errors that callers tell apart with errors.Is.
var (
	ErrNoRun      = errors.New("not a run folder")
	ErrUnfinished = errors.New("the run is unfinished")
	ErrDiverged   = errors.New("the run diverged")
)

// Run is the content of run.json. It holds no time and no host name, so that
// what is exported from it depends on the training alone.
type Run struct {
	FormatVersion int    `json:"format_version"`
	Status        Status `json:"status"`
	// Reason says why a Diverged run stopped.
	Reason string `json:"reason,omitempty"`

	// Kind names the model family, which fixes the meaning of Network and Preprocessing.
	Kind          string          `json:"kind"`
	Network       json.RawMessage `json:"network"`
	Labels        []string        `json:"labels,omitempty"`
	Preprocessing json.RawMessage `json:"preprocessing,omitempty"`
	Data          Data            `json:"data"`
	// Settings is a JSON object with every setting that defines the run, keyed by flag name.
	Settings json.RawMessage `json:"settings"`
	Machine  Machine         `json:"machine"`

	// Scores are the trainer's scores on test data, such as "accuracy" (0 to 1).
	Scores map[string]float64 `json:"scores,omitempty"`
	// Checksums holds the SHA-256 of each file of a finished run's Result, by file name.
	Checksums map[string]string `json:"checksums,omitempty"`

	dir string
}

// Data identifies what a run was trained and tested on.
type Data struct {
	// Name is a built-in data set or task, or the last element of Path.
	Name string `json:"name"`
	// Path is the absolute path of the user's own data, and empty for built-in data.
	Path string `json:"path,omitempty"`
	Hash string `json:"hash,omitempty"`
	// TestExamples is the number of test examples or tasks behind Run.Scores.
	TestExamples int `json:"test_examples,omitempty"`
}

// Source returns the path or name by which the data can be opened again.
func (d Data) Source() string {
	if d.Path != "" {
		return d.Path
	}
	return d.Name
}

// Machine holds the choices that change a run's rounding but not its meaning.
type Machine struct {
	Device  string `json:"device"`
	Threads int    `json:"threads"`
}

// Read returns the description of the run in dir, whatever its status.
func Read(dir string) (*Run, error) {
	path := filepath.Join(dir, runFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is %w: it has no %s", dir, ErrNoRun, runFile)
	}
	if err != nil {
		return nil, err
	}

	// A later format may change any other field's type, so its version is reported first.
	run := &Run{dir: dir}
	err = json.Unmarshal(text, run)
	switch {
	case run.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this moot reads up to %d: use a newer moot",
			path, run.FormatVersion, FormatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case run.FormatVersion < 1 || run.Kind == "":
		return nil, fmt.Errorf("%s is damaged: it lacks a format version or a kind", path)
	case run.Status != Unfinished && run.Status != Finished && run.Status != Diverged:
		return nil, fmt.Errorf("%s is damaged: unknown status %q", path, run.Status)
	}
	return run, nil
}

// CheckFinished returns nil for a finished run, and otherwise an error that
// wraps ErrUnfinished or ErrDiverged and says what to do.
func (r *Run) CheckFinished() error {
	switch r.Status {
	case Finished:
		return nil
	case Diverged:
		return fmt.Errorf("%s: %w (%s); train again in another folder, with a lower --lr or other settings",
			r.dir, ErrDiverged, r.Reason)
	default:
		return fmt.Errorf("%s: %w; repeat its training command with --resume", r.dir, ErrUnfinished)
	}
}
