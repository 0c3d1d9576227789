package synthesis

import (
	"math"
	"slices"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/modelzoo/pretrained"
	"github.com/moot/moot/modelzoo/tablegen"
)

// untrained returns the shipped generator with zeros in the layers that start as zeros. The other
// layers then have no effect, so it is the generator as training finds it.
func untrained(t *testing.T) *infer.Model {
	t.Helper()
	model, err := onnx.Decode(pretrained.GeneratorTables())
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range tablegen.New(tablegen.Default).Params() {
		if p.Spread == 0 {
			i := slices.IndexFunc(model.Graph.Initializers, func(t *onnx.Tensor) bool { return t.Name == p.Name })
			model.Graph.Initializers[i] = onnx.NewTensor(p.Name, make([]float32, p.Size()), p.Shape...)
		}
	}
	generator, err := infer.Parse(onnx.Encode(model))
	if err != nil {
		t.Fatal(err)
	}
	return generator
}

func TestTrainingLowersTheLossOnUnseenTasks(t *testing.T) {
	const tasks = 15
	start := untrained(t)
	var before, after float64
	for seed := range uint64(tasks) {
		task := syntheticTask(seed, 100)
		loss := func(r *Result) float64 {
			return metrics.LogLoss(predict(t, r, task.Oracle), task.Oracle.Labels, task.Oracle.Classes) / tasks
		}
		result, err := ClassifierBy(t.Context(), start, task.InHand, false)
		if err != nil {
			t.Fatal(err)
		}
		before, after = before+loss(result), after+loss(fit(t, task.InHand, false))
	}
	t.Logf("log loss %.4f untrained, %.4f trained", before, after)
	if after > 0.95*before {
		t.Errorf("training took the log loss from %.4f only to %.4f", before, after)
	}
}

func TestItLearnsWhatNoLineSeparates(t *testing.T) {
	for name, rule := range map[string]func(x []float32) bool{
		"product": func(x []float32) bool { return x[0]*x[1] > 0 },
		"ring":    func(x []float32) bool { return x[0]*x[0]+x[1]*x[1] > 1.4 },
	} {
		rng := random(1)
		row := func(int) ([]float32, int) {
			x := normals(rng, 8) // Six columns are noise.
			return x, classOf(rule(x))
		}
		train, test := tableOf(400, 2, row), tableOf(1000, 2, row)
		if accuracy := metrics.Accuracy(predict(t, fit(t, train, false), test), test.Labels, 2); accuracy < 0.92 {
			t.Errorf("%s: accuracy %.3f", name, accuracy)
		}
	}
}

func TestProbabilitiesApproachTheTrueOnes(t *testing.T) {
	truth := func(x []float32) float64 { return 1 / (1 + math.Exp(float64(1-1.5*x[0]+x[1]))) }
	for _, c := range []struct {
		rows      int
		tolerance float64
	}{{500, 0.04}, {20_000, 0.012}} { // The larger is read in parts.
		for _, linear := range []bool{false, true} {
			rng := random(2)
			row := func(int) ([]float32, int) {
				x := normals(rng, 4)
				return x, classOf(rng.Float64() < truth(x))
			}
			train, test := tableOf(c.rows, 2, row), tableOf(500, 2, row)
			p, meanError := predict(t, fit(t, train, linear), test), 0.0
			for i := range test.Labels {
				meanError += math.Abs(float64(p[2*i+1])-truth(test.Row(i))) / float64(len(test.Labels))
			}
			if !(meanError < c.tolerance) {
				t.Errorf("%d rows, linear %t: the probabilities are off by %.4f on average", c.rows, linear, meanError)
			}
		}
	}
}

func TestATableThatTellsNothingGivesTheSharesOfTheClasses(t *testing.T) {
	table := tableOf(200, 2, func(i int) ([]float32, int) { return []float32{3, float32(math.NaN())}, classOf(i%4 == 0) })
	for _, linear := range []bool{false, true} {
		if p := predict(t, fit(t, table, linear), table); math.Abs(float64(p[1])-0.25) > 0.01 {
			t.Errorf("linear %t: probabilities %v", linear, p[:2])
		}
	}
}

func TestTheWeightsOfALinearClassifierGiveItsProbabilities(t *testing.T) {
	rng := random(3)
	row := func(i int) ([]float32, int) {
		x := normals(rng, 3)
		return []float32{500 + 40*(x[0]+float32(i%3)), 9, (x[1] - float32(i%3/2)) / 100, x[2]}, i % 3
	}
	train, test := tableOf(90, 3, row), tableOf(20, 3, row)
	test.Cells[0] = 2000 // far outside the training rows
	result := fit(t, train, true)

	var want []float32
	for i := range test.Labels {
		odds, total := make([]float64, 3), 0.0
		for class, logit := range result.Intercepts {
			for j, cell := range test.Row(i) {
				logit += result.Weights[class][j] * float64(cell)
			}
			odds[class] = math.Exp(logit)
			total += odds[class]
		}
		want = append(want, float32(odds[0]/total), float32(odds[1]/total), float32(odds[2]/total))
	}
	if d := greatestDifference(predict(t, result, test), want); !(d < 1e-5) {
		t.Errorf("the weights and the model differ by %g", d)
	}
}
