package dataset

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/moot/moot/internal/preprocess"
)

// The default number of steps is the series' own, within these bounds.
const leastSteps, mostSteps = 16, 512

// trace is a series of the set's shape, [channels, steps], not yet normalised.
type trace []float32

func (t trace) expand(dst []float32) { copy(dst, t) }

func (t trace) content() []byte {
	content, _ := binary.Append(nil, binary.LittleEndian, []float32(t)) // it fails only for other types
	return content
}

// recordings are series of any length, each [channel][step].
type recordings struct {
	path   string
	series [][][]float32
}

func (r recordings) load(spec preprocess.Spec, shape []int) (*Set, error) {
	set, err := newSet(shape, len(r.series), 4)
	if err != nil {
		return nil, err
	}
	for i, series := range r.series {
		values, err := spec.Series(series, shape)
		if err != nil {
			return nil, fmt.Errorf("%s, series %d: %w", r.path, i+1, err)
		}
		set.members[i] = member{example: trace(values), name: r.path + ":" + strconv.Itoa(i+1)}
	}
	return set, nil
}

// loadSeries fills the source's sets, at the model's length or at one that suits
// the training series.
func (s *source) loadSeries(parts byPart[recordings], want request) error {
	shape, err := s.planSeries(parts[trainPart].series, want)
	for part, set := range s.parts() {
		if err == nil && parts[part].series != nil {
			*set, err = parts[part].load(s.spec, shape)
		}
	}
	return err
}

func (s *source) planSeries(train [][][]float32, want request) ([]int, error) {
	if want.model != nil {
		s.spec = want.model.Preprocessing
		return want.model.Shape, want.model.takes(preprocess.Series)
	}
	if len(train) == 0 {
		return nil, errNoTraining
	}
	s.spec, s.fit, s.scaled = preprocess.Spec{Kind: preprocess.Series, Resample: true}, standardise, true
	steps := want.size
	if steps == 0 {
		lengths := make([]int, len(train))
		for i, series := range train {
			for _, channel := range series {
				lengths[i] = max(lengths[i], len(preprocess.Unpadded(channel)))
			}
		}
		// Long enough to shrink few series, yet not set by one outlier.
		slices.Sort(lengths)
		steps = min(max(lengths[len(lengths)*9/10], leastSteps), mostSteps)
	}
	return []int{len(train[0]), steps}, nil
}

// standardise gives each channel its mean and deviation over the whole set.
func standardise(train *Set) []preprocess.Channel {
	channels, steps := make([]preprocess.Channel, train.shape[0]), train.shape[1]
	for c := range channels {
		var stats moments
		for _, m := range train.members {
			stats.add(m.example.(trace)[c*steps:][:steps])
		}
		channels[c].Name = strconv.Itoa(c + 1)
		stats.set(&channels[c])
	}
	return channels
}

// moments gathers a mean and a deviation by Welford's method, passing over NaN.
type moments struct{ count, mean, squares float64 }

func (m *moments) add(values []float32) {
	for _, value := range values {
		if x := float64(value); !math.IsNaN(x) {
			m.count++
			step := x - m.mean
			m.mean += step / m.count
			m.squares += float64(step * (x - m.mean))
		}
	}
}

// set only centres a constant channel, since dividing by a tiny deviation would
// blow up any other value met later.
func (m *moments) set(channel *preprocess.Channel) {
	channel.Mean, channel.Deviation = float32(m.mean), float32(math.Sqrt(m.squares/max(m.count-1, 1)))
	if channel.Deviation == 0 {
		channel.Deviation = 1
	}
}
