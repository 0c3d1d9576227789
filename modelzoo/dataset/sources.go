package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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

// layouts holds the kinds of data that can be read. The first that matches a path reads it.
var layouts = []struct {
	description string
	matches     func(path string) bool
	read        func(ctx context.Context, path string, want request) (*source, error)
}{
	{"IDX files, such as train-images-idx3-ubyte", holds(idxName.MatchString), readIDXFolder},
	{"PhysioNet 2012: set-a, set-b and their Outcomes files", holds(physioNetEntry.MatchString), readPhysioNet},
	{"the MIMIC-III mortality benchmark: train and test, each with a listfile.csv", isMIMIC, readMIMIC},
	{"an .npz file", isNPZ, readNPZ},
	{"UCR or UEA series: NAME_TRAIN and NAME_TEST, as .ts or .tsv", isSeriesArchive, readSeriesArchive},
	{"a folder of pictures for each class, with or without train, val and test above them", holdsFolders, readPictureFolders},
}

// Names lists the data sets that Open finds by name.
func Names() []string { return slices.Sorted(maps.Keys(named)) }

func read(ctx context.Context, nameOrPath string, want request) (*source, error) {
	if read, ok := named[nameOrPath]; ok {
		return read(ctx)
	}
	if raw := filepath.Join(nameOrPath, "raw"); holds(idxName.MatchString)(raw) { // where torchvision keeps them
		nameOrPath = raw
	}
	var descriptions []string
	for _, layout := range layouts {
		if layout.matches(nameOrPath) {
			return layout.read(ctx, nameOrPath, want)
		}
		descriptions = append(descriptions, layout.description)
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no such folder or file, and the known names are %s", strings.Join(Names(), ", "))
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return nil, fmt.Errorf("it is none of these (for a table, see `moot fit`):\n  %s", strings.Join(descriptions, "\n  "))
}
