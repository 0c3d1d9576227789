//go:build libtorch

// Training times moot's training step beside the same step in PyTorch, in
// alternating bursts, and prints Markdown. `make bench` runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/moot/moot/bench/internal/measure"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/train"
	scheme "github.com/moot/moot/train/advocacy"
)

const (
	classes = 10
	side    = 28
	seed    = 1
	hidden  = 512 // the Judge's units
	dropout = 0.2
	// sameStep is the least cosine between the two first updates. Adam's is the
	// sign of the gradient, so rounding flips a few entries.
	sameStep = 0.97
)

// batches are the fast recipe's, and one that suits PyTorch better.
var batches = []int{64, 128}

type options struct {
	threads, rounds int
	burst           time.Duration
	compile         bool
}

func main() {
	var o options
	python := flag.String("python", "python3", "a Python that has PyTorch")
	script := flag.String("peer", "bench/peers/train_pytorch.py", "the PyTorch side")
	flag.IntVar(&o.threads, "threads", 2, "threads for each side")
	flag.IntVar(&o.rounds, "rounds", 3, "bursts for each side in each case")
	flag.DurationVar(&o.burst, "time", time.Second, "the length of a burst")
	flag.BoolVar(&o.compile, "compile", true, "try torch.compile too, which takes a minute or two")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*python, *script, o); err != nil {
		log.Fatal(err)
	}
}

func run(python, script string, o options) error {
	p, err := startPeer(python, script, o.threads)
	if err != nil {
		return err
	}
	defer p.stop()
	fmt.Printf("%s, %d cores, %d threads, MOOT_KERNELS=%q, PyTorch %s. Images a second, the median of %d bursts.\n\n",
		runtime.Version(), runtime.NumCPU(), o.threads, os.Getenv("MOOT_KERNELS"), p.version, o.rounds)
	fmt.Print("| Method | Batch | Speed-up | moot | PyTorch's best | Its form | Same update (cosine) |\n|---|--:|--:|--:|--:|---|--:|\n")
	traits := scheme.Traits{Classes: classes, Examples: 60_000, Shape: []int{1, 28, 28}}
	honest := scheme.Fast.Defaults(scheme.Honest, traits)
	ungrounded := honest
	ungrounded.Grounding = 0
	for _, c := range []struct {
		name     string
		settings scheme.Settings
	}{
		{"honest", honest},
		{"honest, --grounding 0", ungrounded},
		{"Algorithm 1, exact", scheme.Paper.Defaults(scheme.Advocacy, traits)},
	} {
		if err := compare(p, c.name, c.settings, o); err != nil {
			return err
		}
	}
	peak, err := measure.OwnPeakMB()
	if err != nil {
		return err
	}
	fmt.Printf("\nmoot's peak resident memory: %.0f MB.\n", peak)
	return nil
}

// compare prints a row for each batch size. Each is against PyTorch's best form at its best batch size.
func compare(p *peer, name string, s scheme.Settings, o options) error {
	net, err := advocacy.New(s.Network(&dataset.Data{Classes: make([]string, classes), Shape: []int{1, side, side}}))
	if err != nil {
		return err
	}
	pixels, labels := examples(slices.Max(batches))
	return train.WithModel(net.Params(), seed, o.threads, func(model *train.Model) error {
		learner, at := scheme.NewLearner(model, net, s), train.Position{Rate: 1, Rand: rand.New(rand.NewPCG(seed, 0))}
		step := func(batch int) {
			model.Session.Scope(func() { learner.Learn(pixels[:batch*side*side], labels[:batch], at) })
		}
		before := model.Weights.State()
		model.Session.Seed(seed)
		mask := model.DropoutMask(dropout, batches[0], hidden)
		model.Session.Seed(seed)
		step(batches[0])
		best, err := p.choose(job{
			Settings: s, Mask: mask, Pixels: pixels, Labels: labels, Batches: batches,
			Before: before, After: model.Weights.State(), Compile: o.compile,
		})
		if err != nil {
			return err
		}
		if !(best.Cosine >= sameStep) {
			return fmt.Errorf("%s: the peer does not take the same step: the cosine between the updates is %.3f", name, best.Cosine)
		}

		ours, theirs := make([][]float64, len(batches)), make([]float64, o.rounds)
		for round := range theirs {
			if theirs[round], err = p.burst(o.burst); err != nil {
				return err
			}
			for i, batch := range batches {
				ours[i] = append(ours[i], float64(batch)*stepsPerSecond(func() { step(batch) }, o.burst))
			}
		}
		for i, batch := range batches {
			fmt.Printf("| %s | %d | **%.2f×** | %.0f | %.0f | %s | %.4f |\n",
				name, batch, measure.Median(ours[i])/measure.Median(theirs), measure.Median(ours[i]), measure.Median(theirs), best.Form, best.Cosine)
		}
		return nil
	})
}

// examples returns noise, since a step's time does not depend on the pictures.
func examples(n int) (pixels []float32, labels []int) {
	random := rand.New(rand.NewPCG(seed, 1))
	for range n {
		labels = append(labels, random.IntN(classes))
		for range side * side {
			pixels = append(pixels, random.Float32())
		}
	}
	return pixels, labels
}

// stepsPerSecond times steps after one to warm up, as the peer does.
func stepsPerSecond(step func(), length time.Duration) float64 {
	step()
	start, steps := time.Now(), 0
	for ; steps < 2 || time.Since(start) < length; steps++ {
		step()
	}
	return float64(steps) / time.Since(start).Seconds()
}
