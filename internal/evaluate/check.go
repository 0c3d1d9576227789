package evaluate

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/onnxgo"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/runfolder"
)

// Tolerance is the most by which two engines may differ; see [Difference].
const Tolerance = 1e-4

// calls is above one because an engine that overwrites a weight is right the first time.
const calls = 3

// ScoreSlack allows for examples so near a boundary that rounding decides them.
const ScoreSlack = 0.002

type tensors = map[string]infer.Tensor

// Difference returns the largest gap between the float32 outputs in want and
// those in got: absolute up to 1 and relative above. A missing output, another
// shape or a NaN is infinitely far off.
func Difference(got, want map[string]infer.Tensor) float64 {
	worst := 0.0
	for name, w := range want {
		g, ok := got[name]
		if !ok || g.Type() != w.Type() || !slices.Equal(g.Shape(), w.Shape()) {
			return math.Inf(1)
		}
		values := g.Float32s()
		for i, v := range w.Float32s() {
			worst = max(worst, math.Abs(float64(values[i])-float64(v))/max(1, math.Abs(float64(v))))
		}
	}
	if math.IsNaN(worst) {
		return math.Inf(1)
	}
	return worst
}

// Check compares an exported file with the float32 outputs that libtorch saved in
// its run, and writes each finding to log. A full check loads the file through
// onnx-go, compares it with Gorgonia as well, and scores it on the run's test data.
func Check(ctx context.Context, log io.Writer, run *runfolder.Run, file []byte, full bool) error {
	result, err := run.Result()
	if err != nil {
		return err
	}
	inputs, libtorch := toInfer(result.Reference.Inputs), toInfer(result.Reference.Outputs)
	model, err := infer.Parse(file)
	if err != nil {
		return err
	}
	if len(libtorch) != len(model.Outputs()) {
		return fmt.Errorf("the run saved the outputs %v, and the model has %v", slices.Sorted(maps.Keys(libtorch)), model.Outputs())
	}
	card, err := modelcard.Read(model.Metadata())
	if err != nil {
		return err
	}
	full = full && card.Kind != modelcard.TableGenerator // it is beyond onnx-go, and has no test set of its own
	if full {
		if model, err = onnxgo.Parse(file); err != nil {
			return err
		}
	}
	if err := compare(ctx, log, "libtorch", model, inputs, libtorch); err != nil || !full {
		return err
	}

	ours, err := model.Run(ctx, inputs)
	if err != nil {
		return err
	}
	peer, err := gorgonia(file)
	if err != nil {
		return err
	}
	if err := compare(ctx, log, "Gorgonia", peer, inputs, ours); err != nil {
		return err
	}
	return compareScores(ctx, log, run, model)
}

func compare(ctx context.Context, log io.Writer, peer string, runner Runner, inputs, want tensors) error {
	worst := 0.0
	for range calls {
		got, err := runner.Run(ctx, inputs)
		if err != nil {
			return err
		}
		worst = max(worst, Difference(got, want))
	}
	fmt.Fprintf(log, "largest difference from %s over %d calls: %.1e\n", peer, calls, worst)
	if worst > Tolerance {
		return fmt.Errorf("the outputs differ from %s's by more than %.0e", peer, Tolerance)
	}
	return nil
}

func compareScores(ctx context.Context, log io.Writer, run *runfolder.Run, model *infer.Model) error {
	result, err := ScoreRun(ctx, run, model)
	if err != nil {
		return err
	}
	ours, trainers := result.accuracy(), run.Scores["accuracy"]
	fmt.Fprintf(log, "%stest accuracy on %s: %.2f%% through onnx-go, %.2f%% in the trainer\n", result, run.Data.Name, 100*ours, 100*trainers)
	if math.Abs(ours-trainers) > ScoreSlack {
		return fmt.Errorf("the test accuracy is not the trainer's: has %s changed since training?", run.Data.Source())
	}
	return nil
}

func toInfer(stored runfolder.Tensors) tensors {
	converted := tensors{}
	for name, t := range stored {
		converted[name] = infer.NewTensor(t.Data, t.Shape...)
	}
	return converted
}
