package dataset

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/preprocess"
)

// array is a NumPy array of any element type, with examples along its first axis.
type array struct {
	path         string
	words        []string // of its name, which may say what it holds
	shape        []int
	at           func(i int) float64
	least, most  float64 // NaN if any value is
	whole, bytes bool
}

func newArray(t infer.Tensor, path string) array {
	a := array{path: path, shape: t.Shape(), bytes: t.Type() == infer.Uint8}
	switch values := t.Data().(type) {
	case []uint8:
		scan(&a, values)
	case []int8:
		scan(&a, values)
	case []int32:
		scan(&a, values)
	case []int64:
		scan(&a, values)
	case []float32:
		scan(&a, values)
	case []float64:
		scan(&a, values)
	case []bool:
		bits := make([]uint8, len(values))
		for i, value := range values {
			if value {
				bits[i] = 1
			}
		}
		scan(&a, bits)
	}
	return a
}

func scan[T uint8 | int8 | int32 | int64 | float32 | float64](a *array, values []T) {
	a.at = func(i int) float64 { return float64(values[i]) }
	a.least, a.most = float64(slices.Min(values)), float64(slices.Max(values))
	a.whole = !slices.ContainsFunc(values, func(value T) bool { return value != T(int64(value)) })
}

// classes reads labels of shape [n], [n, 1], or one-hot [n, classes].
func (a array) classes(n int) ([]string, error) {
	if a.shape[0] != n || len(a.shape) > 2 || !a.whole {
		return nil, fmt.Errorf("expected a whole number or a one-hot row for each of %d examples; its shape is %v", n, a.shape)
	}
	names := make([]string, n)
	for i := range names {
		if len(a.shape) == 1 || a.shape[1] == 1 {
			names[i] = strconv.FormatInt(int64(a.at(i)), 10)
			continue
		}
		marked := 0
		for class := range a.shape[1] {
			if a.at(i*a.shape[1]+class) != 0 {
				names[i], marked = strconv.Itoa(class), marked+1
			}
		}
		if marked != 1 {
			return nil, fmt.Errorf("example %d has %d labels; each must have exactly one", i+1, marked)
		}
	}
	return names, nil
}

// isImage tells pictures from series. Unless its name says, [n, a, b] is grey pictures if it is
// square, or if it has pixels' values and neither side is as short as a list of channels.
func (a array) isImage() bool {
	switch {
	case len(a.shape) != 3:
		return len(a.shape) > 3
	case slices.Contains(a.words, "series") || slices.Contains(a.words, "sequences"):
		return false
	case slices.Contains(a.words, "pictures"):
		return true
	}
	short, long := min(a.shape[1], a.shape[2]), max(a.shape[1], a.shape[2])
	pixelLike := a.least >= 0 && (a.most <= 1 || a.whole && a.most <= 255)
	return short >= 8 && (short == long || pixelLike && long <= 4*short)
}

func (s *source) loadArrays(ctx context.Context, arrays byPart[array], want request) error {
	first := arrays[slices.IndexFunc(arrays[:], func(a array) bool { return a.shape != nil })]
	images := first.isImage()
	if want.model != nil {
		images = want.model.Preprocessing.Kind != preprocess.Series
	}
	if images {
		return s.loadImageArrays(ctx, arrays, first, want)
	}
	var parts byPart[recordings]
	for part, a := range arrays {
		if a.shape == nil {
			continue
		}
		var err error
		if parts[part], err = a.recordings(want.model); err != nil {
			return err
		}
	}
	return s.loadSeries(parts, want)
}

// usualLevels returns black and white by the convention that the values fit, if any.
func (a array) usualLevels() (levels [2]float64, fits bool) {
	if a.most <= 1 && !a.bytes {
		return [2]float64{0, 1}, a.least >= 0
	}
	return [2]float64{0, 255}, a.least >= 0 && a.most <= 255
}

