package dataset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeFiles writes contents by path under a folder, and returns the folder.
func writeFiles(t *testing.T, folder string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func mustOpen(t *testing.T, path string, options ...Option) *Data {
	t.Helper()
	data, err := Open(t.Context(), path, options...)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustOpenTest(t *testing.T, path string, model Model) *Set {
	t.Helper()
	set, err := OpenTest(t.Context(), path, model)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func modelOf(data *Data) Model { return Model{data.Classes, data.Shape, data.Preprocessing} }

func all(set *Set) []float32 { return set.Range(nil, 0, set.Len()) }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v; want an error with %q", err, part)
		}
	}
}
