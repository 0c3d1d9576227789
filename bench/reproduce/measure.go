package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moot/moot/export"
	"github.com/moot/moot/internal/files"
)

// A measurer writes the result files that a sweep does not.
type measurer struct {
	ctx  context.Context
	runs string
	log  io.Writer
}

// record stores what take returns, as a sweep does: once, and skipping by name what lacks its input.
func (m measurer) record(path, input string, take func() (any, error)) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if _, err := os.Stat(input); errors.Is(err, fs.ErrNotExist) {
		_, err := fmt.Fprintf(m.log, "%s\tskipped: %s is missing\n", path, input)
		return err
	}
	result, err := take()
	if err != nil {
		return fmt.Errorf("%s: %w", input, err)
	}
	text, err := json.Marshal(result)
	if err != nil {
		return err
	}
	if err := files.Write(path, append(text, '\n')); err != nil {
		return err
	}
	_, err = fmt.Fprintf(m.log, "%s\tdone\n", path)
	return err
}

// recordEach gives take the exported model of each run that finished.
func (m measurer) recordEach(rs runs, ending string, take func(r *run, model []byte) (any, error)) error {
	var failures []error
	for _, r := range rs {
		if r.Test == nil {
			continue
		}
		folder := filepath.Join(m.runs, r.name)
		failures = append(failures, m.record(r.stem+ending, folder, func() (any, error) {
			model, err := export.Run(folder)
			if err != nil {
				return nil, err
			}
			return take(r, model)
		}))
	}
	return errors.Join(failures...)
}
