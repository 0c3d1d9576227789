package synthesis

import (
	"slices"

	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/internal/onnxalgebra"
	"github.com/moot/moot/modelzoo/algebra"
	"github.com/moot/moot/modelzoo/tablegen"
)

// writeModel records the classifier: the curves, then the mean of the parts' logits.
func writeModel(columns int, prepared *tablegen.Prepared, parts []emitted, linear bool) *onnx.Model {
	g := build.New("classifier")
	matrices := onnxalgebra.New(g, nil)
	features := matrices.Matrix(writeCurves(g, g.Input(modelcard.Input, onnx.Float32, "batch", columns), prepared.Curves))

	logits := writeLogits(parts[0], features, linear)
	if len(parts) > 1 {
		for _, part := range parts[1:] {
			logits = logits.Add(writeLogits(part, features, linear))
		}
		logits = logits.Scale(1 / float32(len(parts)))
	}

	places := make([]int, len(prepared.Classes))
	for place, class := range prepared.Classes {
		places[class] = place
	}
	probabilities := g.Op("Gather", build.Attrs{"axis": 1}, onnxalgebra.Name(logits.Softmax()), g.Ints(places...))
	g.Output(modelcard.Probabilities, probabilities, onnx.Float32, "batch", len(places))
	return g.Model()
}

// writeLogits stores only the weights of the classifier that was asked for.
func writeLogits(part emitted, features algebra.Matrix, linear bool) algebra.Matrix {
	if linear {
		var line tablegen.Line[algebra.Matrix]
		tablegen.Load(features.Backend, part.Linear.Ports(), line.Ports())
		return tablegen.LineLogits(line, features)
	}
	var full tablegen.Full[algebra.Matrix]
	tablegen.Load(features.Backend, part.Full.Ports(), full.Ports())
	return tablegen.Logits(full, features)
}

// farthest is where even an unbounded curve stops, in widths of its segment, so that no logit overflows.
const farthest = 1e12

// writeCurves records [tablegen.Curve.At] for all the curves at once. A curve is its first height
// plus one ramp for each segment; those with fewer segments than the most are filled with level ones.
func writeCurves(g *build.Graph, x string, curves []tablegen.Curve) string {
	count, segments := len(curves), 0
	for _, curve := range curves {
		segments = max(segments, len(curve.Knots)-1)
	}
	columns, first, missing := make([]int, count), make([]float32, count), make([]float32, count)
	starts, rises := make([]float32, segments*count), make([]float32, segments*count)
	widths := slices.Repeat([]float32{1}, segments*count)
	for f, curve := range curves {
		columns[f], first[f], missing[f] = curve.Column, curve.Heights[0], curve.Missing
		for k := range len(curve.Knots) - 1 {
			at := k*count + f
			starts[at], widths[at], rises[at] = curve.Knots[k], curve.Knots[k+1]-curve.Knots[k], curve.Heights[k+1]-curve.Heights[k]
		}
	}

	segmentAxis := g.Ints(1)
	cells := g.Op("Gather", build.Attrs{"axis": 1}, x, g.Ints(columns...)) // [batch, curves]
	along := g.Op("Sub", nil, g.Op("Unsqueeze", nil, cells, segmentAxis), build.Const(g, starts, segments, count))
	along = g.Op("Div", nil, along, build.Const(g, widths, segments, count)) // [batch, segments, curves]
	least, greatest := float32(0), float32(1)
	if curves[0].Unbounded {
		least, greatest = -farthest, farthest
	}
	along = g.Op("Clip", nil, along, build.Const(g, []float32{least}), build.Const(g, []float32{greatest}))
	ramps := g.Op("Mul", nil, along, build.Const(g, rises, segments, count))
	heights := g.Op("Add", nil, g.Op("ReduceSum", build.Attrs{"keepdims": 0}, ramps, segmentAxis), build.Const(g, first, count))
	present := g.Op("LessOrEqual", nil, g.Op("Abs", nil, cells), build.Const(g, []float32{tablegen.MaxCell})) // false for NaN
	return g.Op("Where", nil, present, heights, build.Const(g, missing, count))
}
