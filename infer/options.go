package infer

import (
	"fmt"
	"math"
	"runtime"
)

// The default limits.
const (
	DefaultMaxModelSize = 1<<31 - 1 // the most that one protobuf file can hold
	DefaultMaxMemory    = min(4<<30, math.MaxInt)
	DefaultMaxNesting   = 32
)

// An Option changes how a model is loaded and run.
type Option func(*settings)

type settings struct {
	threads, maxModelSize, maxMemory, maxNesting int
}

// WithThreads bounds the threads of one run, the caller's included. The default, and the
// meaning of 0, is GOMAXPROCS. A run only takes cores that other runs leave free.
// The number of threads never changes a result.
func WithThreads(n int) Option { return func(s *settings) { s.threads = n } }

// WithMaxModelSize bounds the bytes of a model's file and external data together.
func WithMaxModelSize(bytes int) Option { return func(s *settings) { s.maxModelSize = bytes } }

// WithMaxMemory bounds the bytes that one run may use for its outputs and intermediate values.
func WithMaxMemory(bytes int) Option { return func(s *settings) { s.maxMemory = bytes } }

// WithMaxNesting bounds how deep subgraphs may nest; 0 allows none, and the decoder stops at 64 regardless.
func WithMaxNesting(depth int) Option { return func(s *settings) { s.maxNesting = depth } }

// maxThreads keeps a mistaken thread count from multiplying every per-thread buffer.
const maxThreads = 256

func newSettings(options []Option) (settings, error) {
	s := settings{maxModelSize: DefaultMaxModelSize, maxMemory: DefaultMaxMemory, maxNesting: DefaultMaxNesting}
	for _, option := range options {
		option(&s)
	}
	if min(s.threads, s.maxModelSize, s.maxMemory, s.maxNesting) < 0 {
		return s, fmt.Errorf("an option is negative: %+v", s)
	}
	if s.threads == 0 {
		s.threads = runtime.GOMAXPROCS(0)
	}
	s.threads = min(s.threads, maxThreads)
	return s, nil
}
