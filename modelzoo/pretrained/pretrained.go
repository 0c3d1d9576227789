// Package pretrained embeds the ONNX models that ship with moot.
//
// Each has a function of its own, and the linker keeps only the files that a
// program can reach: one that calls a single such function carries a single
// model, while [Models] and [Lookup] bring in all of them.
package pretrained

import (
	"fmt"
	"strings"
)

// Prefix marks a shipped model where a command expects a file, as in zoo:NAME.
const Prefix = "zoo:"

// A Model is an entry in the catalogue.
type Model struct {
	Name    string
	Summary string
	// ONNX returns a copy of the model's file.
	ONNX func() []byte
}

// Models lists the shipped models by name.
func Models() []Model {
	return []Model{
		{"fashion-mnist", "classifies 28×28 pictures of clothing, with each class's evidence", FashionMNIST},
		{"generator-gaussian", "emits the line between two Gaussian clusters in the plane", GeneratorGaussian},
		{"generator-tables", "emits a classifier for a table; moot fit runs it", GeneratorTables},
		{"mnist", "classifies 28×28 handwritten digits, with each class's evidence", MNIST},
	}
}

// Lookup returns the file of the model with this name, with or without [Prefix].
func Lookup(name string) ([]byte, error) {
	var names []string
	for _, model := range Models() {
		if model.Name == strings.TrimPrefix(name, Prefix) {
			return model.ONNX(), nil
		}
		names = append(names, model.Name)
	}
	return nil, fmt.Errorf("no shipped model is named %q; there are: %s", name, strings.Join(names, ", "))
}
