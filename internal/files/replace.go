//go:build !windows

package files

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

// replace keeps the unfinished file beside its target. In the system's temporary
// folder, other users could read what is bound for a private one.
func replace(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}
