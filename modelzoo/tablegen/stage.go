package tablegen

import "github.com/moot/moot/modelzoo/nn"

// stage fits the table once, with settings that its reader chooses.
type stage struct {
	reader reader
	steps  int
	// pace holds, before a squashing, each step's momentum and then its length.
	pace nn.Param
}

func newStage(name string, width, steps, featureFacts, tableFacts int) stage {
	return stage{
		reader: newReader(name, width, featureFacts, tableFacts),
		steps:  steps,
		pace:   nn.Param{Name: name + ".pace", Shape: []int{1, 2 * steps}},
	}
}

func (s stage) params() []nn.Param {
	if s.steps == 0 {
		return s.reader.params()
	}
	return append(s.reader.params(), s.pace)
}

// fit is a stage's result. Its logits are beyond the task's logShares, and not yet times heat.
type fit struct {
	line   Line[matrix]
	kernel *kernelFit // nil for a linear stage
	calibration
	heldOut matrix // [rows, classes]: each row's logits, had it been left out

	gain      matrix
	precision matrix // [features, 1]: of the prior on each linear weight
	whitener  matrix // times its transpose, the posterior covariance of all the weights
	leverage  matrix // [rows, 1]: a row's part in its own fitted value
	residuals matrix // [rows, classes]
}

// kernelFit is a kernel, with what it made of the table's rows.
type kernelFit struct {
	Kernel[matrix]
	distances, likeness matrix // [rows, centres]
}

func (f *fit) scaled(factor matrix) Line[matrix] {
	return Line[matrix]{f.line.Weights.Mul(factor), f.line.Bias.Mul(factor)}
}

// fitLine fits weights on the features alone.
func (s stage) fitLine(t *task, m *memory, e evidence) *fit {
	chosen := s.reader.read(t, m, e)
	f := &fit{precision: linePrecision(t, chosen, 2)}
	weights := s.solve(f, t, chosen, t.design, t.gram.Add(linePrior(f.precision)))
	f.line = Line[matrix]{weights.Top(t.Traits), weights.Rest(t.Traits)}
	return f
}

// fitKernel fits weights on the features and on the likeness to each centre together. The prior on
// the latter makes this the Nyström approximation of a Gaussian process.
func (s stage) fitKernel(t *task, m *memory, e evidence, lineWeights matrix) *fit {
	chosen := s.reader.read(t, m, e)
	k := &kernelFit{Kernel: newKernel(t, chosen, lineWeights)}
	k.distances = softDistances(k.Kernel, t.Features)
	k.likeness = likeness(k.Kernel, k.distances)
	f := &fit{kernel: k, precision: linePrecision(t, chosen, 1)}

	between := likeness(k.Kernel, softDistances(k.Kernel, t.Centres))
	ridge := k.Offsets.Ones().Mul(chosen.table.Column(kernelRidge).Scale(0.003)).T().Diagonal()
	kernelPrior := between.Add(ridge).Div(chosen.table.Column(kernelVariance).Scale(3))

	usual := k.likeness.ColumnMeans() // Taking it out leaves a far better conditioned system.
	design := t.design.Beside(k.likeness.Sub(usual))
	weights := s.solve(f, t, chosen, design, design.Gram().Add(linePrior(f.precision).BlockDiagonal(kernelPrior)))
	line := weights.Top(t.gram)
	k.Weights = weights.Rest(t.gram)
	f.line = Line[matrix]{line.Top(t.Traits), line.Rest(t.Traits).Sub(usual.Dot(k.Weights))}
	return f
}

// shares divides 1 among the features.
func shares(t *task, chosen settings, setting int) matrix {
	weights := chosen.features.Column(setting).Mul(t.habit)
	return weights.Div(weights.ColumnSums())
}

func linePrecision(t *task, chosen settings, usualVariance float32) matrix {
	total := chosen.table.Column(lineVariance).Scale(usualVariance)
	return shares(t, chosen, featureVariance).Mul(total).Shift(1e-7).Under(1)
}

func linePrior(precision matrix) matrix {
	const biasPrecision = 0.5
	return precision.Above(precision.Constant(biasPrecision)).Diagonal()
}

// newKernel returns a kernel without its weights.
func newKernel(t *task, chosen settings, lineWeights matrix) Kernel[matrix] {
	// Softening flattens a kernel, so the distances stretch to keep its width.
	softness := chosen.table.Column(kernelSoftness)
	stretch := softness.Scale(2).Shift(1)
	logitSize := t.Features.Dot(lineWeights).Square().Total().Div(t.rows).Shift(0.2)
	k := Kernel[matrix]{
		Softness:   softness.Shift(0.1),
		Scales:     shares(t, chosen, featureScale).Mul(chosen.table.Column(kernelScale).Mul(stretch).Scale(0.7)).Sqrt().T(),
		Directions: lineWeights.Mul(chosen.table.Column(kernelDirection).Mul(stretch.Div(logitSize).Sqrt()).Scale(0.3)),
	}
	points := embed(k, t.Centres).T()
	k.Points, k.Offsets = points.Scale(-2), points.Square().ColumnSums()
	return k
}

// solve returns the weights, in logits, on the columns of design, and completes f but for them.
// system is designᵀ·design plus the prior's precision.
//
// The first fit is ridge regression on the labels. Each step then moves the regression's targets by
// the gradient of the logistic loss. All fits share one matrix, so a step is two thin products.
func (s stage) solve(f *fit, t *task, chosen settings, design, system matrix) matrix {
	f.gain = t.gain.Mul(chosen.table.Column(logitGain).Sqrt().Sqrt())
	f.whitener = system.Whiten()
	basis := design.Dot(f.whitener)
	f.leverage = basis.Square().RowSums()

	targets := t.targets
	coordinates := basis.TDot(targets)
	fitted := basis.Dot(coordinates)
	if s.steps > 0 {
		pace := design.Param(s.pace).Scale(0.5).Tanh().Shift(1) // from 0 to 2
		velocity := design.Constant(0)
		for i := range s.steps {
			wanted := fitted.Add(t.Labels).Sub(fitted.Mul(f.gain).Add(t.logShares).Softmax())
			velocity = velocity.Mul(pace.Column(2 * i).Scale(0.5)).Add(wanted.Sub(targets).Mul(pace.Column(2*i + 1)))
			targets = targets.Add(velocity)
			coordinates = basis.TDot(targets)
			fitted = basis.Dot(coordinates)
		}
	}

	f.residuals = targets.Sub(fitted)
	f.heldOut = targets.Sub(f.residuals.Div(f.leverage.From(1).Relu().Scale(0.98).Shift(0.02))).Mul(f.gain)
	f.calibration = t.calibrate(f.heldOut)
	return f.whitener.Dot(coordinates.Mul(f.gain))
}
