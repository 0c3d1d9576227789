//go:build libtorch

package advocacy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/moot/moot/internal/sizes"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/train"
)

// BenchmarkStep is the default step on MNIST's shapes, for profiling. Set its threads with -cpu.
func BenchmarkStep(b *testing.B) {
	traits := Traits{Classes: 10, Examples: 60_000, Shape: []int{1, 28, 28}}
	s, random := Fast.Defaults(Honest, traits), rand.New(rand.NewPCG(1, 1))
	net, err := advocacy.New(s.Network(&dataset.Data{Classes: make([]string, traits.Classes), Shape: traits.Shape}))
	if err != nil {
		b.Fatal(err)
	}
	pixels, labels := make([]float32, s.Batch*sizes.Product(traits.Shape)), make([]int, s.Batch)
	for i := range pixels {
		pixels[i], labels[i%s.Batch] = random.Float32(), random.IntN(traits.Classes)
	}
	var times []time.Duration
	err = train.WithModel(net.Params(), 1, 0, func(model *train.Model) error {
		learner := NewLearner(model, net, s)
		for b.Loop() {
			start := time.Now()
			model.Session.Scope(func() { learner.Learn(pixels, labels, train.Position{Rate: 1, Rand: random}) })
			times = append(times, time.Since(start))
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	slices.Sort(times)
	b.ReportMetric(float64(s.Batch)/times[len(times)/2].Seconds(), "median-images/s")
	b.ReportMetric(float64(s.Batch)/times[0].Seconds(), "best-images/s")
}
