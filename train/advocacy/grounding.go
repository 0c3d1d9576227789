//go:build libtorch

package advocacy

import (
	"math"
	"slices"

	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train/internal/torch"
)

// The Judge's loss does not say that a high map means evidence: BatchNorm makes
// the Judge blind to a map's sign and scale, and it reads a code as well as a
// picture. Grounding is a loss on the maps themselves, of three terms:
//
//	contest   −log of the true class's share of the maps' energy, Σ map²
//	pointing  mean(map − target·log map) for the true class, least where map = target
//	silence   the mean of each other class's map
//
// The target shows which values of the input cause a score for the true class.
const (
	contestWeight  = 0.5
	pointingWeight = 10
	silenceWeight  = 3
	// probeSmoothing keeps the probe learning once it is always right.
	probeSmoothing = 0.1
	// mapFloor keeps the logarithms finite.
	mapFloor = 1e-3
	// darkBias starts sigmoid maps at 0.05. Adam would take a short run's every step to get there.
	darkBias = -3
)

// darkenMaps sets the starting point that grounding needs.
func (l *Learner) darkenMaps() {
	if l.net.Config.Maps != nn.Sigmoid {
		return
	}
	for _, bias := range l.net.MapBiases() {
		l.model.Weights.Get(bias).SetFloats(slices.Repeat([]float32{darkBias}, bias.Size()))
	}
}

// probe returns the verdict of the network's probe on the encoder's output.
func (l *Learner) probe(code *torch.Tensor, labels []int) verdict {
	layer := l.net.Probe()
	logits := layer.Apply(l.model.Weights.Layers(l.mode), code.Reshape(len(labels), layer.In, -1).Max(2))
	return newVerdict(l.model.Session, logits.(*torch.Tensor), labels)
}

// marginSlopes differentiates the true class's logit, less the mean logit, at the leaf x.
func (v verdict) marginSlopes(x *torch.Tensor) []float32 {
	return backward(v.logits, v.table(func(b, class int) float64 { return v.isTrue(b, class) - 1/float64(v.classes) }), x)[0].Floats()
}

// energySlopes differentiates half the true class's energy at the leaf x. It
// needs no probe, but a map that follows its own slopes can drift onto clutter.
func (v verdict) energySlopes(maps, x *torch.Tensor) []float32 {
	return backward(maps, v.weigh(maps.Detach(), v.isTrue), x)[0].Floats()
}

func (v verdict) isTrue(example, class int) float64 { return indicator(class == v.labels[example]) }

// ground adds the gradient of the grounding loss to atMaps, which is contiguous.
// It turns a score's slopes at x into the target, which counts as a constant.
func (l *Learner) ground(atMaps *torch.Tensor, v verdict, maps, x *torch.Tensor, slopes []float32) {
	batch := len(v.labels)
	m, gradient := maps.Detach().Reshape(batch*v.classes, -1), atMaps.Reshape(batch*v.classes, -1) // a row for each map
	perExample, perValue := l.settings.Grounding/float64(batch), l.settings.Grounding/float64(len(slopes))

	lengths := m.Norm(1)
	energies, totals := lengths.Mul(lengths).Shift(mapFloor).Floats(), make([]float64, batch)
	for i, energy := range energies {
		totals[i/v.classes] += float64(energy)
	}
	gradient.AddProductInPlace(m, v.table(func(b, advocate int) float64 {
		return 2 * contestWeight * perExample * (1/totals[b] - v.isTrue(b, advocate)/float64(energies[b*v.classes+advocate]))
	}).Reshape(-1, 1))
	gradient.ShiftInPlace(perValue * silenceWeight)

	own := make([]int, batch)
	for b, label := range v.labels {
		own[b] = b*v.classes + label
	}
	target := l.model.Session.Floats(causes(slopes, x.Floats(), l.net.Config.Input), batch, len(slopes)/batch)
	pull := target.Div(m.Rows(own).ShiftInPlace(mapFloor)).ScaleInPlace(-pointingWeight * perValue)
	gradient.AddRowsInPlace(own, pull.ShiftInPlace(perValue*(pointingWeight-silenceWeight)))
}

// causes turns the slopes of a score at a batch of inputs into targets, in place:
// |slope·(input − its channel's median)|, blurred, scaled to a peak of 1 in each
// example, and squared to favour that peak.
func causes(slopes, inputs []float32, shape []int) []float32 {
	channels, width := shape[0], shape[len(shape)-1]
	plane := width
	if len(shape) == 3 {
		plane *= shape[1]
	}
	medians, spare := channelMedians(inputs, channels, plane), make([]float32, plane)
	for i := range len(slopes) / plane {
		values, median := slopes[i*plane:][:plane], medians[i%channels]
		for j, input := range inputs[i*plane:][:plane] {
			values[j] = abs(values[j] * (input - median))
		}
		for row := 0; row < plane; row += width {
			addNeighbours(spare[row:][:width], values[row:][:width], 1)
		}
		addNeighbours(values, spare, width)
	}
	for example := range slices.Chunk(slopes, channels*plane) {
		peak := float32(math.SmallestNonzeroFloat32)
		for _, value := range example {
			if value > peak { // faster than max, whose every result waits on the last
				peak = value
			}
		}
		for j, value := range example {
			example[j] = (value / peak) * (value / peak)
		}
	}
	return slopes
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// addNeighbours sets each of dst to the sum of src there and a step to either side. The step divides their length.
func addNeighbours(dst, src []float32, step int) {
	if len(src) < 2*step {
		copy(dst, src)
		return
	}
	last := len(src) - step
	for i := range step {
		dst[i], dst[last+i] = src[i]+src[i+step], src[last+i]+src[last+i-step]
	}
	for i := step; i < last; i++ {
		dst[i] = src[i] + src[i-step] + src[i+step]
	}
}

// medianStride thins the values from which a median is taken. It is prime, so it falls on every column.
const medianStride = 53

// channelMedians estimates each channel's background.
func channelMedians(inputs []float32, channels, plane int) []float32 {
	medians := make([]float32, channels)
	for c := range medians {
		var sample []float32
		for i := 0; i < len(inputs)/channels; i += medianStride {
			sample = append(sample, inputs[(i/plane*channels+c)*plane+i%plane])
		}
		slices.Sort(sample)
		medians[c] = sample[len(sample)/2]
	}
	return medians
}
