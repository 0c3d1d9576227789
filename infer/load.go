package infer

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/passes"
	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/internal/onnx"
)

// Load reads an ONNX file, and any external data that it names inside its own folder.
func Load(path string, options ...Option) (*Model, error) {
	s, err := newSettings(options)
	if err != nil {
		return nil, err
	}
	data, err := s.readFile(path)
	if err != nil {
		return nil, err
	}
	m, err := s.parse(data, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Parse reads an ONNX model from memory, such as a go:embed variable.
// It does not keep data, and it opens no files, so the model cannot have external data.
func Parse(data []byte, options ...Option) (*Model, error) {
	s, err := newSettings(options)
	if err != nil {
		return nil, err
	}
	return s.parse(data, "")
}

func (s settings) readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if err := s.checkSize(info.Size()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// A pipe has no size, so the read is bounded too; parse refuses the extra byte.
	buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = buffer.ReadFrom(io.LimitReader(f, max(int64(s.maxModelSize), int64(s.maxModelSize)+1)))
	return buffer.Bytes(), err
}

func (s settings) checkSize(bytes int64) error {
	if bytes > int64(s.maxModelSize) {
		return fmt.Errorf("%w: the model is larger than %d bytes (see WithMaxModelSize)", ErrLimit, s.maxModelSize)
	}
	return nil
}

func (s settings) parse(data []byte, folder string) (*Model, error) {
	if _, err := kernel.Active(); err != nil {
		return nil, err
	}
	m, err := s.compile(data, folder)
	if err != nil {
		return nil, blame(ErrMalformed, err)
	}
	return m, nil
}

// compile is the whole way from bytes to a model: decode, check, simplify, pack.
// If Load read data it is ours, and folder is where from; otherwise folder is empty.
func (s settings) compile(data []byte, folder string) (_ *Model, err error) {
	defer ops.Catch(&err)
	if err := s.checkSize(int64(len(data))); err != nil {
		return nil, err
	}
	file, err := onnx.Decode(data)
	if err != nil {
		return nil, err
	}
	external := externalData{settings: s, folder: folder, total: int64(len(data))}
	decoder := graph.Decoder{MaxNesting: s.maxNesting, OwnsFile: folder != "", External: external.read}
	g, err := decoder.Decode(file)
	if err != nil {
		return nil, err
	}
	if err := plan.Check(g, &decoder.Unsupported); err != nil && decoder.Unsupported.Features == nil {
		return nil, err
	}
	if decoder.Unsupported.Features != nil {
		return nil, &UnsupportedError{Features: decoder.Unsupported.Features}
	}
	m, err := describe(file, g)
	if err != nil {
		return nil, err
	}
	if m.summary.Declined, err = passes.Run(g, max(s.maxModelSize, s.maxMemory)); err != nil {
		return nil, err
	}
	m.program, err = plan.Compile(g, plan.Settings{Threads: s.threads, MaxMemory: s.maxMemory})
	return m, err
}
