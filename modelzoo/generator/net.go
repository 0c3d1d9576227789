package generator

import (
	"fmt"
	"slices"

	"github.com/moot/moot/modelzoo/nn"
)

// Family is the kind of a run folder that holds a generator.
const Family = "generator"

// The names of an exported generator's input and outputs.
const (
	InputName  = "data"   // [batch, 1000, 4]
	MeanName   = "mean"   // [batch, 3]
	StddevName = "stddev" // [batch, 3]
)

// MaxWidth keeps a mistyped setting or a damaged run folder from exhausting memory.
const MaxWidth = 4096

// An Architecture says how a network reads the rows.
type Architecture string

const (
	// Paper flattens the rows into 4,000 inputs, so it depends on their order.
	Paper Architecture = "paper"
	// Set applies one small layer to every row and averages, so it does not.
	Set Architecture = "set"
)

// Config describes a generator. Run folders store it.
type Config struct {
	Architecture Architecture `json:"architecture"`
	// Width is the size of each of the two hidden layers.
	Width int `json:"width"`
}

// Layers is what a backend implements to run a generator.
type Layers interface {
	nn.Layers
	// Constant returns a tensor that training never changes.
	Constant(values []float32, shape ...int) nn.Tensor
}

// rowFeatures is the width of the layer that a [Set] network applies to each row.
const rowFeatures = 16

// The factors by which each architecture scales a row (x1, x2, 1, y).
var (
	// A hidden unit of the flat network adds up a thousand like values from each of
	// the first three columns. Unless those are scaled well below the labels, the
	// first steps of training switch most units off for good.
	paperScale = []float32{0.05, 0.05, 0.01, 0.2}
	// Coordinates no larger than the labels let a unit soon learn to pass one class only.
	setScale = []float32{0.125, 0.125, 1, 1}
)

// Net is a generator: a reader of rows, two hidden layers and two heads.
type Net struct {
	rows                 nn.Sequence // empty in the paper's network
	hidden, mean, stddev nn.Sequence
}

// New returns the network that c describes.
func New(c Config) (*Net, error) {
	if c.Width < 1 || c.Width > MaxWidth {
		return nil, fmt.Errorf("a generator's width is 1 to %d, not %d", MaxWidth, c.Width)
	}
	var rows nn.Sequence
	var features int
	switch c.Architecture {
	case Paper:
		features = InHandRows * RowSize
	case Set:
		features = rowFeatures
		rows = nn.Sequence{nn.Linear{Name: "rows", In: RowSize, Out: features}, nn.ReLU}
	default:
		return nil, fmt.Errorf("a generator's architecture is %q or %q, not %q", Paper, Set, c.Architecture)
	}
	return &Net{
		rows: rows,
		hidden: nn.Sequence{
			nn.Linear{Name: "hidden1", In: features, Out: c.Width}, nn.ReLU,
			nn.Linear{Name: "hidden2", In: c.Width, Out: c.Width}, nn.ReLU,
		},
		mean:   nn.Sequence{nn.Linear{Name: "mean", In: c.Width, Out: BoundarySize}},
		stddev: nn.Sequence{nn.Linear{Name: "stddev", In: c.Width, Out: BoundarySize}, nn.Sigmoid},
	}, nil
}

// Forward reads data, [batch, 1000, 4], and returns the mean and the standard
// deviation of each task's boundary, both [batch, 3].
func (n *Net) Forward(l Layers, data nn.Tensor) (mean, stddev nn.Tensor) {
	hidden := n.hidden.Apply(l, n.read(l, data)) // [batch, width]
	return n.mean.Apply(l, hidden), n.stddev.Apply(l, hidden)
}

// read turns each task's rows into one vector.
func (n *Net) read(l Layers, data nn.Tensor) nn.Tensor {
	if n.rows == nil {
		const features = InHandRows * RowSize
		scale := l.Constant(slices.Repeat(paperScale, InHandRows), 1, features)
		return l.Mul(l.Reshape(data, features), scale) // [batch, 4000]
	}
	scaled := l.Mul(data, l.Constant(setScale, 1, 1, RowSize))
	return l.Mean(n.rows.Apply(l, scaled), 1) // [batch, rowFeatures]
}

// Params lists what the network keeps in a checkpoint.
func (n *Net) Params() []nn.Param { return nn.Sequence{n.rows, n.hidden, n.mean, n.stddev}.Params() }
