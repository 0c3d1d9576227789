package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/modelzoo/pretrained"
)

// loadModel loads a MODEL argument: a file, with any external data, or zoo:NAME.
func loadModel(name string, options ...infer.Option) (*infer.Model, error) {
	if !strings.HasPrefix(name, pretrained.Prefix) {
		if err := checkModelFile(name); err != nil {
			return nil, err
		}
		return infer.Load(name, options...)
	}
	data, err := pretrained.Lookup(name)
	if err != nil {
		return nil, err
	}
	return infer.Parse(data, options...)
}

// readModel returns the bytes of a MODEL argument.
func readModel(name string) ([]byte, error) {
	if strings.HasPrefix(name, pretrained.Prefix) {
		return pretrained.Lookup(name)
	}
	if err := checkModelFile(name); err != nil {
		return nil, err
	}
	return os.ReadFile(name)
}

func checkModelFile(path string) error {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil // opening it says why
	case info.IsDir():
		return fmt.Errorf("%s is a folder; if it is a run, `moot export` makes a model of it", path)
	case info.Size() > infer.DefaultMaxModelSize:
		return fmt.Errorf("%s: %w: the model is larger than %d bytes", path, infer.ErrLimit, infer.DefaultMaxModelSize)
	}
	return nil
}

// loadNet loads a MODEL argument that must be an advocacy net with maps, and returns its bytes too.
func loadNet(name string) (evaluate.Net, []byte, error) {
	file, err := readModel(name)
	if err != nil {
		return evaluate.Net{}, nil, err
	}
	net, err := evaluate.ParseNet(file)
	if err == nil && !net.Maps.HasMaps() {
		err = evidence.ErrNoMaps
	}
	if err != nil {
		return net, nil, fmt.Errorf("%s: %w", name, err)
	}
	return net, file, nil
}
