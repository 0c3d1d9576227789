package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/modelzoo/pretrained"
)

// loadModel loads a MODEL argument: a file, or zoo:NAME.
func loadModel(name string, options ...infer.Option) (*infer.Model, error) {
	if !strings.HasPrefix(name, pretrained.Prefix) {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; if it is a run, `moot export` makes a model of it", name)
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
	return os.ReadFile(name)
}
