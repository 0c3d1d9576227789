// Package explain draws why an advocacy net decided as it did: the picture that
// moot explain writes.
//
//	prediction, err := model.ClassifyImage(ctx, picture)
//	sheet, err := explain.Draw(prediction)
//	err = png.Encode(w, sheet)
//
// It is apart from infer so that only its users link a font. docs/evidence.md
// says what the maps do and do not show.
package explain

import (
	"errors"
	"image"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/evidence/tile"
)

// ErrNoMaps is returned for the prediction of a model without advocates.
var ErrNoMaps = evidence.ErrNoMaps

// Draw shows the input as the model saw it, then each class's map over it, with the
// class's name and probability, from the most probable down to the hundredth.
// All maps share one scale.
func Draw(p infer.Prediction) (image.Image, error) {
	shape, x, maps := evidence.Shape(p.Input.Shape()), p.Input.Float32s(), p.Evidence.Float32s()
	switch {
	case len(maps) == 0:
		return nil, ErrNoMaps
	case len(shape) != 2 && len(shape) != 3, len(x) == 0, len(x) != shape.Size(),
		len(p.Labels) == 0, len(p.Labels) != len(p.Probabilities), len(maps) != len(x) && len(maps) != len(x)*len(p.Labels):
		return nil, errors.New("the prediction's input, labels, probabilities and evidence do not match")
	}
	return tile.Sheet(evidence.NewExplanation(shape, x, p.Probabilities, maps), p.Labels, p.Channels), nil
}
