package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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

// labelBy makes a class of each name that occurs, and labels every example.
// The names are by part. Whole numbers are in order of value.
func (s *source) labelBy(names [3][]string) {
	classes := map[string]int{}
	for _, name := range slices.Concat(names[:]...) {
		classes[name] = 0
	}
	s.classes = slices.Sorted(maps.Keys(classes))
	if allIntegers(s.classes) {
		slices.SortStableFunc(s.classes, func(a, b string) int {
			x, _ := strconv.Atoi(a)
			y, _ := strconv.Atoi(b)
			return cmp.Compare(x, y)
		})
	}
	for class, name := range s.classes {
		classes[name] = class
	}
	for part, set := range s.parts() {
		for i, name := range names[part] {
			(*set).members[i].label = classes[name]
		}
	}
}
