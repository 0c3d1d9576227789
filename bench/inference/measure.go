//go:build cgo && unix

package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/moot/moot/bench/internal/measure"
	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/onnxgo"
	"github.com/moot/moot/internal/evaluate"
)

// rounds is how often the engines take turns, so that drift in the machine's speed hits all alike.
const rounds = 5

// timing collects one engine's measurements.
type timing struct {
	calls     []func() error // one for each concurrent caller
	load      time.Duration
	latencies []time.Duration
	elapsed   time.Duration
}

func (t *timing) micros(quantile float64) float64 {
	return float64(measure.Quantile(t.latencies, quantile)) / float64(time.Microsecond)
}

// rate returns calls a second, over all callers.
func (t *timing) rate() float64 { return float64(len(t.latencies)) / t.elapsed.Seconds() }

type result struct {
	engines     []*timing // infer, ONNX Runtime, and perhaps Gorgonia
	flops       int64     // of one call, by the plain algorithms
	allocations float64   // of one call of infer
}

func timeCase(c benchCase, budget time.Duration) (r result, err error) {
	model, err := infer.Parse(c.file)
	if err != nil {
		return r, err
	}
	inputs := c.inputs(model)
	var sessions []*onnxRuntime
	defer func() {
		for _, s := range sessions {
			err = errors.Join(err, s.session.Destroy())
		}
	}()
	loaders := []func() (engine, error){
		func() (engine, error) {
			m, err := infer.Parse(c.file, infer.WithThreads(c.threads))
			return goEngine{m}, err
		},
		func() (engine, error) {
			e, err := loadONNXRuntime(c, model)
			if err == nil {
				sessions = append(sessions, e)
			}
			return e, err
		},
	}
	if c.gorgonia {
		loaders = append(loaders, func() (engine, error) {
			g, err := onnxgo.ParseGorgonia(c.file)
			return goEngine{g}, err
		})
	}
	ours, err := model.Run(context.Background(), inputs)
	if err != nil {
		return r, err
	}
	for _, load := range loaders {
		t, err := prepare(load, c.callers, inputs, ours)
		if err != nil {
			return r, err
		}
		r.engines = append(r.engines, t)
	}
	for range rounds {
		for _, t := range r.engines {
			if err := t.run(budget / rounds); err != nil {
				return r, err
			}
		}
	}
	r.allocations = testing.AllocsPerRun(5, func() { err = r.engines[0].calls[0]() })
	if err != nil {
		return r, err
	}
	r.flops, err = countFLOPs(model, inputs, c.batch)
	return r, err
}

// prepare times an engine's load, as the median of three, and checks that its outputs are ours.
func prepare(load func() (engine, error), callers int, inputs, ours tensors) (*timing, error) {
	var e engine
	var loads [3]time.Duration
	for i := range loads {
		settle()
		start := time.Now()
		var err error
		if e, err = load(); err != nil {
			return nil, err
		}
		loads[i] = time.Since(start)
	}
	t := &timing{load: measure.Median(loads[:])}
	for range callers {
		call, outputs, err := e.caller(inputs)
		if err != nil {
			return nil, err
		}
		if gap := evaluate.Difference(ours, outputs); gap > evaluate.Tolerance {
			return nil, fmt.Errorf("infer differs from %T by %.1e", e, gap)
		}
		t.calls = append(t.calls, call)
	}
	return t, nil
}

// run lets every caller call for the given time, after one call to warm the caches.
func (t *timing) run(budget time.Duration) error {
	settle()
	if err := t.calls[0](); err != nil {
		return err
	}
	var group sync.WaitGroup
	latencies, failures := make([][]time.Duration, len(t.calls)), make([]error, len(t.calls))
	start := time.Now()
	for i, call := range t.calls {
		group.Go(func() {
			var own []time.Duration
			var err error
			for before := time.Since(start); err == nil && (before < budget || own == nil); {
				err = call()
				after := time.Since(start)
				own, before = append(own, after-before), after
			}
			latencies[i], failures[i] = own, err
		})
	}
	group.Wait()
	t.elapsed += time.Since(start)
	t.latencies = append(t.latencies, slices.Concat(latencies...)...)
	return errors.Join(failures...)
}

// settle waits for the last engine's threads to stop spinning, and collects its garbage.
func settle() {
	runtime.GC()
	const pause = 10 * time.Millisecond
	for range 100 {
		before := cpuTime()
		time.Sleep(pause)
		if cpuTime()-before < pause/5 {
			return
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func countFLOPs(model *infer.Model, inputs tensors, batch int) (flops int64, err error) {
	profile, err := model.Profile(context.Background(), inputs, 0)
	if err != nil {
		return 0, err
	}
	for _, step := range profile.Steps {
		flops += step.FLOPs
	}
	if profile.SliceRows > 0 {
		flops = flops * int64(batch) / int64(profile.SliceRows)
	}
	return flops, nil
}
