package tablegen

import (
	"fmt"
	"slices"

	"github.com/moot/moot/modelzoo/algebra"
	"github.com/moot/moot/modelzoo/nn"
)

// Kind names this network in run folders.
const Kind = "tablegen"

type matrix = algebra.Matrix

// Config describes the network, and is stored in run folders.
type Config struct {
	// Width is the length of the state kept for the table and for each feature.
	Width int `json:"width"`
	// Steps is the number of updates that take a least-squares fit towards the logistic one.
	Steps int `json:"steps"`
}

// Default is the configuration of the shipped generator.
var Default = Config{Width: 32, Steps: 5}

// Check refuses a configuration that makes no network, or an absurdly large one.
func (c Config) Check() error {
	const maxWidth, maxSteps = 1024, 100
	if c.Width < 1 || c.Width > maxWidth || c.Steps < 0 || c.Steps > maxSteps {
		return fmt.Errorf("a table generator needs a width of 1 to %d and 0 to %d steps, not %d and %d",
			maxWidth, maxSteps, c.Width, c.Steps)
	}
	return nil
}

// The generator fits the table four times, and learns from each fit how to set up the next: a scout
// that serves only for that, a linear head, and kernelStages heads with a kernel each.
const (
	kernelStages = 2
	heads        = 1 + kernelStages
)

// Generator is the network. Its learned parts are shared over rows, features and classes, and every
// one ends in a layer of zeros, so untrained it is a kernel method with fixed, sensible settings.
type Generator struct {
	scout, linear stage
	kernels       [kernelStages]stage
	mixer         perceptron // weighs the heads
	// The temperatures of the two classifiers, beyond what their leave-one-out loss asks for.
	fullHeat, linearHeat perceptron
}

// New returns the generator of this configuration.
func New(c Config) *Generator {
	g := &Generator{
		scout:      newStage("scout", c.Width, 0, surveyOfFeature, surveyOfTable),
		linear:     newStage("linear", c.Width, c.Steps, reportOfFeature, reportOfTable),
		mixer:      newPerceptron("mixer", c.Width+reportOfTable+heads, c.Width, heads),
		fullHeat:   newPerceptron("full_heat", c.Width+surveyOfTable+2, c.Width, 1),
		linearHeat: newPerceptron("linear_heat", c.Width+surveyOfTable+2, c.Width, 1),
	}
	facts := reportOfFeature
	for i := range g.kernels {
		g.kernels[i] = newStage(fmt.Sprint("kernel", i+1), c.Width, c.Steps, facts, reportOfTable)
		facts = reportOfFeature + kernelReportOfFeature
	}
	return g
}

// Params lists the generator's parameters.
func (g *Generator) Params() []nn.Param {
	params := slices.Concat(g.scout.params(), g.linear.params())
	for _, s := range g.kernels {
		params = append(params, s.params()...)
	}
	return slices.Concat(params, g.mixer.params(), g.fullHeat.params(), g.linearHeat.params())
}

// Forward emits the classifiers for a table.
func (g *Generator) Forward(in Input[algebra.Matrix]) Output[algebra.Matrix] {
	t := newTask(in)
	m := newMemory(t, g.scout.reader.width)

	scout := g.scout.fitLine(t, m, t.survey())
	line := g.linear.fitLine(t, m, scout.report(t, nil))
	var out Output[matrix]
	out.Linear = line.scaled(line.heat.Mul(adjustHeat(g.linearHeat, t, m, t.calibrate(line.heldOut.Mul(line.heat)))))
	out.Linear.Bias = out.Linear.Bias.Add(t.logShares)

	fits := []*fit{scout, line}
	for i, s := range g.kernels {
		fits = append(fits, s.fitKernel(t, m, fits[i+1].report(t, fits[i]), line.line.Weights))
	}
	out.Full = g.combine(t, m, fits[1:])
	return out
}

// combine sums the heads, each weighted by how well it predicts rows left out.
func (g *Generator) combine(t *task, m *memory, fits []*fit) Full[matrix] {
	last := fits[heads-1]
	losses := fits[0].loss
	for _, f := range fits[1:] {
		losses = losses.Beside(f.loss)
	}
	mean := losses.RowSums().Scale(1.0 / heads)
	leads := mean.Sub(losses).Div(mean.Shift(0.01)).Mul(t.rootRows).Scale(0.3).Tanh() // [1, heads]
	shares := g.mixer.apply(m.table.Beside(last.tableReport(t, fits[heads-2]), leads)).Add(leads).Softmax()

	factors := make([]matrix, heads)
	zero := mean.Constant(0)
	heldOut := zero
	for i, f := range fits {
		factors[i] = shares.Column(i).Mul(f.heat)
		heldOut = heldOut.Add(f.heldOut.Mul(factors[i]))
	}
	heat := adjustHeat(g.fullHeat, t, m, t.calibrate(heldOut))

	out := Full[matrix]{Line: Line[matrix]{Weights: zero, Bias: t.logShares}}
	for i, f := range fits {
		factor := factors[i].Mul(heat)
		part := f.scaled(factor)
		out.Line = Line[matrix]{out.Line.Weights.Add(part.Weights), out.Line.Bias.Add(part.Bias)}
		if i > 0 {
			out.Kernels[i-1] = f.kernel.Kernel
			out.Kernels[i-1].Weights = f.kernel.Weights.Mul(factor)
		}
	}
	return out
}

// adjustHeat corrects a calibration for what leaving one row out cannot see: the settings were
// chosen with that row in view.
func adjustHeat(p perceptron, t *task, m *memory, c calibration) matrix {
	return c.heat.Mul(p.apply(m.table.Beside(t.facts, c.heat.Log(), t.lossFact(c.loss))).Exp())
}
