package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moot/moot/infer/imagefile"
	"github.com/moot/moot/internal/preprocess"
)

// OpenInputs reads examples for a model to classify, in order, exactly as
// [OpenTest] would read them. A folder stands for every file of the model's kind
// under it. Labels are ignored, and [Set.Name] says where each example came from.
func OpenInputs(ctx context.Context, paths []string, model Model) (*Set, error) {
	if err := errors.Join(model.Preprocessing.Check(), model.takes(model.Preprocessing.Kind)); err != nil {
		return nil, fmt.Errorf("the model cannot classify files: %w", err)
	}
	reader := inputReader(model)
	var files []string
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
		if !isFolder(path) {
			files = append(files, path)
			continue
		}
		found, err := filesUnder(path, reader.wanted)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no %s", path, reader.kind)
		}
		files = append(files, found...)
	}
	members := make([][]member, len(files))
	err := inParallel(ctx, len(files), func(i int) (err error) {
		if !isNPZ(files[i]) {
			members[i], err = reader.read(files[i])
			return err
		}
		src, err := readArrays(ctx, files[i], request{model: &model, testOnly: true}, false)
		if err != nil {
			return fmt.Errorf("%s: %w", files[i], err)
		}
		members[i] = src.sets()[0].members
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Set{shape: model.Shape, spec: model.Preprocessing, members: slices.Concat(members...)}, nil
}

// fileReader reads one kind of input file.
type fileReader struct {
	kind   string
	wanted func(path string) bool // in a folder
	read   func(path string) ([]member, error)
}

func inputReader(model Model) fileReader {
	spec := model.Preprocessing
	stays := func(suffix string, read func(path string) (*stay, error)) fileReader {
		wanted := func(path string) bool {
			return strings.HasSuffix(path, suffix) && !strings.HasPrefix(filepath.Base(path), "Outcomes")
		}
		return fileReader{"stays (*" + suffix + ")", wanted, func(path string) ([]member, error) {
			stay, err := read(path)
			return []member{{example: stay, name: path}}, err
		}}
	}
	switch {
	case spec.Kind == preprocess.Image:
		return fileReader{"pictures", isPicture, func(path string) ([]member, error) {
			picture, err := imagefile.Read(path)
			if err != nil {
				return nil, err
			}
			return []member{{example: pixels(spec.Picture(picture, model.Shape)), name: path}}, nil
		}}
	case mimicChart.suits(model):
		return stays("_timeseries.csv", readMIMICStay)
	case physioNetChart.suits(model):
		return stays(".txt", readPhysioNetStay)
	}
	return fileReader{".ts or .tsv files", isSeriesFile, func(path string) ([]member, error) {
		if !isSeriesFile(path) {
			return nil, fmt.Errorf("%s: the model takes series, from .ts, .tsv or .npz files", path)
		}
		file, _, err := readSeriesFile(path)
		if err != nil {
			return nil, err
		}
		set, err := file.load(spec, model.Shape)
		if err != nil {
			return nil, err
		}
		return set.members, nil
	}}
}

func (c chart) suits(model Model) bool {
	channels := c.spec().Channels
	return sameNames(channels, model.Preprocessing.Channels) && slices.Equal(model.Shape, []int{len(channels), stayHours})
}
