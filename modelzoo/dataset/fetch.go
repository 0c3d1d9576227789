package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/moot/moot/internal/download"
	"github.com/moot/moot/internal/files"
)

const (
	maxDownloadBytes = 64 << 20 // the largest published file is 26 MB
	downloadTimeout  = 10 * time.Minute
)

// origin is a place where a published file may be found.
type origin struct {
	name string
	get  func(ctx context.Context, name, file string) ([]byte, error)
}

// fetch returns the first copy of the file that has the pinned sum, and keeps it
// in the user's cache.
func (p published) fetch(ctx context.Context, file, sum string) (idxArray, error) {
	cache := ""
	if root, err := os.UserCacheDir(); err == nil {
		cache = filepath.Join(root, "moot", "datasets", p.name)
	}
	origins := []origin{{cache, fromFolder}, {p.debianFolder, fromFolder}, {p.goModule, fromGoModule}, {p.mirror, fromMirror}}
	var failures []string
	for _, from := range origins {
		if from.name == "" {
			continue
		}
		content, err := from.get(ctx, from.name, file)
		var array idxArray
		if err == nil {
			array, err = decodeIDX(bytes.NewReader(content))
		}
		if err == nil && array.sum != sum {
			err = errors.New("the file does not have the pinned SHA-256 sum")
		}
		switch {
		case ctx.Err() != nil:
			return idxArray{}, ctx.Err()
		case err != nil:
			failures = append(failures, fmt.Sprintf("  %s: %v", from.name, err))
			continue
		case cache != "" && from.name != cache:
			// A cache that cannot be written costs only another fetch next time.
			_ = files.Write(filepath.Join(cache, file), content)
		}
		return array, nil
	}
	return idxArray{}, fmt.Errorf("cannot get %s; give the path of a folder of IDX files instead. Tried:\n%s", file, strings.Join(failures, "\n"))
}

func fromFolder(_ context.Context, folder, file string) ([]byte, error) {
	return os.ReadFile(filepath.Join(folder, file))
}

func fromGoModule(ctx context.Context, module, file string) ([]byte, error) {
	command := exec.CommandContext(ctx, "go", "mod", "download", "-json", module)
	command.Dir = os.TempDir() // outside any module, whose go.sum it would edit
	output, err := command.Output()
	var result struct{ Dir, Error string }
	switch {
	case json.Unmarshal(output, &result) == nil && result.Error != "":
		return nil, errors.New(result.Error)
	case err != nil:
		return nil, err
	}
	return fromFolder(ctx, filepath.Join(result.Dir, "data"), file)
}

func fromMirror(ctx context.Context, mirror, file string) ([]byte, error) {
	return download.Get(ctx, mirror+"/"+file, maxDownloadBytes, downloadTimeout)
}
