// Package files writes what users ask for, whole or not at all.
package files

import (
	"fmt"
	"os"
	"path/filepath"
)

// Write replaces the file at path, making its folder if need be. A new file
// gets the permissions that the umask allows. Windows offers no atomic replacement.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device", path)
	}
	return replace(path, data)
}
