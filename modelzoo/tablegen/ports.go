package tablegen

import (
	"fmt"

	"github.com/moot/moot/modelzoo/algebra"
)

// Port is one of the generator's inputs or outputs, with its name in the ONNX file.
type Port[M any] struct {
	Name   string
	Matrix *M
	// Rows and Columns name the axes. One of a fixed length is named by that number.
	Rows, Columns string
}

const (
	rowAxis     = "rows"
	featureAxis = "features"
	classAxis   = "classes"
	centreAxis  = "centres"
	oneAxis     = "1"
)

// Load makes a constant on a backend of each matrix in from, and puts it in the same port of to.
func Load(b algebra.Backend, from []Port[Matrix], to []Port[algebra.Matrix]) {
	for i, port := range from {
		*to[i].Matrix = port.Matrix.On(b)
	}
}

// On returns the matrix as a constant on a backend.
func (m Matrix) On(b algebra.Backend) algebra.Matrix {
	return algebra.Matrix{Backend: b, Tensor: b.Constant(m.Values, m.Rows, m.Columns)}
}

// Ports lists the matrices of the input.
func (in *Input[M]) Ports() []Port[M] {
	return []Port[M]{
		{"features", &in.Features, rowAxis, featureAxis},
		{"labels", &in.Labels, rowAxis, classAxis},
		{"centres", &in.Centres, centreAxis, featureAxis},
		{"traits", &in.Traits, featureAxis, fmt.Sprint(Traits)},
		{"sources", &in.Sources, featureAxis, "sources"},
	}
}

// Ports lists the matrices of the output.
func (o *Output[M]) Ports() []Port[M] { return append(o.Full.Ports(), o.Linear.Ports()...) }

// Ports lists the matrices of the full classifier.
func (f *Full[M]) Ports() []Port[M] {
	ports := f.Line.ports("full")
	for i := range f.Kernels {
		k, prefix := &f.Kernels[i], fmt.Sprint("kernel", i+1)
		ports = append(ports, []Port[M]{
			{prefix + "_scales", &k.Scales, oneAxis, featureAxis},
			{prefix + "_directions", &k.Directions, featureAxis, classAxis},
			{prefix + "_points", &k.Points, "coordinates", centreAxis},
			{prefix + "_offsets", &k.Offsets, oneAxis, centreAxis},
			{prefix + "_softness", &k.Softness, oneAxis, oneAxis},
			{prefix + "_weights", &k.Weights, centreAxis, classAxis},
		}...)
	}
	return ports
}

// Ports lists the matrices of the linear classifier.
func (l *Line[M]) Ports() []Port[M] { return l.ports("linear") }

func (l *Line[M]) ports(prefix string) []Port[M] {
	return []Port[M]{
		{prefix + "_weights", &l.Weights, featureAxis, classAxis},
		{prefix + "_bias", &l.Bias, oneAxis, classAxis},
	}
}
