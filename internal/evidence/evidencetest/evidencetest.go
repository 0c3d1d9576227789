// Package evidencetest makes run folders for tests that have no libtorch.
package evidencetest

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/nn"
)

// AdvocacyRun writes a finished run of an untrained net for 28×28 grey images, and returns its folder.
func AdvocacyRun(t testing.TB, labels []string, advocates int, data runfolder.Data) string {
	t.Helper()
	config := advocacy.Paper(len(labels), 1, 28, 28)
	config.Advocates = advocates
	net, err := advocacy.New(config)
	if err != nil {
		t.Fatal(err)
	}
	run := runfolder.Run{Kind: advocacy.Kind, Labels: labels, Preprocessing: []byte(`{"kind":"image"}`), Data: data}
	return WriteRun(t, run, config, net.Params(), func(w *runfolder.Writer, result runfolder.Result) error {
		return w.Finish(result, map[string]float64{"accuracy": 1 / float64(len(labels))})
	})
}

// WriteRun writes a run with two epochs of metrics, lets end bring it to its final
// state with random weights, and returns its folder.
func WriteRun(t testing.TB, run runfolder.Run, network any, params []nn.Param, end func(*runfolder.Writer, runfolder.Result) error) string {
	t.Helper()
	rng, weights := rand.New(rand.NewPCG(1, 2)), runfolder.Tensors{}
	for _, p := range params {
		weights[p.Name] = runfolder.Tensor{Shape: p.Shape, Data: p.Draw(rng)}
	}
	dir := t.TempDir()
	w, err := runfolder.Acquire(dir)
	if err != nil {
		t.Fatal(err)
	}
	run.Settings = []byte(`{"seed":1,"optimizer":"adam"}`)
	run.Network, err = json.Marshal(network)
	history := []runfolder.Epoch{
		{Epoch: 1, Train: map[string]float64{"loss": 0.9, "accuracy": 0.5}, Validation: map[string]float64{"loss": 0.8}},
		{Epoch: 2, Train: map[string]float64{"loss": 0.6, "accuracy": 0.5}, Validation: map[string]float64{"loss": 0.7}},
	}
	if err := errors.Join(err, w.Describe(run), w.SaveMetrics(history), end(w, runfolder.Result{Weights: weights}), w.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}
