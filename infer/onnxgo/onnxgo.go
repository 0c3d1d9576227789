// Package onnxgo connects moot to onnx-go (github.com/owulveryck/onnx-go).
//
// A program that already uses onnx-go gets moot's engine by changing one line:
//
//	backend, err := onnxgo.NewBackend(data) // was: backend := gorgonnx.NewGraph()
//
// [Load] and [Parse] do the same for a program that wants infer's API, and
// [ParseGorgonia] runs a model on onnx-go's own backend, as a second opinion.
//
// Importing this package adds about 15 MB to a binary. Package infer does not.
package onnxgo

import (
	"fmt"
	"os"

	onnxgo "github.com/owulveryck/onnx-go"

	"github.com/moot/moot/infer"
)

// Load is [Parse] for a file.
func Load(path string, options ...infer.Option) (*infer.Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	model, err := Parse(data, options...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// Parse checks a model with moot's reader, decodes it through onnx-go, and
// returns it on moot's engine. It gives the same bits as [infer.Parse].
func Parse(data []byte, options ...infer.Option) (*infer.Model, error) {
	backend, err := NewBackend(data, options...)
	if err != nil {
		return nil, err
	}
	if err := onnxgo.NewModel(backend).UnmarshalBinary(data); err != nil {
		return nil, fmt.Errorf("onnx-go: %w", err)
	}
	return backend.compile()
}
