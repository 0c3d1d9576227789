package dataset

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// visible lists a folder's entries by name, without those that file managers hide.
func visible(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(folder)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return strings.HasPrefix(e.Name(), ".") || e.Name() == "__MACOSX" || e.Name() == "@eaDir"
	}), err
}

// holds makes a test for a folder with an entry of a matching name.
func holds(match func(name string) bool) func(folder string) bool {
	return func(folder string) bool {
		entries, _ := visible(folder)
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return match(e.Name()) })
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isFolder follows links.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }
