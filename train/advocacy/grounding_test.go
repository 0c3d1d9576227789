//go:build libtorch

package advocacy

import (
	"math"
	"slices"
	"testing"

	"github.com/moot/moot/train/internal/torch"
)

// groundingLoss is the loss as written, for maps [batch, classes, values] and a fixed target.
func groundingLoss(maps []float64, target []float32) (loss float64) {
	values := len(target) / len(labels)
	for b, label := range labels {
		var total, own float64
		for i := range classes {
			energy := mapFloor
			for j, m := range maps[(b*classes+i)*values:][:values] {
				energy += m * m
				if i == label {
					loss += pointingWeight * (m - float64(target[b*values+j])*math.Log(m+mapFloor)) / float64(values)
				} else {
					loss += silenceWeight * m / float64(values)
				}
			}
			total, own = total+energy, own+energy*indicator(i == label)
		}
		loss -= contestWeight * math.Log(own/total)
	}
	return loss / float64(len(labels))
}

func TestGroundingFollowsItsLoss(t *testing.T) {
	s := exactly(Honest)
	s.Grounding = 2
	for _, shape := range [][]int{imageShape, seriesShape} {
		withBench(t, s, shape, func(b bench) {
			layers, x := b.model.Weights.Layers(b.mode), b.batch(b.inputs, len(labels)).Leaf()
			logits, output := b.net.Forward(layers, x)
			maps, v := output.(*torch.Tensor), newVerdict(b.model.Session, logits.(*torch.Tensor), labels)
			if mean := maps.Mean().Item(); mean > 0.1 {
				t.Errorf("the maps start at %.2f, not dark", mean)
			}
			energy := v.weigh(maps.Mul(maps), func(b, i int) float64 { return indicator(i == labels[b]) }).Sum()
			target := causes(torch.Grad(energy, x)[0].Floats(), b.inputs, shape)

			var values []float64
			for _, m := range maps.Floats() {
				values = append(values, float64(m))
			}
			atMaps := b.model.Session.Zeros(maps.Shape()...)
			b.ground(atMaps, v, maps, x, v.energySlopes(maps, x))
			got := atMaps.Floats()
			for i := 0; i < len(values); i += 13 {
				const h = 1e-6
				values[i] += h
				above := groundingLoss(values, target)
				values[i] -= 2 * h
				want := s.Grounding * (above - groundingLoss(values, target)) / (2 * h)
				if !(math.Abs(float64(got[i])-want) < 1e-4+1e-3*math.Abs(want)) {
					t.Fatalf("%v: the gradient at %d is %g, want %g", shape, i, got[i], want)
				}
			}
		})
	}
}

func TestTheProbeLearnsFromItsOwnLossAlone(t *testing.T) {
	s := exactly(Honest)
	s.Grounding, s.Probe = 2, true
	withBench(t, s, []int{1, 20, 24}, func(b bench) {
		layers, x := b.model.Weights.PlainLayers(b.mode), b.batch(b.inputs, len(labels)).Leaf()
		probe := b.probe(b.net.Encode(layers, x).(*torch.Tensor), labels)
		loss := naive{bench: b}.crossEntropy(probe.logits, func(label, class int) float64 {
			return probeSmoothing/classes + (1-probeSmoothing)*indicator(class == label)
		})
		weight := b.net.Probe().Weight()
		want := map[string][]float32{weight.Name: torch.Grad(loss.Scale(s.Grounding), b.model.Weights.Get(weight))[0].Floats()}
		if _, distance := worst(map[string][]float32{weight.Name: b.byName(nil)[weight.Name]}, want); !(distance < tolerance) {
			t.Errorf("the probe's gradient is off by %.2g", distance)
		}
	})
}

func TestCausesPeakWhereASlopeMeetsAnUnusualValue(t *testing.T) {
	// The background is 1, so the steep slope in the corner explains nothing.
	inputs := []float32{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1}
	slopes := []float32{9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0}
	want := []float32{0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 1}
	if got := causes(slopes, inputs, []int{1, 4, 4}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := causes(make([]float32, 4), make([]float32, 4), []int{2, 2}); !slices.Equal(got, make([]float32, 4)) {
		t.Errorf("a blank series gives %v", got)
	}
}
