package fit_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/fit"
)

var header = []string{"name", "size", "colour", "day", "class"}

// people has a class that depends on size and colour, and one row of a third class.
func people(n int) (rows [][]string) {
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range n {
		size, colour, class := rng.NormFloat64(), rng.IntN(3), "low"
		if size+float64(colour)+0.3*rng.NormFloat64() > 1.5 {
			class = "high"
		}
		rows = append(rows, []string{
			fmt.Sprint("Secret ", i), fmt.Sprintf("%.4f", 50+10*size), []string{"red", "green", "blue"}[colour],
			fmt.Sprintf("2024-%02d-%02d", 1+rng.IntN(12), 1+rng.IntN(28)), class,
		})
	}
	rows[0][4] = "rare"
	return rows
}

func mustFit(t testing.TB, header []string, rows [][]string, options fit.Options) (*fit.Classifier, *infer.Model) {
	t.Helper()
	options.Label = "class"
	classifier, err := fit.Rows(t.Context(), header, rows, options)
	if err != nil {
		t.Fatal(err)
	}
	model, err := classifier.Model()
	if err != nil {
		t.Fatal(err)
	}
	return classifier, model
}

var someone = infer.Row{"size": 55.0, "Colour": "green", "day": "2024-06-01", "other": struct{}{}}

func probabilities(t *testing.T, model *infer.Model, row infer.Row) []float32 {
	t.Helper()
	prediction, err := model.ClassifyRow(t.Context(), row)
	if err != nil {
		t.Fatal(err)
	}
	return prediction.Probabilities
}

