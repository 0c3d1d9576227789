package evidence

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
)

// Randomise returns the model in file with the values of each kernel and matrix
// shuffled. That removes what they had learned but keeps their scale, so that the
// maps do not merely saturate.
func Randomise(file []byte, seed uint64) (*infer.Model, error) {
	model, err := onnx.Decode(file)
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	for _, t := range model.Graph.Initializers {
		if t.Type != onnx.Float32 || len(t.Dims) < 2 {
			continue
		}
		values, err := onnx.Values[float32](t)
		if err != nil {
			return nil, err
		}
		rng.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		t.Data = onnx.NewTensor(t.Name, values, len(values)).Data
	}
	return infer.Parse(onnx.Encode(model))
}

// rankCorrelation is Spearman's, or 0 if either map is flat.
func rankCorrelation(a, b []float64) float64 {
	if correlation := stat.Correlation(ranks(a), ranks(b), nil); !math.IsNaN(correlation) {
		return correlation
	}
	return 0
}

// ranks gives equal values their mean rank.
func ranks(values []float64) []float64 {
	sorted, order := slices.Clone(values), make([]int, len(values))
	floats.Argsort(sorted, order)
	result := make([]float64, len(values))
	for from, to := 0, 1; from < len(sorted); from, to = to, to+1 {
		for to < len(sorted) && sorted[to] == sorted[from] {
			to++
		}
		for _, i := range order[from:to] {
			result[i] = float64(from+to-1) / 2
		}
	}
	return result
}

// roughness is the mean squared difference between neighbouring sites, over that
// between any two: near 0 for a smooth or flat map, 1 for noise and 2 for a
// checkerboard. A series has neighbours in time only.
func roughness(shape Shape, sites []float64) float64 {
	_, columns := shape.Grid()
	var squares []float64
	for i, value := range sites {
		if i%columns > 0 {
			squares = append(squares, (value-sites[i-1])*(value-sites[i-1]))
		}
		if shape.IsImage() && i >= columns {
			squares = append(squares, (value-sites[i-columns])*(value-sites[i-columns]))
		}
	}
	if floats.Sum(squares) == 0 {
		return 0
	}
	return stat.Mean(squares, nil) / (2 * stat.PopVariance(sites, nil))
}
