package evidence

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

const side = 8

var shape = Shape{1, side, side}

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.4g, want %.4g ± %g", name, got, want, tolerance)
	}
}

// stripes are images whose class, 0 or 1, is the row that is lit, over noise.
type stripes struct{ count, seed int }

func (s stripes) Len() int        { return s.count }
func (s stripes) Label(i int) int { return i % 2 }

func (s stripes) Batch(dst []float32, indices []int) []float32 {
	dst = dst[:0]
	for _, i := range indices {
		rng := rand.New(rand.NewPCG(uint64(s.seed), uint64(i)))
		for _, lit := range row(s.Label(i)) {
			dst = append(dst, 0.5*(lit+rng.Float32()))
		}
	}
	return dst
}

func row(r int) []float32 {
	mask := make([]float32, side*side)
	copy(mask[r*side:], slices.Repeat([]float32{1}, side))
	return mask
}

// measure judges a net that classifies stripes rightly, and whose maps are masks + gain·x.
func measure(t *testing.T, masks []float32, gain float32) (*Report, error) {
	t.Helper()
	g := build.New("stripes")
	x := g.Input("x", onnx.Float32, "batch", 1, side, side)
	flat := g.Op("Reshape", nil, x, g.Ints(0, side*side))
	logits := g.Op("Gemm", build.Attrs{"transB": 1}, flat, build.Const(g, slices.Concat(row(0), row(1)), 2, side*side))
	g.Output("probabilities", g.Op("Softmax", nil, logits), onnx.Float32, "batch", 2)
	if advocates := len(masks) / (side * side); advocates > 0 {
		scaled := g.Op("Mul", nil, g.Op("Reshape", nil, x, g.Ints(0, 1, 1, side, side)), build.Const(g, []float32{gain}, 1))
		g.Output("attention", g.Op("Add", nil, scaled, build.Const(g, masks, advocates, 1, side, side)), onnx.Float32, "batch", advocates, 1, side, side)
	}
	file := onnx.Encode(g.Model())
	model, err := infer.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	referee, err := TrainReferee(t.Context(), stripes{200, 1}, shape, 2)
	if err != nil {
		t.Fatal(err)
	}
	return Measure(t.Context(), Net{model, shape, 2}, file, referee, stripes{101, 2})
}

func TestTrueMapsBeatEveryControl(t *testing.T) {
	r, err := measure(t, slices.Concat(row(0), row(1)), 0)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "referee's accuracy", r.RefereeAccuracy, 1, 1e-9)
	near(t, "correlation with randomised weights", r.RandomisedCorrelation, 0, 0.25)
	near(t, "roughness of noise", r.Random.Roughness, 1, 0.05)
	for _, control := range []*Scores{r.OtherClass, &r.Random} {
		if r.Maps.Deletion.Area > control.Deletion.Area-0.2 || r.Maps.Insertion.Area < control.Insertion.Area+0.02 {
			t.Errorf("the true maps do not stand out:\n%s", r)
		}
	}
	near(t, "the whole input, from both ends", r.Maps.Deletion.Points[0], r.Random.Insertion.Points[curveSteps], 1e-6)
}

func TestAFlatMapIsJudgedAsARandomOne(t *testing.T) {
	r, err := measure(t, make([]float32, side*side), 0)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "deletion", r.Maps.Deletion.Area, r.Random.Deletion.Area, 4*r.Maps.Deletion.Error)
	near(t, "insertion", r.Maps.Insertion.Area, r.Random.Insertion.Area, 4*r.Maps.Insertion.Error)
	if r.OtherClass != nil {
		t.Error("a shared map was judged as another class's")
	}
}

func TestMapsThatCopyTheInputAreFoundOut(t *testing.T) {
	r, err := measure(t, make([]float32, 2*side*side), 1)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "correlation with randomised weights", r.RandomisedCorrelation, 1, 1e-9)
	near(t, "correlation with brightness", r.BrightnessCorrelation, 1, 1e-9)
	near(t, "deletion", r.Maps.Deletion.Area, r.Brightness.Deletion.Area, 1e-6)
}

func TestANetWithoutMapsIsRefused(t *testing.T) {
	if _, err := measure(t, nil, 0); !errors.Is(err, ErrNoMaps) {
		t.Errorf("got %v", err)
	}
}

func TestTraceMovesEveryChannelOfASiteInOrder(t *testing.T) {
	colour := Shape{3, 4, 5} // one site for each step of the curve
	e := Explanation{Shape: colour, Probabilities: []float32{0.2, 0.8}}
	for i := range colour.Size() {
		e.Input = append(e.Input, float32(i%20))
	}
	sums := func(_ context.Context, x []float32) (out []float32, _ error) {
		for example := range slices.Chunk(x, colour.Size()) {
			out = append(out, 0, float32(3*floats.Sum(colour.bySite(example))))
		}
		return out, nil
	}
	deletion, insertion, _ := trace(t.Context(), sums, e, ranking(rand.New(rand.NewPCG(1, 2)), colour.Brightness(e.Input)))
	if !slices.Equal(deletion[:3], []float64{570, 513, 459}) || !slices.Equal(insertion[:3], []float64{0, 57, 111}) || deletion[20] != 0 {
		t.Errorf("deletion %v\ninsertion %v", deletion, insertion)
	}
	near(t, "area", area([]float64{1, 0.5, 0.5}), 0.625, 0)
}

func TestRankCorrelation(t *testing.T) {
	// Ranks (0, 1, 2, 3, 4) against (0, 1, 2.5, 4, 2.5).
	near(t, "with a tie", rankCorrelation([]float64{1, 2, 3, 4, 5}, []float64{5, 6, 7, 8, 7}), 8/math.Sqrt(95), 1e-12)
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-5, 5), 1, 30).Draw(t, "values")
		want := -1.0
		if slices.Min(values) == slices.Max(values) {
			want = 0
		}
		if got := rankCorrelation(values, floats.ScaleTo(make([]float64, len(values)), -2, values)); math.Abs(got-want) > 1e-12 {
			t.Errorf("against its negative: %g, want %g", got, want)
		}
	})
}

func TestRoughness(t *testing.T) {
	near(t, "checkerboard", roughness(Shape{1, 2, 3}, []float64{0, 1, 0, 1, 0, 1}), 2, 1e-12)
	near(t, "steady channels", roughness(Shape{2, 3}, []float64{0, 0, 0, 1, 1, 1}), 0, 0)
	near(t, "one site", roughness(Shape{1, 1, 1}, []float64{1}), 0, 0)
}

func TestRefereeGradients(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	r := referee{newDense(rng, side*side, 5), newDense(rng, 5, 2)}
	x, labels := stripes{}.Batch(nil, []int{0, 1}), []int{0, 1}
	r.differentiate(x, labels)
	for _, p := range []*parameter{r.hidden.weight, r.hidden.bias, r.out.weight, r.out.bias} {
		for i, value := range p.values {
			loss := func(step float32) float64 {
				p.values[i] = value + step
				_, probabilities := r.forward(x)
				p.values[i] = value
				return -math.Log(float64(probabilities[0] * probabilities[3]))
			}
			near(t, "gradient", float64(p.gradient[i]), (loss(1e-3)-loss(-1e-3))/2e-3, 1e-3)
		}
	}
}
