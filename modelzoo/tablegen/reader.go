package tablegen

import (
	"math"
	"slices"

	"github.com/moot/moot/modelzoo/nn"
)

// dense is x·weight + bias.
type dense struct{ weight, bias nn.Param }

func newDense(name string, in, out int) dense {
	d := newZeroDense(name, in, out)
	d.weight.Spread = 1 / math.Sqrt(float64(in))
	d.bias.Spread = d.weight.Spread
	return d
}

func newZeroDense(name string, in, out int) dense {
	return dense{
		weight: nn.Param{Name: name + ".weight", Shape: []int{in, out}},
		bias:   nn.Param{Name: name + ".bias", Shape: []int{1, out}},
	}
}

func (d dense) apply(x matrix) matrix { return x.Dot(x.Param(d.weight)).Add(x.Param(d.bias)) }

func paramsOf(layers ...dense) (params []nn.Param) {
	for _, d := range layers {
		params = append(params, d.weight, d.bias)
	}
	return params
}

// perceptron has one hidden layer, and gives zeros until it is trained.
type perceptron struct{ hidden, out dense }

func newPerceptron(name string, in, width, out int) perceptron {
	return perceptron{newDense(name+".hidden", in, width), newZeroDense(name+".out", width, out)}
}

func (p perceptron) apply(x matrix) matrix { return p.out.apply(p.hidden.apply(x).Tanh()) }

func (p perceptron) params() []nn.Param { return paramsOf(p.hidden, p.out) }

// memory is what the stages have gathered so far.
type memory struct {
	features matrix // [features, width]
	table    matrix // [1, width]
}

func newMemory(t *task, width int) *memory {
	table := t.rows.Constant(slices.Repeat([]float32{0}, width)...).T()
	return &memory{features: t.habit.Mul(table), table: table}
}

// A stage's settings, as factors on their defaults. There is a column for each.
const (
	featureVariance = iota // the feature's share of the prior variance of the linear weights
	featureScale           // its share of the kernel's squared distance
	featureSettings
)

const (
	lineVariance    = iota // the prior variance of the linear part
	logitGain              // of the logistic loss against the squared one
	kernelVariance         // the prior variance of the kernel part
	kernelScale            // the mean squared distance from the centre of the table
	kernelDirection        // the weight, in distances, of the linear head's logits
	kernelSoftness
	kernelRidge // shrinks the weight of each centre by itself
	tableSettings
)

// settings are positive factors, all 1 before training.
type settings struct {
	features matrix // [features, featureSettings]
	table    matrix // [1, tableSettings]
}

// reader is the learned part of a stage: it adds evidence to the memory and chooses the settings.
type reader struct {
	width                              int
	tableIn, featureIn, tableToFeature dense
	featureUpdate, tableUpdate         dense
	featureOut, tableOut               dense
}

func newReader(name string, width, featureFacts, tableFacts int) reader {
	return reader{
		width:          width,
		tableIn:        newDense(name+".table_in", width+tableFacts+2*featureFacts, width),
		featureIn:      newDense(name+".feature_in", width+3*featureFacts, width),
		tableToFeature: newDense(name+".table_to_feature", width, width),
		featureUpdate:  newDense(name+".feature_update", width, width),
		tableUpdate:    newDense(name+".table_update", 2*width, width),
		featureOut:     newZeroDense(name+".feature_out", width+3*featureFacts, featureSettings),
		tableOut:       newZeroDense(name+".table_out", width+tableFacts, tableSettings),
	}
}

func (r reader) params() []nn.Param {
	return paramsOf(r.tableIn, r.featureIn, r.tableToFeature, r.featureUpdate, r.tableUpdate, r.featureOut, r.tableOut)
}

func (r reader) read(t *task, m *memory, e evidence) settings {
	// A feature hears its own facts, those of its source, and those of the features that resemble it.
	facts := e.features.Beside(t.Sources.Dot(t.siblings.Dot(e.features)), t.kin.Dot(e.features))
	moments := e.features.ColumnMeans().Beside(e.features.Square().ColumnMeans().Scale(0.5))
	table := r.tableIn.apply(m.table.Beside(e.table, moments)).Tanh()
	features := r.featureIn.apply(m.features.Beside(facts)).Add(r.tableToFeature.apply(table)).Relu()

	m.features = m.features.Add(r.featureUpdate.apply(features).Tanh())
	m.table = m.table.Add(r.tableUpdate.apply(table.Beside(m.features.ColumnMeans())).Tanh())
	return settings{
		features: factors(r.featureOut.apply(m.features.Beside(facts))),
		table:    factors(r.tableOut.apply(m.table.Beside(e.table))),
	}
}

// factors exponentiates within bounds, so that no table can drive a setting out of float32's range.
func factors(x matrix) matrix {
	const bound = 6
	return x.Scale(1.0 / bound).Tanh().Scale(bound).Exp()
}
