package preprocess

import (
	"errors"
	"fmt"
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
	case isNaN(value):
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

// Series returns a series, given as [channel][step], as [channels, steps] values
// that are not yet normalised.
func (s Spec) Series(series [][]float32, shape []int) ([]float32, error) {
	channels, steps := shape[0], shape[1]
	if len(series) != channels {
		return nil, fmt.Errorf("the series has %d channels, and the model takes %d", len(series), channels)
	}
	values := make([]float32, 0, channels*steps)
	for c, channel := range series {
		if s.Resample {
			channel = resample(channel, steps)
		}
		if len(channel) != steps {
			return nil, fmt.Errorf("channel %d has %d steps, and the model takes %d", c, len(channel), steps)
		}
		values = append(values, channel...)
	}
	return values, nil
}

func isNaN(value float32) bool { return math.IsNaN(float64(value)) }

// Unpadded returns a channel without the NaNs that pad its end.
func Unpadded(channel []float32) []float32 {
	for len(channel) > 0 && isNaN(channel[len(channel)-1]) {
		channel = channel[:len(channel)-1]
	}
	return channel
}

// resample bridges a channel's gaps with straight lines, and stretches it to the steps.
func resample(channel []float32, steps int) []float32 {
	channel = slices.Clone(Unpadded(channel))
	if len(channel) == 0 {
		return slices.Repeat([]float32{float32(math.NaN())}, steps)
	}
	last := -1 // the latest step that was measured
	for t, value := range channel {
		if isNaN(value) {
			continue
		}
		for gap := last + 1; gap < t; gap++ {
			channel[gap] = value
			if last >= 0 {
				channel[gap] = channel[last] + (value-channel[last])*float32(gap-last)/float32(t-last)
			}
		}
		last = t
	}
	resampled := make([]float32, steps)
	for t, w := range resampling(len(channel), steps) {
		resampled[t] = w.meanFloat(channel)
	}
	return resampled
}
