package graph

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// ErrLimit marks a model or run that is over one of the limits on size, nesting and memory.
var ErrLimit = errors.New("over the limit")

// UnsupportedError lists everything in a valid model that the engine cannot run.
type UnsupportedError struct {
	Features []string // sorted, each once: "operator Loop", "Resize with mode \"cubic\""
}

// Add records features that are not yet listed.
func (e *UnsupportedError) Add(features ...string) {
	for _, feature := range features {
		if i, listed := slices.BinarySearch(e.Features, feature); !listed && len(e.Features) < maxFeatures {
			e.Features = slices.Insert(e.Features, i, feature)
		}
	}
}

// maxFeatures is more than all of ONNX's operators; only a hostile file reaches it.
const maxFeatures = 1000

func (e *UnsupportedError) Error() string {
	return "unsupported: " + strings.Map(func(r rune) rune {
		if unicode.IsControl(r) { // the names come from the file, and go to terminals and logs
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(e.Features, "; "))
}

// Unwrap makes the error match errors.ErrUnsupported.
func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }
