package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// named holds the data sets that are found by name. A name wins over a folder
// called the same; "./mnist" means the folder.
var named = map[string]func(context.Context) (*source, error){
	"mnist":            mnist.read,
	"fashion-mnist":    fashionMNIST.read,
	"imbalanced-mnist": readImbalancedMNIST,
	"binary-mnist":     readBinaryMNIST,
}

// layouts holds the kinds of folder that can be read. The first whose marker
// matches the name of an entry in the folder reads it.
var layouts = []struct {
	description string
	marker      func(entry string) bool
	read        func(ctx context.Context, folder string) (*source, error)
}{
	{"IDX files (train-images-idx3-ubyte and the like)", idxName.MatchString, readIDXFolder},
	{"PhysioNet 2012 (set-a, set-b and their Outcomes files)", physioNetEntry.MatchString, readPhysioNet},
	{"the MIMIC-III mortality benchmark (train/listfile.csv and test/listfile.csv)", mimicEntry.MatchString, readMIMIC},
}

// Names lists the data sets that Open finds by name.
func Names() []string { return slices.Sorted(maps.Keys(named)) }

func read(ctx context.Context, nameOrPath string) (*source, error) {
	if read, ok := named[nameOrPath]; ok {
		return read(ctx)
	}
	entries, err := os.ReadDir(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no such folder, and the known names are %s", strings.Join(Names(), ", "))
	}
	if err != nil {
		return nil, fmt.Errorf("expected a folder: %w", err)
	}
	var descriptions []string
	for _, layout := range layouts {
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return layout.marker(e.Name()) }) {
			return layout.read(ctx, nameOrPath)
		}
		descriptions = append(descriptions, layout.description)
	}
	return nil, fmt.Errorf("the folder holds none of: %s", strings.Join(descriptions, "; "))
}
