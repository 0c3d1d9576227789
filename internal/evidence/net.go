// Package evidence measures what an advocacy net's maps mean; package tile draws them.
// docs/evidence.md gives the methods and their limits.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/sizes"
)

// A Shape is that of one example: [channels, height, width] or [channels, steps].
//
// Maps are judged and drawn by site. An image's site is a pixel with all its
// channels; a series has one for each channel and step, as its channels measure
// different things.
type Shape []int

// IsImage tells an image from a series.
func (s Shape) IsImage() bool { return len(s) == 3 }

// Grid returns the rows and columns of sites.
func (s Shape) Grid() (rows, columns int) { return s[len(s)-2], s[len(s)-1] }

// Sites returns the number of sites.
func (s Shape) Sites() int {
	rows, columns := s.Grid()
	return rows * columns
}

// Size returns the number of values.
func (s Shape) Size() int { return sizes.Product(s) }

// bySite averages an example's worth of values over each site.
func (s Shape) bySite(values []float32) []float64 {
	sites := make([]float64, s.Sites())
	for i, value := range values {
		sites[i%len(sites)] += float64(value) / float64(len(values)/len(sites))
	}
	return sites
}

// Brightness returns the size of each site's value.
func (s Shape) Brightness(x []float32) []float64 {
	sites := s.bySite(x)
	for i, value := range sites {
		sites[i] = math.Abs(value)
	}
	return sites
}

// An Explanation is an advocacy net's answer for one example.
type Explanation struct {
	Shape         Shape
	Input         []float32 // preprocessed
	Probabilities []float32
	// Maps holds each advocate's map by site. An Attention Net has one for all classes.
	Maps [][]float64
}

// NewExplanation takes maps as the model gives them: [advocates, shape...].
func NewExplanation(shape Shape, x, probabilities, maps []float32) Explanation {
	e := Explanation{Shape: shape, Input: x, Probabilities: probabilities}
	for values := range slices.Chunk(maps, len(x)) {
		e.Maps = append(e.Maps, shape.bySite(values))
	}
	return e
}

// Class returns the predicted class.
func (e Explanation) Class() int { return metrics.Predicted(e.Probabilities) }

// Ranked returns the classes from the most probable down.
func (e Explanation) Ranked() []int { return Descending(e.Probabilities) }

// Descending returns the indices of values from the highest down, the first on a tie.
func Descending[T cmp.Ordered](values []T) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order
}

// Map returns the map that speaks for a class.
func (e Explanation) Map(class int) []float64 { return e.Maps[class%len(e.Maps)] }

// A Classifier gives the probabilities, [examples, classes], of preprocessed examples.
type Classifier func(ctx context.Context, x []float32) ([]float32, error)

// A Net is an exported advocacy net.
type Net struct {
	Model   *infer.Model
	Shape   Shape
	Classes int
}

// ErrNoMaps is returned for a net that was trained without advocates.
var ErrNoMaps = errors.New("the model has no advocates, so it has no maps")

// HasMaps reports whether the net has advocates.
func (n Net) HasMaps() bool {
	return slices.ContainsFunc(n.Model.Outputs(), func(o infer.TensorInfo) bool { return o.Name == modelcard.Attention })
}

func (n Net) run(ctx context.Context, x []float32) (probabilities, maps []float32, err error) {
	count := len(x) / n.Shape.Size()
	out, err := n.Model.Run(ctx, map[string]infer.Tensor{modelcard.Input: infer.NewTensor(x, append([]int{count}, n.Shape...)...)})
	if err != nil {
		return nil, nil, err
	}
	probabilities, maps = out[modelcard.Probabilities].Float32s(), out[modelcard.Attention].Float32s()
	if len(probabilities) != count*n.Classes || !slices.Contains([]int{0, len(x), len(x) * n.Classes}, len(maps)) {
		return nil, nil, fmt.Errorf("the model's outputs do not suit its %d labels", n.Classes)
	}
	if slices.ContainsFunc(probabilities, func(p float32) bool { return math.IsNaN(float64(p)) }) {
		return nil, nil, errors.New("the model's probabilities are not numbers")
	}
	return probabilities, maps, nil
}

// Classify is the net as a [Classifier].
func (n Net) Classify(ctx context.Context, x []float32) ([]float32, error) {
	probabilities, _, err := n.run(ctx, x)
	return probabilities, err
}

// Explain runs the net on one preprocessed example. Maps is empty if it has no advocates.
func (n Net) Explain(ctx context.Context, x []float32) (Explanation, error) {
	probabilities, maps, err := n.run(ctx, x)
	return NewExplanation(n.Shape, x, probabilities, maps), err
}
