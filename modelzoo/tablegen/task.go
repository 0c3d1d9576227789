package tablegen

// task is the generator's input, with what all the stages derive from it. Numbers are 1×1 matrices.
//
// The constants in the facts that the networks read only bring each to about mean 0 and size 1. Facts
// that grow with the table level off, so a table larger than any in training looks like the largest.
type task struct {
	Input[matrix]
	rows, rootRows, classes matrix

	ones      matrix // [rows, 1]
	counts    matrix // [1, classes]
	logShares matrix // [1, classes]: the logits of knowing nothing
	targets   matrix // [rows, classes]: the labels less their means
	variance  matrix // of the targets
	entropy   matrix // of the classes: the loss of knowing nothing
	gain      matrix // turns a fit to the targets into logits

	design     matrix // [rows, features + 1]: the features, and ones for the bias
	gram       matrix // designᵀ·design
	siblings   matrix // [sources, features]: averages over the features of a source
	kin        matrix // [features, features]: averages over features by their squared correlation
	redundancy matrix // [features, 1]: the sum of those
	habit      matrix // [features, 1]: a feature's weight before any evidence

	facts matrix // [1, surveyOfTable]
}

// The numbers of facts in a survey.
const (
	surveyOfFeature = Traits + 5
	surveyOfTable   = 7
)

// habits favour the simpler shapes.
var habits = [Traits]float32{straight: 0.5, twoValued: 1, rank: 0.5, bowl: 0.15, wave: 0.05, absent: 0.3}

func newTask(in Input[matrix]) *task {
	t := &task{Input: in, ones: in.Labels.RowSums(), counts: in.Labels.ColumnSums()}
	t.rows, t.classes = t.counts.RowSums(), t.counts.Ones().RowSums()
	t.rootRows = t.rows.Sqrt()

	shares, smoothed := t.counts.Div(t.rows), t.counts.Shift(0.5)
	t.logShares = smoothed.Div(smoothed.RowSums()).Log()
	t.targets = in.Labels.Sub(shares)
	purity := shares.Square().RowSums()
	t.variance = purity.From(1.001)
	t.entropy = shares.Mul(t.logShares).RowSums().From(0.01)
	t.gain = purity.Under(2).Sqrt()

	t.design = in.Features.Beside(t.ones)
	t.gram = t.design.Gram()
	t.siblings = in.Sources.Div(in.Sources.ColumnSums()).T()
	correlations := t.gram.Top(in.Traits).T().Top(in.Traits).Div(t.rows).Square()
	t.redundancy = correlations.RowSums().Shift(1e-3)
	t.kin = correlations.Div(t.redundancy)
	t.habit = in.Traits.Dot(in.Traits.Constant(habits[:]...))

	features := in.Sources.Total()
	t.facts = levelled(t.rows, 2000).Log().Shift(-4.7).Beside(
		levelled(features, 500).Log().Shift(-3.6),
		levelled(t.classes, 30).Log().Shift(-1),
		t.rootRows.Under(4),
		t.entropy.Div(t.classes.Log()).Scale(3).Shift(-2.5),
		in.Traits.Column(int(twoValued)).ColumnMeans(),
		logFact(t.redundancy.ColumnMeans().Div(features), 0.01).Shift(1),
	)
	return t
}

// evidence is what a stage is told before it chooses its settings.
type evidence struct {
	features matrix // [features, facts]
	table    matrix // [1, facts]
}

// survey tells how each feature, alone, differs between the classes in mean and in spread.
func (t *task) survey() evidence {
	explained := func(x matrix) matrix { // the variance that lies between the classes, [features, 1]
		return x.TDot(t.targets).Square().Div(t.counts.Shift(1e-3)).RowSums().Div(t.rows)
	}
	significance := func(explained matrix) matrix {
		statistic := explained.Mul(t.rows)
		return logFact(statistic.Div(t.classes.Shift(-1)).Div(statistic.Scale(1.0/300).Shift(1)), 0.3)
	}
	means := explained(t.Features)
	spreads := explained(t.Features.Square()).Mul(t.Traits.Column(int(shapes))) // over the kurtosis
	return evidence{
		features: t.Traits.Beside(
			relativeFact(means), significance(means), logFact(means.From(1).Relu(), 0.02).Scale(-2),
			significance(spreads), logFact(t.redundancy, 0.5)),
		table: t.facts,
	}
}

// calibration is the factor on some logits that makes them fit the labels best, and the loss then.
type calibration struct{ heat, loss matrix }

// calibrate takes Newton steps on the logarithm of the factor. A unit normal prior on that holds
// it finite when the logits separate the classes.
func (t *task) calibrate(logits matrix) calibration {
	const steps = 2
	observed, heat := t.Labels.Mul(logits).Total(), logits.Constant(1)
	for range steps {
		weighted := logits.Mul(heat).Add(t.logShares).Softmax().Mul(logits)
		expected := weighted.RowSums()
		slope := observed.Sub(expected.ColumnSums()).Mul(heat).Sub(heat.Log())
		curvature := weighted.Mul(logits).Total().Sub(expected.Square().ColumnSums()).Relu().Mul(heat.Square())
		heat = heat.Mul(slope.Div(curvature.Shift(2)).Tanh().Exp())
	}
	logLikelihood := logits.Mul(heat).Add(t.logShares).LogSoftmax().Mul(t.Labels).Total()
	return calibration{heat, logLikelihood.Div(t.rows).Scale(-1)}
}

func (t *task) lossFact(loss matrix) matrix { return loss.Div(t.entropy).Shift(0.02).Log() }

// levelled follows x at first, and never passes ceiling.
func levelled(x matrix, ceiling float32) matrix { return x.Div(x.Scale(1 / ceiling).Shift(1)) }

// logFact compresses a quantity that cannot be negative and hardly matters below floor.
func logFact(x matrix, floor float32) matrix { return x.Shift(floor).Log().Scale(0.5) }

// relativeFact compares each feature's quantity with the mean over the features.
func relativeFact(x matrix) matrix { return logFact(x.Div(x.ColumnMeans().Shift(1e-12)), 0.02) }
