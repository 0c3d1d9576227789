//go:build libtorch

package tables

import (
	"io"
	"path/filepath"
	"slices"
	"testing"

	"github.com/moot/moot/export"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/modelzoo/tablegen"
	"github.com/moot/moot/train"
)

// A few steps must move every layer that starts at zero, and the exported graph, which inverts in its own way,
// must emit what libtorch does.
func TestAShortRunLearnsAndExports(t *testing.T) {
	for method := range objectives {
		t.Run(method, func(t *testing.T) {
			s := Defaults
			s.Method, s.Epochs, s.Steps, s.Batch, s.LR, s.WeightDecay = method, 1, 3, 2, 0.02, 0
			job, err := NewJob(s)
			if err != nil {
				t.Fatal(err)
			}
			dir := filepath.Join(t.TempDir(), "run")
			run, err := job.Run(t.Context(), train.Options{Out: dir, Threads: 1, CheckpointSeconds: 15}, io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			result, err := run.Result()
			if err != nil {
				t.Fatal(err)
			}
			for _, p := range tablegen.New(tablegen.Default).Params() {
				if p.Spread == 0 && !slices.ContainsFunc(result.Weights[p.Name].Data, func(w float32) bool { return w != 0 }) {
					t.Errorf("%s is still all zeros", p.Name)
				}
			}
			file, err := export.Run(dir)
			if err != nil {
				t.Fatal(err)
			}
			if err := evaluate.Check(t.Context(), io.Discard, run, file, false); err != nil {
				t.Error(err)
			}
		})
	}
}