func (s *source) loadImageArrays(ctx context.Context, arrays byPart[array], first array, want request) (err error) {
	levels, usual := first.usualLevels()
	switch {
	case want.model != nil && want.model.Preprocessing.Levels != [2]float64{}:
		levels = want.model.Preprocessing.Levels
	case want.model != nil && !usual:
		return fmt.Errorf("its values run from %v to %v, but the model takes pixels from 0 to 1 or to 255", first.least, first.most)
	case want.model == nil && (!usual || first.most < levels[1]/2 && (!first.bytes || first.most == 1)):
		// Standardised, or on a scale of their own, such as 0 to 16.
		levels = [2]float64{min(first.least, 0), first.most}
		s.spec.Levels = levels
	}
	var parts byPart[pictures]
	for part, a := range arrays {
		if a.shape == nil {
			continue
		}
		if parts[part], err = a.pictures(levels); err != nil {
			return err
		}
	}
	shape, err := s.planPictures(ctx, parts[trainPart], want)
	for part, set := range s.parts() {
		if err == nil && parts[part].count > 0 {
			*set, err = parts[part].load(ctx, s.spec, shape)
		}
	}
	return err
}

// pictures views [n, height, width], with channels last or first, as pictures
// whose levels run from black to white.
func (a array) pictures(levels [2]float64) (pictures, error) {
	if !(a.most-a.least < math.MaxFloat64) {
		return pictures{}, errors.New("its pictures hold NaN or infinite values")
	}
	var channels, height, width, channelStride, pixelStride int
	switch s := a.shape; {
	case len(s) == 3:
		channels, height, width, pixelStride = 1, s[1], s[2], 1
	case len(s) == 4 && (s[3] == 1 || s[3] == 3 || s[3] == 4):
		channels, height, width, channelStride, pixelStride = s[3], s[1], s[2], 1, s[3]
	case len(s) == 4 && (s[1] == 1 || s[1] == 3):
		channels, height, width, channelStride, pixelStride = s[1], s[2], s[3], s[2]*s[3], 1
	default:
		return pictures{}, fmt.Errorf("an array of shape %v is not pictures: expected [n, height, width], with 1, 3 or 4 channels", s)
	}
	scale := 255 / max(levels[1]-levels[0], math.SmallestNonzeroFloat32)
	decode := func(i int) (image.Image, error) {
		picture := image.NewNRGBA(image.Rect(0, 0, width, height))
		for pixel := range height * width {
			rgba := picture.Pix[4*pixel:][:4]
			rgba[3] = 255
			for c := range channels {
				value := a.at(i*channels*height*width + c*channelStride + pixel*pixelStride)
				rgba[c] = uint8(min(max(math.Round((value-levels[0])*scale), 0), 255))
			}
			if channels == 1 {
				rgba[1], rgba[2] = rgba[0], rgba[0]
			}
		}
		return picture, nil
	}
	return pictures{a.shape[0], func(i int) string { return a.path + ":" + strconv.Itoa(i+1) }, decode}, nil
}

// recordings reads [n, steps], or [n, steps, channels] as Keras has it. The shorter of the last two
// axes is taken for the channels, unless the array is called sequences or only the other fits the model.
func (a array) recordings(model *Model) (recordings, error) {
	if len(a.shape) != 2 && len(a.shape) != 3 {
		return recordings{}, fmt.Errorf("an array of shape %v is not series: expected [n, steps] or [n, steps, channels]", a.shape)
	}
	steps, channels := a.shape[1], 1
	if len(a.shape) == 3 {
		channels = a.shape[2]
	}
	stepStride, channelStride := channels, 1
	channelsFirst := channels > steps && !slices.Contains(a.words, "sequences")
	if model != nil && len(model.Shape) == 2 && len(a.shape) == 3 && model.Shape[0] == max(channels, steps) {
		channelsFirst = channels < steps
	}
	if channelsFirst {
		steps, channels, stepStride, channelStride = channels, steps, 1, channels
	}
	r := recordings{a.path, make([][][]float32, a.shape[0])}
	for i := range r.series {
		for c := range channels {
			channel := make([]float32, steps)
			for t := range channel {
				if channel[t] = float32(a.at(i*steps*channels + c*channelStride + t*stepStride)); math.IsInf(float64(channel[t]), 0) {
					return recordings{}, fmt.Errorf("series %d has an infinite value", i+1)
				}
			}
			r.series[i] = append(r.series[i], channel)
		}
	}
	return r, nil
}
