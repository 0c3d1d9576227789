// Package preprocess turns raw examples into a model's input.
//
// A Spec is fitted on training data and stored as JSON in the run folder and in
// the model's metadata, so that training, evaluation and serving all apply the
// same one. Applying it gives the same bits on every machine: it uses only
// correctly rounded arithmetic, with products converted explicitly so that the
// compiler cannot fuse them.
package preprocess

import "fmt"

// Kind is the kind of example that a model takes.
type Kind string

// The kinds of example.
const (
	Image  Kind = "image"  // [channels, height, width], pixels in 0–1
	Series Kind = "series" // [channels, steps]
	Table  Kind = "table"  // one row of cells
)

// Spec is the preprocessing of one model.
type Spec struct {
	Kind Kind `json:"kind,omitempty"`
	// Channels describes a series, in input order.
	Channels []Channel `json:"channels,omitempty"`
}

// Check reports a Spec that cannot be applied, such as one from a damaged file.
func (s Spec) Check() error {
	for _, channel := range s.Channels {
		if err := channel.check(); err != nil {
			return fmt.Errorf("channel %q: %w", channel.Name, err)
		}
	}
	return nil
}
