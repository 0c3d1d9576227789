package tablegen

// The numbers of facts in a report.
const (
	reportOfFeature       = 3
	kernelReportOfFeature = 3 // more, from a stage with a kernel
	reportOfTable         = 5 + surveyOfTable
)

// report tells the next stage what a fit made of each feature, and how well it did.
// previous is the fit before it, or nil.
func (f *fit) report(t *task, previous *fit) evidence {
	squares := f.line.Weights.Square().RowSums()
	variance := f.whitener.Top(t.Traits).Square().RowSums()
	features := relativeFact(squares).Beside(
		logFact(squares.Div(variance.Mul(f.noise(t).Mul(f.gain.Square()))), 0.1), // the weight's significance
		variance.Mul(f.precision).From(1).Scale(2),                               // how far the data outweighed the prior
	)
	if f.kernel != nil {
		features = features.Beside(f.kernelReport(t))
	}
	return evidence{features, f.tableReport(t, previous)}
}

// noise estimates the variance that the fit cannot explain.
func (f *fit) noise(t *task) matrix {
	freedom := t.rows.Sub(f.leverage.ColumnSums()).Relu().Shift(0.5)
	return f.residuals.Square().Total().Div(freedom).Shift(1e-3)
}

func (f *fit) tableReport(t *task, previous *fit) matrix {
	before := t.entropy
	if previous != nil {
		before = previous.loss
	}
	progress := before.Sub(f.loss).Div(before.Add(f.loss).Shift(0.02)).Mul(t.rootRows).Scale(0.7).Tanh().Scale(2)
	return t.lossFact(f.loss).Beside(
		progress,
		f.heat.Log().Scale(2),
		logFact(f.leverage.ColumnMeans(), 0.003).Shift(1),
		logFact(f.noise(t).Div(t.variance), 0.01),
		t.facts,
	)
}

// kernelReport tells how steeply the logit of a row's own class changes along each feature, by the
// kernel alone and in all, and whether the residuals would shrink if the feature's scale grew.
// These reveal features that matter only together.
func (f *fit) kernelReport(t *task) matrix {
	k, x := f.kernel, t.Features
	steepness, metric := k.likeness.Div(k.distances), k.Scales.Square()

	pulls := t.targets.DotT(k.Weights).Mul(steepness) // [rows, centres]
	curved := pulls.Dot(t.Centres).Sub(x.Mul(pulls.RowSums())).Mul(metric)
	whole := curved.Add(t.targets.DotT(f.line.Weights))

	strains := f.residuals.DotT(k.Weights).Mul(steepness)
	// The sum over rows and centres of −strain·(x − centre)², multiplied out.
	squares := strains.RowSums().TDot(x.Square()).Add(strains.ColumnSums().Dot(t.Centres.Square()))
	wish := x.Mul(strains.Dot(t.Centres)).ColumnSums().Scale(2).Sub(squares).Mul(metric).T()

	return relativeFact(curved.Square().ColumnMeans().T()).Beside(
		relativeFact(whole.Square().ColumnMeans().T()),
		wish.Div(wish.Square().ColumnMeans().Shift(1e-6).Sqrt()),
	)
}
