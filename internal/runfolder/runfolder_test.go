package runfolder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

var sample = Result{
	Weights: Tensors{
		"layer.weight": {Shape: []int{2, 2}, Data: []float32{1, -2, 3, 0.5}},
		"scale":        {Shape: []int{}, Data: []float32{7}},
	},
	Reference: Reference{
		Inputs:  Tensors{"x": {Shape: []int{1, 2}, Data: []float32{1, 1}}},
		Outputs: Tensors{"y": {Shape: []int{1, 2}, Data: []float32{-7, 24.5}}},
	},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRun(t *testing.T) *Writer {
	t.Helper()
	w, err := Acquire(filepath.Join(t.TempDir(), "runs", "one"))
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	must(t, w.Describe(Run{
		Kind: "linear", Network: json.RawMessage(`{"width":2}`), Settings: json.RawMessage(`{"seed":1}`),
		Labels: []string{"no", "yes"}, Data: Data{Name: "pairs", TestExamples: 4},
		Machine: Machine{Device: "cpu", Threads: 2},
	}))
	return w
}

func readResult(dir string) (*Result, error) {
	run, err := Read(dir)
	if err != nil {
		return nil, err
	}
	return run.Result()
}

func flipLastByte(t *testing.T, path string) {
	t.Helper()
	file, err := os.ReadFile(path)
	must(t, err)
	file[len(file)-1] ^= 1
	must(t, os.WriteFile(path, file, 0o600))
}

// testdata/v1 stands for the folders that users already have: never regenerate it.
func TestVersion1StaysReadableAndIsWhatWeWrite(t *testing.T) {
	history := []Epoch{{Epoch: 1, Step: 8, Seconds: 1.5, Train: map[string]float64{"loss": 0.25}}}
	w := newRun(t)
	must(t, w.SaveMetrics(history))
	must(t, w.Finish(sample, map[string]float64{"accuracy": 0.75}))
	for _, name := range []string{runFile, metricsFile, weightsFile, referenceFile} {
		got, err := os.ReadFile(filepath.Join(w.dir, name))
		must(t, err)
		want, err := os.ReadFile(filepath.Join("testdata", "v1", name))
		must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("%s differs from testdata/v1:\n%q", name, got)
		}
	}

	run, err := Read("testdata/v1")
	must(t, err)
	result, err := run.Result()
	must(t, err)
	metrics, err := run.Metrics()
	must(t, err)
	if diff := cmp.Diff(sample, *result) + cmp.Diff(history, metrics); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAnIntactFinishedRunGivesAResult(t *testing.T) {
	w := newRun(t)
	if _, err := readResult(w.dir); !errors.Is(err, ErrUnfinished) {
		t.Errorf("unfinished: %v", err)
	}
	must(t, w.Finish(sample, nil))
	flipLastByte(t, filepath.Join(w.dir, weightsFile))
	if _, err := readResult(w.dir); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("changed weights: %v", err)
	}
	must(t, w.Diverge("loss is NaN"))
	if _, err := readResult(w.dir); !errors.Is(err, ErrDiverged) || !strings.Contains(err.Error(), "loss is NaN") {
		t.Errorf("diverged: %v", err)
	}
	if _, err := readResult(t.TempDir()); !errors.Is(err, ErrNoRun) {
		t.Errorf("empty folder: %v", err)
	}
}

func TestReadNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		`{"kind": 3, "format_version": 2}`: "newer moot",
		`{"format_version": 1, "ki`:        "damaged",
		`{}`:                               "lacks a format version",
		`{"format_version": 1, "kind": "a", "status": "done"}`: "unknown status",
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, runFile), []byte(text), 0o600))
		if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	first := newRun(t)
	if _, err := Acquire(first.dir); !errors.Is(err, ErrBusy) {
		t.Fatalf("second writer: %v", err)
	}
	halfWritten := filepath.Join(first.dir, "."+checkpointFile+"123")
	must(t, os.WriteFile(halfWritten, nil, 0o600))
	must(t, first.Close())

	second, err := Acquire(first.dir)
	must(t, err)
	must(t, second.Close())
	if second.Run().Kind != "linear" {
		t.Errorf("found %+v", second.Run())
	}
	if _, err := os.Stat(halfWritten); err == nil {
		t.Error("the half-written file is still there")
	}
}

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, weightsFile), []byte("someone else's"), 0o600))
	if _, err := Acquire(dir); !errors.Is(err, ErrNoRun) {
		t.Errorf("got %v", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestCheckpoint(t *testing.T) {
	w := newRun(t)
	if c, err := w.Checkpoint(); c != nil || err != nil {
		t.Fatalf("before the first save: %v, %v", c, err)
	}
	saved := Checkpoint{Tensors: sample.Weights, State: json.RawMessage(`{"step":3}`)}
	must(t, w.SaveCheckpoint(saved))
	loaded, err := w.Checkpoint()
	must(t, err)
	if diff := cmp.Diff(saved, *loaded); diff != "" {
		t.Error(diff)
	}
	flipLastByte(t, filepath.Join(w.dir, checkpointFile))
	if _, err := w.Checkpoint(); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("changed checkpoint: %v", err)
	}
}

func TestTensorsRoundTripWithStableBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tensors := Tensors{}
		for i := range rapid.IntRange(0, 12).Draw(t, "tensors") {
			rows, columns := rapid.IntRange(1, 3).Draw(t, "rows"), rapid.IntRange(1, 3).Draw(t, "columns")
			values := rapid.SliceOfN(rapid.Float32(), rows*columns, rows*columns).Draw(t, "values")
			tensors[fmt.Sprint("t", i)] = Tensor{Shape: []int{rows, columns}, Data: values}
		}
		file, err := tensors.encode(nil)
		if err != nil {
			t.Fatal(err)
		}
		decoded, _, err := decodeTensors(file)
		if diff := cmp.Diff(tensors, decoded, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		if again, _ := decoded.encode(nil); !bytes.Equal(file, again) {
			t.Fatal("equal tensors gave different bytes")
		}
	})
}

func FuzzDecodeCheckpoint(f *testing.F) {
	file, err := sample.Weights.encode(map[string]string{stateKey: "{}"})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		if c, err := decodeCheckpoint(file); (c == nil) == (err == nil) {
			t.Errorf("got %v and %v", c, err)
		}
	})
}
