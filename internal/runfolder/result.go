package runfolder

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

const (
	inputPrefix  = "input/"
	outputPrefix = "output/"
)

// Result is what a finished run has to export.
type Result struct {
	// Weights holds every parameter and running statistic, under the network's names for them.
	Weights   Tensors
	Reference Reference
}

// Reference is one batch of inputs with libtorch's float32 outputs for it,
// under the exported model's input and output names.
type Reference struct {
	Inputs  Tensors
	Outputs Tensors
}

// Result loads a finished run's weights and reference outputs. It refuses an
// unfinished or diverged run, and files that changed after training.
func (r *Run) Result() (*Result, error) {
	if err := r.CheckFinished(); err != nil {
		return nil, err
	}
	weights, err := r.readVerified(weightsFile)
	if err != nil {
		return nil, err
	}
	reference, err := r.readVerified(referenceFile)
	if err != nil {
		return nil, err
	}
	return &Result{
		Weights:   weights,
		Reference: Reference{Inputs: reference.Under(inputPrefix), Outputs: reference.Under(outputPrefix)},
	}, nil
}

func (r *Run) readVerified(name string) (Tensors, error) {
	path := filepath.Join(r.dir, name)
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if checksum(file) != r.Checksums[name] {
		return nil, fmt.Errorf("%s is damaged: its SHA-256 is not the one in %s", path, runFile)
	}
	tensors, _, err := decodeTensors(file)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return tensors, nil
}

// Finish stores the result and its test scores, and only then marks the run finished.
// The checkpoint has no further use and is removed.
func (w *Writer) Finish(result Result, scores map[string]float64) error {
	reference := Tensors{}
	reference.Add(inputPrefix, result.Reference.Inputs)
	reference.Add(outputPrefix, result.Reference.Outputs)

	run := *w.run
	run.Status, run.Scores, run.Checksums = Finished, scores, map[string]string{}
	for name, tensors := range map[string]Tensors{weightsFile: result.Weights, referenceFile: reference} {
		file, err := tensors.encode(nil)
		if err != nil {
			return err
		}
		if err := w.write(name, file); err != nil {
			return err
		}
		run.Checksums[name] = checksum(file)
	}
	if err := w.Describe(run); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(w.dir, checkpointFile))
}

func checksum(file []byte) string {
	sum := sha256.Sum256(file)
	return hex.EncodeToString(sum[:])
}
