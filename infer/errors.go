package infer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
)

// The kinds of error, for errors.Is. Each error's text names its cause.
var (
	// ErrMalformed is a file that is not a valid ONNX model.
	ErrMalformed = errors.New("malformed model")
	// ErrInput is an input that the model cannot take: a wrong name, type, shape or index.
	ErrInput = errors.New("wrong input")
	// ErrLimit is a model or a run that is over a limit; see [Option].
	ErrLimit = graph.ErrLimit
	// ErrInternal is a bug in this package, caught before it could crash the program.
	ErrInternal = ops.ErrInternal
)

// UnsupportedError is a valid model that this package cannot run. Its Features field
// lists every unsupported operator, attribute and type. It matches errors.ErrUnsupported.
type UnsupportedError = graph.UnsupportedError

// blame gives err the kind that fits the stage it came from, unless it has a kind already.
func blame(kind, err error) error {
	known := []error{ErrLimit, ErrInternal, errors.ErrUnsupported, context.Canceled, context.DeadlineExceeded}
	for _, other := range known {
		if errors.Is(err, other) {
			return err
		}
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return err
	}
	return fmt.Errorf("%w: %w", kind, err)
}
