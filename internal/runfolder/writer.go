package runfolder

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/moot/moot/internal/files"
)

// ErrBusy means that another process is training in the folder.
var ErrBusy = errors.New("another trainer is using this folder")

// leftover matches the temporary file of an atomic write that was killed half-way.
var leftover = regexp.MustCompile(`^\.(run\.json|metrics\.jsonl|test-files\.txt|(checkpoint|weights|reference)\.safetensors)\d+$`)

// Writer is the sole right to change a run folder. Each file is replaced
// atomically, so readers need no lock and a crash damages nothing.
type Writer struct {
	dir  string
	lock *flock.Flock
	run  *Run
}

// Acquire locks dir, creating it if need be. The system drops the lock when
// the process dies. A folder that holds something other than a run is refused.
func Acquire(dir string) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	isRunFile := func(e os.DirEntry) bool { return e.Name() == runFile }
	isForeign := func(e os.DirEntry) bool { return e.Name()[0] != '.' }
	if !slices.ContainsFunc(entries, isRunFile) && slices.ContainsFunc(entries, isForeign) {
		return nil, fmt.Errorf("%s is %w and is not empty; choose another folder with --out", dir, ErrNoRun)
	}

	w := &Writer{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	locked, err := w.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("%s: %w; wait for it, or choose another folder with --out", dir, ErrBusy)
	}
	if w.run, err = Read(dir); err != nil && !errors.Is(err, ErrNoRun) {
		return nil, errors.Join(err, w.Close())
	}
	for _, entry := range entries {
		if leftover.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // If it stays, it only wastes space.
		}
	}
	return w, nil
}

// Close releases the folder.
func (w *Writer) Close() error { return w.lock.Unlock() }

// Run returns the folder's run, or nil if none has been described yet.
func (w *Writer) Run() *Run { return w.run }

// Describe writes run.json. It must precede the other writes to a new folder.
func (w *Writer) Describe(run Run) error {
	run.FormatVersion, run.dir = FormatVersion, w.dir
	if run.Status == "" {
		run.Status = Unfinished
	}
	text, err := json.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	if err := w.write(runFile, append(text, '\n')); err != nil {
		return err
	}
	w.run = &run
	return nil
}

// SaveTestFiles lists the examples that were set aside for testing, one a line.
func (w *Writer) SaveTestFiles(names []string) error {
	return w.write(testFilesFile, []byte(strings.Join(names, "\n")+"\n"))
}

// Diverge marks the run as failed for good, so that it is neither resumed nor exported.
func (w *Writer) Diverge(reason string) error {
	run := *w.run
	run.Status, run.Reason = Diverged, reason
	return w.Describe(run)
}

func (w *Writer) write(name string, content []byte) error {
	return files.Write(filepath.Join(w.dir, name), content)
}