func wantClose(t *testing.T, got, want []float32) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFitLearnsAndKeepsNoNames(t *testing.T) {
	classifier, model := mustFit(t, header, people(120), fit.Options{CrossValidate: true})
	if s := classifier.Score; s.Tested != 120 || s.Model.Accuracy < 0.85 || s.Majority.Accuracy > 0.75 || s.Majority.AUROC != 0.5 {
		t.Errorf("the score is %+v", s)
	}
	if bytes.Contains(classifier.ONNX(), []byte("Secret")) || !slices.Equal(model.Columns(), header[1:4]) {
		t.Errorf("the model reads %v, or holds a name", model.Columns())
	}
	if p := probabilities(t, model, infer.Row{"size": "90", "colour": "mauve", "day": nil}); p[0] < 0.5 {
		t.Errorf("a large size of a new colour gives %v", p)
	}
	for want, row := range map[string]infer.Row{
		`column "day": the row lacks it`:    {"size": 1, "colour": "red"},
		`column "size": "big" is not a num`: {"size": "big", "colour": "red", "day": nil},
	} {
		if _, err := model.ClassifyRow(t.Context(), row); !errors.Is(err, infer.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCrossValidationDoesNotFlatterNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	rows, labels := make([][]float64, 120), make([]string, 120)
	for i := range rows {
		for range 30 {
			rows[i] = append(rows[i], rng.NormFloat64())
		}
		labels[i] = fmt.Sprint(i % 2)
	}
	classifier, err := fit.Numbers(t.Context(), nil, rows, labels, fit.Options{CrossValidate: true})
	if err != nil || classifier.Score.Model.AUROC > 0.65 || classifier.Score.Distinct != nil {
		t.Fatalf("got %+v, %v", classifier.Score, err)
	}
	// With half of the records entered three times, the distinct rows are the first table.
	copied, err := fit.Numbers(t.Context(), nil, slices.Concat(rows, rows[:60], rows[:60]),
		slices.Concat(labels, labels[:60], labels[:60]), fit.Options{CrossValidate: true})
	if err != nil || !reflect.DeepEqual(copied.Score.Distinct, classifier.Score) {
		t.Errorf("with copies the distinct rows score %+v, want %+v (%v)", copied.Score.Distinct, classifier.Score, err)
	}
}

// In a table of a few categories most rows have copies, which the folds must not share out evenly.
func TestCrossValidationDoesNotFlatterRepeatedRows(t *testing.T) {
	const seeds = 12
	var mean, meanOfDistinct float64
	for seed := range uint64(seeds) {
		rng := rand.New(rand.NewPCG(seed, 3))
		level := func(levels int) string { return string(rune('a' + rng.IntN(levels))) }
		rows := make([][]string, 400)
		for i := range rows {
			rows[i] = []string{level(4), level(4), level(4), level(2)}
		}
		names, options := []string{"one", "two", "three", "coin"}, fit.Options{Label: "coin", CrossValidate: true}
		classifier, err := fit.Rows(t.Context(), names, rows, options)
		if err != nil {
			t.Fatal(err)
		}
		mean += classifier.Score.Model.AUROC / seeds
		meanOfDistinct += classifier.Score.Distinct.Model.AUROC / seeds
		if seed > 0 {
			continue
		}
		slices.Reverse(rows)
		for _, row := range append(rows, names) {
			slices.Reverse(row)
		}
		if reversed, err := fit.Rows(t.Context(), names, rows, options); err != nil || !reflect.DeepEqual(reversed.Score, classifier.Score) {
			t.Errorf("reversed, the score %+v became %+v, %v", classifier.Score, reversed.Score, err)
		}
	}
	if math.Abs(mean-0.5) > 0.035 || math.Abs(meanOfDistinct-0.5) > 0.085 { // three standard errors
		t.Errorf("the mean AUC on coin flips is %.3f, and %.3f on the distinct rows", mean, meanOfDistinct)
	}
}

func TestOrderChangesNothing(t *testing.T) {
	rows := people(80)
	_, model := mustFit(t, header, rows, fit.Options{})
	reversed := slices.Clone(header)
	slices.Reverse(reversed)
	slices.Reverse(rows)
	for _, row := range rows {
		row[4] = strings.Replace(row[4], "high", "very high", 1) // sorts last
		slices.Reverse(row)
	}
	_, other := mustFit(t, reversed, rows, fit.Options{})
	p := probabilities(t, model, someone)
	wantClose(t, probabilities(t, other, someone), []float32{p[1], p[2], p[0]})
}

func TestLinearWeightsAreTheModel(t *testing.T) {
	classifier, model := mustFit(t, header, people(80), fit.Options{Linear: true, Ignore: []string{"day"}})
	x := map[string]float64{"size": 55, "colour = green": 1}
	odds, sum := make([]float64, 3), 0.0
	for class, logit := range classifier.Weights.Intercepts {
		for j, input := range classifier.Weights.Inputs {
			logit += classifier.Weights.Slopes[class][j] * x[input]
		}
		odds[class] = math.Exp(logit)
		sum += odds[class]
	}
	wantClose(t, probabilities(t, model, someone), []float32{float32(odds[0] / sum), float32(odds[1] / sum), float32(odds[2] / sum)})
}

func TestNumbersMatchesRows(t *testing.T) {
	numbers, labels := [][]float64{{1.5, 7}, {2.5, math.NaN()}, {0.25, 3}, {4, 7}}, []string{"a", "b", "a", "b"}
	fromNumbers, err := fit.Numbers(t.Context(), []string{"x", "y"}, numbers, labels, fit.Options{Label: "class"})
	fromRows, _ := mustFit(t, []string{"x", "y", "class"}, [][]string{{"1.5", "7", "a"}, {"2.5", "", "b"}, {".25", "3", "a"}, {"4", "7", "b"}}, fit.Options{})
	if err != nil || !bytes.Equal(fromNumbers.ONNX(), fromRows.ONNX()) {
		t.Errorf("the models differ: %v", err)
	}
}

func BenchmarkClassifyRow(b *testing.B) {
	_, model := mustFit(b, header, people(500), fit.Options{})
	row := infer.Row{"size": 55.0, "colour": "green", "day": "2024-06-01"}
	for b.Loop() {
		if _, err := model.ClassifyRow(b.Context(), row); err != nil {
			b.Fatal(err)
		}
	}
}
