//go:build libtorch

package cmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/npy"
	"github.com/moot/moot/modelzoo/dataset/datasettest"
)

// TestCommands builds moot and moot-train once, for all the tests that run them.
func TestCommands(t *testing.T) {
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-tags", "libtorch", "-o", bin, "./moot", "./moot-train").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Run("workflows", func(t *testing.T) { testWorkflows(t, bin) })
	t.Run("examples", func(t *testing.T) { testExamples(t, bin) })
}

// testWorkflows runs the scripts in testdata.
func testWorkflows(t *testing.T, bin string) {
	images := datasettest.WriteIDX(t, 90, 30)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("IMAGES", images)
			return os.WriteFile(filepath.Join(env.WorkDir, "two.npy"), npy.Encode(infer.Zeros(infer.Float32, 2, 1, 28, 28)), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus},
	})
}

// wantStatus is the script command `status N PROGRAM ARGUMENT...`.
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
