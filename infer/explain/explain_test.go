package explain_test

import (
	"errors"
	"image"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/explain"
)

func TestDrawChecksThePrediction(t *testing.T) {
	sound := infer.Prediction{
		Labels: []string{"walk", "run"}, Probabilities: []float32{0.3, 0.7},
		Input:    infer.NewTensor([]float32{1, 2, 3}, 1, 3),
		Evidence: infer.NewTensor([]float32{0, 0, 1, 1, 0, 0}, 2, 1, 3),
	}
	if sheet, err := explain.Draw(sound); err != nil || !image.Pt(1000, 150).In(sheet.Bounds()) {
		t.Errorf("a sound prediction gave %v", err)
	}
	for name, spoil := range map[string]func(*infer.Prediction){
		"no input":      func(p *infer.Prediction) { p.Input = infer.Tensor{} },
		"a short input": func(p *infer.Prediction) { p.Input = infer.NewTensor([]float32{1, 2, 3}, 1, 4) },
		"one label":     func(p *infer.Prediction) { p.Labels = p.Labels[:1] },
		"short maps":    func(p *infer.Prediction) { p.Evidence = infer.NewTensor([]float32{1, 2}, 2, 1, 1) },
	} {
		p := sound
		spoil(&p)
		if _, err := explain.Draw(p); err == nil {
			t.Errorf("a prediction with %s was drawn", name)
		}
	}
	if _, err := explain.Draw(infer.Prediction{}); !errors.Is(err, explain.ErrNoMaps) {
		t.Errorf("a prediction without evidence gave %v", err)
	}
}
