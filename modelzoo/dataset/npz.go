package dataset

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/moot/moot/internal/npy"
)

// maxArrayBytes bounds one array of an .npz file, once unpacked.
const maxArrayBytes = 8 << 30

func isNPZ(path string) bool { return extension(path) == ".npz" && exists(path) }

// The words that name an array's role: Keras has x_train and y_train, and MedMNIST
// train_images and train_labels.
var (
	exampleWords = strings.Fields("x images image imgs pictures data inputs series sequences")
	labelWords   = strings.Fields("y labels label targets target")
)

// archive is an open .npz file.
type archive struct {
	*zip.ReadCloser
	path             string
	examples, labels byPart[string] // the arrays' file names, by part
}

func openArchive(path string) (*archive, error) {
	files, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("not a readable .npz file: %w", err)
	}
	a := &archive{ReadCloser: files, path: path}
	var keys []string
	for _, file := range files.File {
		key := strings.TrimSuffix(file.Name, ".npy")
		keys = append(keys, key)
		if err == nil {
			err = a.assign(key, file.Name)
		}
	}
	if len(keys) == 1 && a.examples == (byPart[string]{}) {
		a.examples[trainPart] = files.File[0].Name
	}
	if slices.Equal(keys, []string{"arr_0", "arr_1"}) { // numpy.savez(path, x, y)
		a.examples[trainPart], a.labels[trainPart] = files.File[0].Name, files.File[1].Name
	}
	if err == nil && a.examples == (byPart[string]{}) {
		err = fmt.Errorf("its arrays are %q; expected x_train and y_train, train_images and train_labels, or x and y", keys)
	}
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return a, nil
}

func (a *archive) assign(key, file string) error {
	part := trainPart
	var role *byPart[string]
	for _, word := range words(key) {
		named, isPart := partNames[word]
		switch {
		case isPart:
			part = named
		case slices.Contains(labelWords, word):
			role = &a.labels
		case slices.Contains(exampleWords, word):
			role = &a.examples
		default:
			return nil // some other array
		}
	}
	if role != nil && role[part] != "" {
		return fmt.Errorf("both %s and %s could be meant; keep one", role[part], file)
	}
	if role != nil {
		role[part] = file
	}
	return nil
}

func (a *archive) content(name string) ([]byte, error) {
	file := a.File[slices.IndexFunc(a.File, func(f *zip.File) bool { return f.Name == name })]
	const mostCompression = 1100 // deflate's
	if size := file.UncompressedSize64; size > maxArrayBytes || size/mostCompression > file.CompressedSize64 {
		return nil, fmt.Errorf("it is damaged or over the limit of %d GiB", maxArrayBytes>>30)
	}
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func (a *archive) array(name string) (array, error) {
	content, err := a.content(name)
	if err != nil {
		return array{}, err
	}
	tensor, err := npy.Decode(content)
	if err != nil {
		return array{}, err
	}
	if len(tensor.Shape()) == 0 || slices.Contains(tensor.Shape(), 0) {
		return array{}, fmt.Errorf("its shape is %v", tensor.Shape())
	}
	read := newArray(tensor, a.path)
	read.words = words(strings.TrimSuffix(name, ".npy"))
	return read, nil
}

// classes reads the labels of n examples, as numbers or as text.
func (a *archive) classes(name string, n int) ([]string, error) {
	labels, err := a.array(name)
	if err == nil {
		return labels.classes(n)
	}
	if !errors.Is(err, npy.ErrText) {
		return nil, err
	}
	content, err := a.content(name)
	if err != nil {
		return nil, err
	}
	names, err := npy.DecodeText(content)
	if err == nil && len(names) != n {
		err = fmt.Errorf("it has %d labels for %d examples", len(names), n)
	}
	return names, err
}

func readNPZ(ctx context.Context, path string, want request) (*source, error) {
	return readArrays(ctx, path, want, true)
}

func readArrays(ctx context.Context, path string, want request, labelled bool) (*source, error) {
	a, err := openArchive(path)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	keepWanted(&a.examples, want)
	var arrays byPart[array]
	var classes byPart[[]string]
	err = inParallel(ctx, len(arrays), func(part int) (err error) {
		if a.examples[part] == "" {
			return nil
		}
		if arrays[part], err = a.array(a.examples[part]); err != nil {
			return fmt.Errorf("%s: %w", a.examples[part], err)
		}
		if !labelled {
			return nil
		}
		if a.labels[part] == "" {
			return fmt.Errorf("%s has no array of labels beside it", a.examples[part])
		}
		if classes[part], err = a.classes(a.labels[part], arrays[part].shape[0]); err != nil {
			return fmt.Errorf("%s: %w", a.labels[part], err)
		}
		return nil
	})
	src := &source{}
	if err == nil {
		err = src.loadArrays(ctx, arrays, want)
	}
	if err != nil {
		return nil, err
	}
	src.labelBy(classes)
	src.numbered = allIntegers(src.classes)
	return src, nil
}
