// Package preprocess turns raw examples into a model's input.
//
// A Spec is fitted on training data and stored as JSON in the run folder and in
// the model's metadata, so that training, evaluation and serving all apply the
// same one. Applying it gives the same bits on every machine: it uses only
// correctly rounded arithmetic, with products converted explicitly so that the
// compiler cannot fuse them.
package preprocess

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Kind is the kind of example that a model takes.
type Kind string

// The kinds of example.
const (
	Image  Kind = "image"  // [channels, height, width], pixels in 0–1
	Series Kind = "series" // [channels, steps]
	Table  Kind = "table"  // one row of cells
)

// Rank returns the number of axes in one example, or 0 for an unknown kind.
func (k Kind) Rank() int { return map[Kind]int{Image: 3, Series: 2, Table: 1}[k] }

// Spec is the preprocessing of one model.
type Spec struct {
	Kind Kind `json:"kind,omitempty"`

	// Background is the colour behind a transparent picture.
	Background [3]uint8 `json:"background,omitzero"`
	// Levels are the values of black and white in arrays that use neither 0–1 nor 0–255.
	Levels [2]float64 `json:"levels,omitzero"`

	// Resample stretches a series of any length to the model's steps.
	Resample bool `json:"resample,omitempty"`
	// Channels describes a series, in input order.
	Channels []Channel `json:"channels,omitempty"`

	// HeldOut is set if the training data had no test set, so that one was split off.
	HeldOut *HeldOut `json:"held_out,omitempty"`

	// Columns holds the columns of a table that the model reads, in input order.
	Columns []Column `json:"columns,omitempty"`
	// Layout describes the table that the model was fitted on.
	Layout *Layout `json:"layout,omitempty"`
}

// HeldOut lets evaluation recognise the data that a model was trained on, and
// score only the part that was split off.
type HeldOut struct {
	SHA256 string `json:"sha256"` // of all the examples
	// Traces are the starts of a few training examples' hashes, which show the same
	// data after files have been added or removed.
	Traces []string `json:"traces"`
}

// Layout is what is needed to find the label, and the columns of a table without a header.
type Layout struct {
	Header        bool   `json:"header"`
	Width         int    `json:"width"` // counting the label and the ignored columns
	Label         string `json:"label"`
	LabelPosition int    `json:"label_position"` // from 1
}

// Check reports a Spec that cannot be applied, such as one from a damaged file.
func (s Spec) Check() error {
	for _, channel := range s.Channels {
		if err := channel.check(); err != nil {
			return fmt.Errorf("channel %q: %w", channel.Name, err)
		}
	}
	for _, column := range s.Columns {
		if err := column.check(); err != nil {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
	}
	return nil
}

// ParseSpec reads the Spec stored in a model whose examples have the given shape, and checks that it suits them.
func ParseSpec(stored []byte, shape []int) (Spec, error) {
	var s Spec
	err := json.Unmarshal(stored, &s)
	if err == nil {
		err = s.Check()
	}
	if err != nil {
		return s, fmt.Errorf("its preprocessing is damaged: %w", err)
	}
	if len(shape) == 0 || len(shape) != s.Kind.Rank() || slices.Min(shape) < 1 || len(s.Channels) > 0 && len(s.Channels) != shape[0] {
		return s, fmt.Errorf("examples of shape %v do not suit its preprocessing for %s data", shape, s.Kind)
	}
	return s, nil
}

// ChannelNames lists the names of a series' channels, in input order.
func (s Spec) ChannelNames() []string {
	var names []string
	for _, channel := range s.Channels {
		names = append(names, channel.Name)
	}
	return names
}
