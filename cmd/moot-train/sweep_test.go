//go:build libtorch

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/moot/moot/modelzoo/dataset/datasettest"
	"github.com/moot/moot/train/sweep"
)

func TestSweepShardsResumesAndOutlivesFailures(t *testing.T) {
	t.Setenv("DATA_DIR", datasettest.WriteIDX(t, 60, 12))
	t.Chdir(t.TempDir())
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := func(file string, args ...string) *exec.Cmd {
		if err := os.WriteFile("grid.toml", []byte("epochs = 2\nbatch = 16\ndata = '$DATA_DIR'\n"+file), 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.CommandContext(t.Context(), self, append([]string{"sweep", "grid.toml", "--threads=1"}, args...)...)
		command.Env = append(os.Environ(), asCommand+"=1")
		return command
	}
	const grids = "[[grid]]\ndata = ['no-such-folder', '$DATA_DIR/absent']\n[[grid]]\nlr = [0.003, 1e30]\n"
	expect(t, command("metod = 'honest'"), 2, `"metod" is not a setting`)
	expect(t, command(grids, "--shard=1/2"), 0, "skipped: its data is missing: $DATA_DIR/absent")
	expect(t, command(grids, "--shard=2/2"), 1, "1 of the cells failed")

	paths, _ := filepath.Glob("results/grid/*.json")
	statuses := map[string]int{}
	for _, path := range paths {
		var result sweep.Result
		var test struct{ Accuracy, Examples float64 }
		if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &result) != nil {
			t.Fatalf("%s is unreadable (%v)", path, err)
		}
		statuses[string(result.Status)]++
		if result.Status == "finished" && (json.Unmarshal(result.Test, &test) != nil || test.Examples != 12 || test.Accuracy != result.Trainer["accuracy"]) {
			t.Errorf("infer scored %s, and the trainer %v", result.Test, result.Trainer)
		}
	}
	if len(paths) != 2 || statuses["finished"] != 1 || statuses["diverged"] != 1 {
		t.Errorf("got results %v, want one finished and one diverged", statuses)
	}

	if err := os.RemoveAll("runs"); err != nil {
		t.Fatal(err)
	}
	expect(t, command("lr = [0.003, 1e30]"), 0, "done")
	if _, err := os.Stat("runs"); err == nil {
		t.Error("a cell with a result was trained again")
	}
}
