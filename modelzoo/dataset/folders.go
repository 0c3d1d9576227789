package dataset

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moot/moot/infer/imagefile"
)

// pictureExtensions includes formats that cannot be decoded, so that such a file
// is named instead of being left out unnoticed.
var pictureExtensions = strings.Fields(".png .jpg .jpeg .jpe .jfif .webp .bmp .tif .tiff .gif .heic .heif .avif .jxl .jp2 .ppm .pgm .dcm")

// isPicture goes by the extension or, for a download that has none, by the content.
func isPicture(path string) bool {
	if extension(path) != "" {
		return slices.Contains(pictureExtensions, extension(path))
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _, err = image.DecodeConfig(file)
	return err == nil
}

func holdsFolders(path string) bool {
	folders, _ := subfolders(path)
	return len(folders) > 0
}

func subfolders(folder string) ([]string, error) {
	entries, err := visible(folder)
	var names []string
	for _, entry := range entries {
		if leadsToFolder(folder, entry) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func leadsToFolder(parent string, entry fs.DirEntry) bool {
	return entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && isFolder(filepath.Join(parent, entry.Name()))
}

// filesUnder lists the wanted files at any depth, by name. It follows links, but not round a loop.
func filesUnder(folder string, wanted func(path string) bool, ancestors ...fs.FileInfo) ([]string, error) {
	info, err := os.Stat(folder)
	if err != nil || slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
		return nil, err
	}
	entries, err := visible(folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if leadsToFolder(folder, entry) {
			below, err := filesUnder(path, wanted, append(ancestors, info)...)
			if err != nil {
				return nil, err
			}
			paths = append(paths, below...)
		} else if wanted(path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func readPictureFolders(ctx context.Context, root string, want request) (*source, error) {
	folders, err := findParts(unwrap(root, want))
	if err != nil {
		return nil, err
	}
	keepWanted(&folders, want)
	src := &source{}
	var paths, classes byPart[[]string]
	for part, folder := range folders {
		if folder == "" {
			continue
		}
		if paths[part], classes[part], err = listClasses(folder); err != nil {
			return nil, err
		}
		if paths[part] == nil {
			advice := ""
			if part != trainPart && folders[trainPart] != "" {
				advice = "; to leave it out, give " + folders[trainPart] + " alone"
			}
			return nil, fmt.Errorf("%s has no folders of pictures; every picture must be in a folder named for its class%s", folder, advice)
		}
	}
	shape, err := src.planPictures(ctx, pictureFiles(paths[trainPart]), want)
	if err != nil {
		return nil, err
	}
	for part, set := range src.parts() {
		if paths[part] != nil {
			var failure error
			*set, failure = pictureFiles(paths[part]).load(ctx, src.spec, shape)
			err = errors.Join(err, failure)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("some pictures cannot be read; mend or remove them:\n%w", err)
	}
	src.labelBy(classes)
	return src, nil
}

// listClasses returns the pictures in a folder's class folders, and the class of each.
func listClasses(folder string) (paths, classes []string, err error) {
	names, err := subfolders(folder)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		files, err := filesUnder(filepath.Join(folder, name), isPicture)
		if err != nil {
			return nil, nil, err
		}
		paths, classes = append(paths, files...), append(classes, slices.Repeat([]string{name}, len(files))...)
	}
	return paths, classes, nil
}

func pictureFiles(paths []string) pictures {
	return pictures{
		count:  len(paths),
		name:   func(i int) string { return paths[i] },
		decode: func(i int) (image.Image, error) { return imagefile.Read(paths[i]) },
	}
}
