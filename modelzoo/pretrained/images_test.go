package pretrained_test

import (
	"image"
	"image/draw"
	"os"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/modelzoo/pretrained"
)

func parse(t *testing.T, file []byte) *infer.Model {
	t.Helper()
	model, err := infer.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestImageModelsRecogniseDrawings(t *testing.T) {
	for _, c := range []struct {
		file    []byte
		strokes []image.Rectangle
		want    string
	}{
		{pretrained.MNIST(), []image.Rectangle{image.Rect(13, 4, 16, 24)}, "1"},
		{pretrained.MNIST(), []image.Rectangle{image.Rect(7, 6, 20, 9), image.Rect(17, 6, 20, 25)}, "7"},
		{pretrained.FashionMNIST(), []image.Rectangle{image.Rect(9, 0, 19, 9), image.Rect(9, 9, 13, 28), image.Rect(15, 9, 19, 28)}, "Trouser"},
	} {
		picture := image.NewGray(image.Rect(0, 0, 28, 28))
		for _, stroke := range c.strokes {
			draw.Draw(picture, stroke, image.White, image.Point{}, draw.Src)
		}
		got, err := parse(t, c.file).ClassifyImage(t.Context(), picture)
		if err != nil || got.Label != c.want {
			t.Errorf("got %q (%v), want %q", got.Label, err, c.want)
		}
		if len(c.file) > 5e6 {
			t.Errorf("the model for %q takes %d bytes, over 5 MB", c.want, len(c.file))
		}
	}
}

func TestImageModelsReachTheirAccuracy(t *testing.T) {
	if os.Getenv("MOOT_NAMED_DATA") == "" {
		t.Skip("set MOOT_NAMED_DATA=1 to use MNIST and Fashion-MNIST, which may be downloaded")
	}
	for name, least := range map[string]float64{"mnist": 0.995, "fashion-mnist": 0.93} {
		file, err := pretrained.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		data, err := dataset.Open(t.Context(), name)
		if err != nil {
			t.Fatal(err)
		}
		const batch = 100
		model := parse(t, file)
		var probabilities []float32
		for from := 0; from < data.Test.Len(); from += batch {
			x := infer.NewTensor(data.Test.Range(nil, from, from+batch), batch, 1, 28, 28)
			out, err := model.Run(t.Context(), map[string]infer.Tensor{"x": x})
			if err != nil {
				t.Fatal(err)
			}
			probabilities = append(probabilities, out["probabilities"].Float32s()...)
		}
		if got := metrics.Accuracy(probabilities, data.Test.Labels(), len(data.Classes)); got < least {
			t.Errorf("%s: accuracy %v, want at least %v", name, got, least)
		}
	}
}
