package evidence

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// Examples is a labelled set, such as a *dataset.Set.
type Examples interface {
	Len() int
	Label(i int) int
	// Batch returns the given examples, preprocessed, overwriting dst if it can.
	Batch(dst []float32, indices []int) []float32
}

// The referee's training takes the same few seconds whatever the size of the set.
const (
	refereeUnits = 128
	refereeSteps = 800
	refereeBatch = 64
	refereeRate  = 0.003
)

// TrainReferee fits a network of one hidden layer, in pure Go. It shares nothing
// with an advocacy net, so it cannot read a code that the advocates and their
// Judge have agreed on.
func TrainReferee(ctx context.Context, train Examples, shape Shape, classes int) (Classifier, error) {
	rng := rand.New(rand.NewPCG(1, 0))
	r := referee{newDense(rng, shape.Size(), refereeUnits), newDense(rng, refereeUnits, classes)}
	var x []float32
	indices, labels := make([]int, refereeBatch), make([]int, refereeBatch)
	for step := range refereeSteps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i := range indices {
			indices[i] = rng.IntN(train.Len())
			labels[i] = train.Label(indices[i])
		}
		x = train.Batch(x, indices)
		r.differentiate(x, labels)
		// One cycle. Its slow start also stands in for Adam's bias correction.
		done := (float32(step) + 0.5) / refereeSteps
		rate := refereeRate * min(done/0.2, (1-done)/0.8)
		for _, p := range []*parameter{r.hidden.weight, r.hidden.bias, r.out.weight, r.out.bias} {
			p.adam(rate)
		}
	}
	return func(_ context.Context, x []float32) ([]float32, error) {
		_, probabilities := r.forward(x)
		return probabilities, nil
	}, nil
}

type referee struct{ hidden, out dense }

func (r referee) forward(x []float32) (hidden, probabilities []float32) {
	hidden = r.hidden.apply(x)
	for i, value := range hidden {
		hidden[i] = max(value, 0)
	}
	probabilities = r.out.apply(hidden)
	for row := range slices.Chunk(probabilities, r.out.outputs) {
		top, sum := slices.Max(row), float32(0)
		for i, logit := range row {
			row[i] = float32(math.Exp(float64(logit - top)))
			sum += row[i]
		}
		for i := range row {
			row[i] /= sum
		}
	}
	return hidden, probabilities
}

// differentiate sets each parameter's gradient of the summed cross-entropy.
func (r referee) differentiate(x []float32, labels []int) {
	hidden, atLogits := r.forward(x)
	for i, label := range labels {
		atLogits[i*r.out.outputs+label]--
	}
	atHidden := make([]float32, len(hidden))
	blas32.Gemm(blas.NoTrans, blas.Trans, 1, matrix(atLogits, r.out.outputs),
		matrix(r.out.weight.values, r.out.outputs), 0, matrix(atHidden, r.out.inputs))
	for i, value := range hidden {
		if value == 0 {
			atHidden[i] = 0
		}
	}
	r.out.setGradients(hidden, atLogits)
	r.hidden.setGradients(x, atHidden)
}

// dense is x·weight + bias, with weight [inputs, outputs].
type dense struct {
	inputs, outputs int
	weight, bias    *parameter
}

func newDense(rng *rand.Rand, inputs, outputs int) dense {
	d := dense{inputs, outputs, newParameter(inputs * outputs), newParameter(outputs)}
	for i := range d.weight.values {
		d.weight.values[i] = float32(rng.NormFloat64() / math.Sqrt(float64(inputs)))
	}
	return d
}

func matrix(values []float32, columns int) blas32.General {
	return blas32.General{Rows: len(values) / columns, Cols: columns, Stride: columns, Data: values}
}

func (d dense) apply(x []float32) []float32 {
	y := slices.Repeat(d.bias.values, len(x)/d.inputs)
	blas32.Gemm(blas.NoTrans, blas.NoTrans, 1, matrix(x, d.inputs), matrix(d.weight.values, d.outputs), 1, matrix(y, d.outputs))
	return y
}

func (d dense) setGradients(x, atOutput []float32) {
	blas32.Gemm(blas.Trans, blas.NoTrans, 1, matrix(x, d.inputs), matrix(atOutput, d.outputs), 0, matrix(d.weight.gradient, d.outputs))
	clear(d.bias.gradient)
	for i, g := range atOutput {
		d.bias.gradient[i%d.outputs] += g
	}
}

// A parameter carries its gradient and Adam's two moments.
type parameter struct{ values, gradient, mean, square []float32 }

func newParameter(size int) *parameter {
	return &parameter{make([]float32, size), make([]float32, size), make([]float32, size), make([]float32, size)}
}

func (p *parameter) adam(rate float32) {
	for i, g := range p.gradient {
		p.mean[i] += 0.1 * (g - p.mean[i])
		p.square[i] += 0.01 * (g*g - p.square[i])
		p.values[i] -= rate * p.mean[i] / (float32(math.Sqrt(float64(p.square[i]))) + 1e-6)
	}
}
