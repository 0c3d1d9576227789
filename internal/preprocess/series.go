package preprocess

import (
	"errors"
	"math"
	"slices"
)

// Channel is the normalisation of one channel of a series. A channel with a
// name alone passes through unchanged.
type Channel struct {
	Name string `json:"name"`

	// From and To are the knots of a piecewise-linear curve that is flat beyond
	// its ends. From rises strictly.
	From []float32 `json:"from,omitempty"`
	To   []float32 `json:"to,omitempty"`

	// Without knots, a positive Deviation standardises the channel.
	Mean      float32 `json:"mean,omitempty"`
	Deviation float32 `json:"deviation,omitempty"`
}

// NormaliseSeries normalises one [channels, steps] series in place. NaN, which
// stands for a value not yet measured, becomes 0: a typical value.
func (s Spec) NormaliseSeries(series []float32) {
	for c := range s.Channels {
		steps := len(series) / len(s.Channels)
		values := series[c*steps:][:steps]
		for t, value := range values {
			values[t] = s.Channels[c].normalise(value)
		}
	}
}

func (c *Channel) normalise(value float32) float32 {
	switch {
	case math.IsNaN(float64(value)):
		return 0
	case len(c.From) > 0:
		return c.interpolate(value)
	case c.Deviation > 0:
		return (value - c.Mean) / c.Deviation
	}
	return value
}

func (c *Channel) interpolate(value float32) float32 {
	above, _ := slices.BinarySearch(c.From, value)
	switch above {
	case 0:
		return c.To[0]
	case len(c.From):
		return c.To[above-1]
	}
	share := (value - c.From[above-1]) / (c.From[above] - c.From[above-1])
	return c.To[above-1] + float32(share*(c.To[above]-c.To[above-1]))
}

func (c *Channel) check() error {
	if len(c.From) != len(c.To) {
		return errors.New("its curve has unpaired knots")
	}
	for i := 1; i < len(c.From); i++ {
		if c.From[i] <= c.From[i-1] {
			return errors.New("its curve's knots do not rise")
		}
	}
	return nil
}
