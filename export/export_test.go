package export_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	onnxgo "github.com/owulveryck/onnx-go"
	"github.com/owulveryck/onnx-go/backend/x/gorgonnx"
	"gorgonia.org/tensor"

	"github.com/moot/moot/export"
	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/advocacy"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// knownResult has zero weights but for the last biases, so that its outputs are known:
// every map is sigmoid(0), and the probabilities are softmax(0, log 3).
func knownResult() runfolder.Result {
	weights := runfolder.Tensors{}
	for _, p := range must(advocacy.New(config)).Params() {
		weights[p.Name] = runfolder.Tensor{Shape: p.Shape, Data: slices.Repeat([]float32{float32(p.Center)}, p.Size())}
	}
	weights["judge.out.bias"].Data[1] = float32(math.Log(3))
	return runfolder.Result{Weights: weights, Reference: runfolder.Reference{
		Inputs: runfolder.Tensors{"x": {Shape: []int{1, 1, 4, 5}, Data: slices.Repeat([]float32{1}, 20)}},
		Outputs: runfolder.Tensors{
			"probabilities": {Shape: []int{1, 2}, Data: []float32{0.25, 0.75}},
			"attention":     {Shape: []int{1, 2, 1, 4, 5}, Data: slices.Repeat([]float32{0.5}, 40)},
		},
	}}
}

var config = advocacy.Paper(2, 1, 4, 5)

// newRun returns a run folder that end has brought to its final state.
func newRun(t *testing.T, end func(*runfolder.Writer) error) string {
	t.Helper()
	dir := t.TempDir()
	w := must(runfolder.Acquire(dir))
	if err := errors.Join(w.Describe(runfolder.Run{
		Kind: "advocacy", Network: must(json.Marshal(config)), Labels: []string{"cat", "dog"},
		Settings: []byte(`{"seed":7}`), Data: runfolder.Data{Name: "pets", Path: "/private/pets", Hash: "ab12"},
	}), end(w), w.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func finished(t *testing.T, result runfolder.Result) string {
	t.Helper()
	return newRun(t, func(w *runfolder.Writer) error { return w.Finish(result, map[string]float64{"accuracy": 0.5}) })
}

func TestContractAndProvenance(t *testing.T) {
	file := must(export.Run(finished(t, knownResult())))
	model := must(infer.Parse(file))
	const want = "[x: float32[batch 1 4 5]] [probabilities: float32[batch 2] attention: float32[batch 2 1 4 5]]"
	if got := fmt.Sprint(model.Inputs(), model.Outputs()); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	card := must(modelcard.Read(model.Metadata()))
	if got := fmt.Sprintln(card.Labels, *card.Seed, card.Data, card.DataSHA256, card.Scores); got != "[cat dog] 7 pets ab12 map[accuracy:0.5]\n" {
		t.Errorf("the card holds %s", got)
	}
	if bytes.Contains(file, []byte("/private")) {
		t.Error("the file holds the data's path")
	}
	if !bytes.Equal(file, must(export.Run(finished(t, knownResult())))) {
		t.Error("an equal run exports other bytes")
	}
}

func TestOnlyWholeFinishedRunsExport(t *testing.T) {
	lacking := knownResult()
	delete(lacking.Weights, "judge.out.bias")
	for want, dir := range map[string]string{
		"unfinished":     newRun(t, func(*runfolder.Writer) error { return nil }),
		"diverged":       newRun(t, func(w *runfolder.Writer) error { return w.Diverge("the loss is NaN") }),
		"judge.out.bias": finished(t, lacking),
		"not a run":      t.TempDir(),
	} {
		if _, err := export.Run(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestCheckFailsAboveTheTolerance(t *testing.T) {
	for offset, passes := range map[float32]bool{0: true, 0.5e-4: true, 2e-4: false} {
		result := knownResult()
		result.Reference.Outputs["attention"].Data[39] += offset
		dir := finished(t, result)
		for _, write := range []func(string) ([]byte, error){export.Run, export.Basic} {
			if err := evaluate.Check(t.Context(), io.Discard, must(runfolder.Read(dir)), must(write(dir)), false); (err == nil) != passes {
				t.Errorf("off by %g: %v", offset, err)
			}
		}
	}
}

func TestBasicRunsOnStockOnnxGo(t *testing.T) {
	backend := gorgonnx.NewGraph()
	model := onnxgo.NewModel(backend)
	if err := model.UnmarshalBinary(must(export.Basic(finished(t, knownResult())))); err != nil {
		t.Fatal(err)
	}
	for call := range 3 {
		x := tensor.New(tensor.WithShape(1, 1, 4, 5), tensor.WithBacking(slices.Repeat([]float32{0.3}, 20)))
		if err := errors.Join(model.SetInput(0, x), backend.Run()); err != nil {
			t.Fatal(err)
		}
		out := must(model.GetOutputTensors())
		if got := fmt.Sprintf("%.4f %.4f", out[0].Data(), out[1].Data().([]float32)[39]); got != "[0.2500 0.7500] 0.5000" {
			t.Errorf("call %d gives %s", call, got)
		}
	}
}
