package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The parts of a split data set, as indices into a byPart.
const (
	trainPart = iota
	validationPart
	testPart
)

// byPart holds one value for each part.
type byPart[T any] [3]T

func (s *source) parts() byPart[**Set] { return byPart[**Set]{&s.train, &s.validation, &s.test} }

var partNames = map[string]int{
	"train": trainPart, "training": trainPart,
	"val": validationPart, "valid": validationPart, "validation": validationPart, "dev": validationPart,
	"eval": validationPart, "evaluation": validationPart,
	"test": testPart, "testing": testPart,
}

// keepWanted clears all but the last part that is present, if a model is only to be tested.
func keepWanted(parts *byPart[string], want request) {
	for part := len(parts) - 1; part > 0 && want.testOnly; part-- {
		if parts[part] != "" {
			clear(parts[:part])
		}
	}
}

var wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\d+`)

// words splits a name such as seg_train, TestSet or trainX, in lower case.
func words(name string) []string {
	found := wordPattern.FindAllString(name, -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}

// unwrap descends through the lone folders that unpacking an archive leaves above the data.
func unwrap(root string, want request) string {
	names, _ := subfolders(root)
	if len(names) != 1 || want.model != nil && slices.Contains(want.model.Classes, names[0]) {
		return root
	}
	inner := filepath.Join(root, names[0])
	if _, isPart := partNames[strings.ToLower(names[0])]; isPart || !holdsFolders(inner) {
		return root
	}
	return unwrap(inner, want)
}

// findParts returns the folder of each part. A lone "train" among other folders,
// with no folders of its own, is a class beside "car" and "boat".
func findParts(root string) (folders byPart[string], err error) {
	names, err := subfolders(root)
	if err != nil {
		return folders, err
	}
	if folders, err := assignParts(root, names, words); err == nil && shareClasses(folders) {
		return folders, nil
	}
	folders, err = assignParts(root, names, func(name string) []string { return []string{strings.ToLower(name)} })
	if err != nil || slices.ContainsFunc(folders[:], holdsFolders) ||
		folders[trainPart] != "" && folders[testPart] != "" && len(names) <= len(folders) {
		return folders, err
	}
	return byPart[string]{trainPart: root}, nil
}

// assignParts finds the folders whose names, once split, hold a word for a part.
func assignParts(root string, names []string, split func(name string) []string) (folders byPart[string], err error) {
	for _, name := range names {
		for _, word := range split(name) {
			part, ok := partNames[word]
			if !ok {
				continue
			}
			if folders[part] != "" {
				return folders, fmt.Errorf("both %s and %s could be meant; keep one", filepath.Base(folders[part]), name)
			}
			folders[part] = filepath.Join(root, name)
			if inner, _ := subfolders(folders[part]); slices.Equal(inner, []string{name}) {
				folders[part] = filepath.Join(folders[part], name) // as train.zip unpacks to train/train
			}
		}
	}
	return folders, nil
}

// shareClasses tells the parts seg_train and seg_test from the classes freight_train and test_tube.
func shareClasses(folders byPart[string]) bool {
	classes, _ := subfolders(folders[trainPart])
	return len(classes) > 1 && slices.ContainsFunc(folders[validationPart:], func(folder string) bool {
		others, _ := subfolders(folder)
		return folder != folders[trainPart] && slices.ContainsFunc(others, func(name string) bool { return slices.Contains(classes, name) })
	})
}

// labelBy makes a class of each name that occurs, and labels every example.
// The names are by part. Whole numbers are in order of value.
func (s *source) labelBy(names byPart[[]string]) {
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
