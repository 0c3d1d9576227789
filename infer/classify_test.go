package infer_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/internal/preprocess"
)

// handMade returns a two-class model with an advocacy net's contract. Each class's
// map is the input under a fixed mask, and its score is the sum of the map.
func handMade(t *testing.T, spec preprocess.Spec, labels []string, masks []float32, shape ...int) []byte {
	n := testmodel.New()
	axes := []any{"batch"}
	for _, size := range shape {
		axes = append(axes, size)
	}
	x := n.Do("Unsqueeze", n.Input("x", onnx.Float32, axes...), n.Ints(1))
	maps := n.Do("Mul", x, build.Const(n.Graph, masks, append([]int{2}, shape...)...))
	scores := n.Op("ReduceSum", attrs{"keepdims": 0}, n.Do("Reshape", maps, n.Ints(0, 2, -1)), n.Ints(2))
	n.Output("probabilities", n.Do("Softmax", scores), onnx.Float32, "batch", 2)
	n.Output("attention", maps, onnx.Float32, slices.Insert(axes, 1, 2)...)
	model := n.Model()
	preprocessing, err := json.Marshal(spec)
	if err == nil {
		model.Metadata, err = modelcard.Card{Kind: modelcard.Advocacy, Labels: labels, Preprocessing: preprocessing}.Metadata()
	}
	if err != nil {
		t.Fatal(err)
	}
	return onnx.Encode(model)
}

var update = flag.Bool("update", false, "write the examples' models again")

func TestExampleModelsAreCurrent(t *testing.T) {
	left, right := slices.Repeat([]float32{1, 1, 0, 0}, 4), slices.Repeat([]float32{0, 0, 1, 1}, 4)
	temperature := preprocess.Spec{Kind: preprocess.Series, Channels: []preprocess.Channel{{Name: "temperature", Mean: 37, Deviation: 2}}}
	for _, c := range []struct {
		path      string
		got, want []byte
	}{
		{"testdata/sides.onnx", sidesModel, handMade(t, preprocess.Spec{Kind: preprocess.Image}, []string{"left", "right"}, append(left, right...), 1, 4, 4)},
		{"testdata/trend.onnx", trendModel, handMade(t, temperature, []string{"falling", "rising"}, []float32{1, 1, 0, 0, 0, 0, 1, 1}, 1, 4)},
	} {
		if *update {
			mustWrite(t, c.path, c.want)
		} else if !bytes.Equal(c.got, c.want) {
			t.Errorf("%s is stale; run this test with -update", c.path)
		}
	}
}

func TestClassifyImageGivesTheModelItsPixels(t *testing.T) {
	spec, labels := preprocess.Spec{Kind: preprocess.Image}, []string{"a", "b"}
	seen := func(picture image.Image, shape ...int) []float32 {
		count := shape[0] * shape[1] * shape[2]
		p, err := mustParse(t, handMade(t, spec, labels, slices.Repeat([]float32{1}, 2*count), shape...)).ClassifyImage(t.Context(), picture)
		if err != nil || !slices.Equal(p.Evidence.Shape(), append([]int{2}, shape...)) {
			t.Fatalf("got %+v, %v", p, err)
		}
		return p.Evidence.Float32s()[:count]
	}
	grey := image.NewGray(image.Rect(5, 7, 5+128, 7+2))
	var want []float32
	for level := range 256 {
		grey.Pix[level], want = uint8(level), append(want, float32(level)/255)
	}
	if got := seen(grey, 1, 2, 128); !slices.Equal(got, want) {
		t.Errorf("grey levels are %v", got)
	}
	colour := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	colour.Set(0, 0, color.NRGBA{255, 51, 0, 255})
	colour.Set(1, 0, color.NRGBA{255, 255, 255, 0})
	if got := seen(colour, 3, 1, 2); !slices.Equal(got, []float32{1, 0, 0.2, 0, 0, 0}) {
		t.Errorf("colours are %v", got)
	}
}

func TestClassifySeriesNormalisesACopy(t *testing.T) {
	series := [][]float32{{39, float32(math.NaN()), 36, 37}}
	p, err := mustParse(t, trendModel).ClassifySeries(t.Context(), series)
	if err != nil || p.Label != "falling" || !slices.Equal(p.Evidence.Float32s(), []float32{1, 0, 0, 0, 0, 0, -0.5, 0}) || series[0][0] != 39 {
		t.Errorf("got %+v, %v, and left %v", p, err, series)
	}
}

func TestClassifyNamesItsFaults(t *testing.T) {
	sides, trend := mustParse(t, sidesModel), mustParse(t, trendModel)
	_, err := sides.ClassifyImage(t.Context(), image.NewGray(image.Rect(0, 0, 5, 0)))
	wantError(t, err, infer.ErrInput, "nil or empty")
	_, err = sides.ClassifySeries(t.Context(), nil)
	wantError(t, err, infer.ErrInput, "takes image data")
	_, err = trend.ClassifySeries(t.Context(), nil)
	wantError(t, err, infer.ErrInput, "0 channels")
	_, err = trend.ClassifySeries(t.Context(), [][]float32{{1, 2}})
	wantError(t, err, infer.ErrInput, "2 steps")
	_, err = trend.ClassifySeries(t.Context(), [][]float32{{1, 2, 3, float32(math.Inf(1))}})
	wantError(t, err, infer.ErrInput, "not numbers")
	_, err = mustParse(t, testmodel.Advocacy.Bytes()).ClassifyImage(t.Context(), image.NewGray(image.Rect(0, 0, 12, 12)))
	wantError(t, err, modelcard.ErrAbsent, "")
}
