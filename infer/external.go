package infer

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/moot/moot/internal/onnx"
)

// externalData reads the tensors that a model keeps in other files.
type externalData struct {
	settings
	folder string // empty if the model did not come from a file
	total  int64  // bytes of the model so far
}

func (e *externalData) read(t *onnx.Tensor) ([]byte, error) {
	if e.folder == "" {
		return nil, &UnsupportedError{Features: []string{"external data in a model that is not loaded from a file (use Load)"}}
	}
	count, err := t.Len()
	if err != nil {
		return nil, err
	}
	size := int64(count) * int64(t.Type.Size())
	if err := cmp.Or(e.checkSize(size), e.checkSize(e.total+size)); err != nil {
		return nil, err
	}
	e.total += size
	data, err := e.readRange(t.External, size)
	if err != nil {
		return nil, fmt.Errorf("external data of tensor %q: %w", t.Name, err)
	}
	return data, nil
}

func (e *externalData) readRange(where map[string]string, size int64) ([]byte, error) {
	location := filepath.FromSlash(where["location"])
	if !filepath.IsLocal(location) {
		return nil, fmt.Errorf("%q is not inside the model's folder", location)
	}
	offset, err := strconv.ParseInt(cmp.Or(where["offset"], "0"), 10, 64)
	if err != nil || offset < 0 {
		return nil, fmt.Errorf("impossible offset %q", where["offset"])
	}
	if length := where["length"]; length != "" && length != strconv.FormatInt(size, 10) {
		return nil, fmt.Errorf("its length is %q, and its shape needs %d bytes", length, size)
	}
	root, err := os.OpenRoot(e.folder) // which also refuses a link that leads out
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Stat(location)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is not a regular file", location)
	case size > info.Size()-offset:
		return nil, fmt.Errorf("%q is cut short: it has %d bytes, and %d are needed from offset %d", location, info.Size(), size, offset)
	}
	f, err := root.Open(location)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, size)
	_, err = f.ReadAt(data, offset)
	return data, err
}
