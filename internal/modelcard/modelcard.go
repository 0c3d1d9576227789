// Package modelcard reads and writes what moot keeps in a model's metadata_props:
// its labels, preprocessing and provenance.
package modelcard

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// Format is the version of the keys below and of their contents.
const Format = 1

const (
	formatKey = "moot.format"
	kindKey   = "moot.kind"
	hashKey   = "moot.data_sha256"
	dataKey   = "moot.data"
)

// Kind says which contract a model's inputs and outputs follow.
type Kind string

// The kinds of model that moot writes.
const (
	Advocacy       Kind = "advocacy"
	Generator      Kind = "generator"
	TableGenerator Kind = "table-generator"
	Table          Kind = "table"
)

// The input and outputs of an advocacy net or a table's classifier.
const (
	Input         = "x"
	Probabilities = "probabilities"
	Attention     = "attention"
)

// Card describes a model. Empty fields are not stored.
type Card struct {
	Kind          Kind
	Labels        []string        // class names, in the order of the probabilities
	Preprocessing json.RawMessage // its form depends on Kind
	Settings      json.RawMessage // how it was trained or fitted
	Seed          *uint64
	Data          string // a data set's name, never a path
	DataSHA256    string
	Scores        map[string]float64 // on held-out data, by metric; all finite
}

// ErrAbsent is returned by [Read] for a model from another producer.
var ErrAbsent = errors.New("the model was not written by moot, so it has no labels or preprocessing")

// jsonFields points to the fields that are stored as JSON, by key.
func (c *Card) jsonFields() map[string]any {
	return map[string]any{
		"moot.labels":        &c.Labels,
		"moot.preprocessing": &c.Preprocessing,
		"moot.settings":      &c.Settings,
		"moot.seed":          &c.Seed,
		"moot.scores":        &c.Scores,
	}
}

// Metadata returns the card as metadata_props.
func (c Card) Metadata() (map[string]string, error) {
	metadata := map[string]string{formatKey: strconv.Itoa(Format), kindKey: string(c.Kind)}
	if c.Data != "" {
		metadata[dataKey] = c.Data
	}
	if c.DataSHA256 != "" {
		metadata[hashKey] = c.DataSHA256
	}
	for key, field := range c.jsonFields() {
		text, err := json.Marshal(field)
		if err != nil {
			return nil, fmt.Errorf("writing %s: %w", key, err)
		}
		if string(text) != "null" {
			metadata[key] = string(text)
		}
	}
	return metadata, nil
}

// Read returns the card in a model's metadata_props.
func Read(metadata map[string]string) (Card, error) {
	format, ok := metadata[formatKey]
	if !ok {
		return Card{}, ErrAbsent
	}
	if format != strconv.Itoa(Format) {
		return Card{}, fmt.Errorf("the model has format version %q, and this release reads %d: upgrade moot", format, Format)
	}
	c := Card{Kind: Kind(metadata[kindKey]), Data: metadata[dataKey], DataSHA256: metadata[hashKey]}
	for key, field := range c.jsonFields() {
		if text, ok := metadata[key]; ok {
			if err := json.Unmarshal([]byte(text), field); err != nil {
				return Card{}, fmt.Errorf("the model's %s is damaged: %w", key, err)
			}
		}
	}
	return c, nil
}
