package files

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestWriteStaysInItsOwnFolder(t *testing.T) {
	path, shared, longAgo := filepath.Join(t.TempDir(), "private", "model.onnx"), t.TempDir(), time.Unix(1e9, 0)
	t.Setenv("TMPDIR", shared)
	if err := os.Chtimes(shared, longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"first", "second"} {
		if err := Write(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(path); string(got) != content {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if info, err := os.Stat(shared); err != nil || !info.ModTime().Equal(longAgo) {
		t.Errorf("a file passed through the temporary folder (%v)", err)
	}
	if left, err := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder holds %v, %v", left, err)
	}
}
