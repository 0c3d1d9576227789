package runfolder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Epoch is one line of metrics.jsonl.
type Epoch struct {
	// Epoch and Step count what has been completed.
	Epoch int `json:"epoch"`
	Step  int `json:"step"`
	// Seconds is the training time so far, summed over resumptions.
	Seconds float64 `json:"seconds"`
	// Train holds means over the epoch's steps; Validation, scores at its end.
	Train      map[string]float64 `json:"train"`
	Validation map[string]float64 `json:"validation,omitempty"`
}

// SaveMetrics replaces the run's metrics.
func (w *Writer) SaveMetrics(history []Epoch) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, epoch := range history {
		if err := encoder.Encode(epoch); err != nil {
			return fmt.Errorf("metrics of epoch %d: %w", epoch.Epoch, err)
		}
	}
	return w.write(metricsFile, lines.Bytes())
}

// Metrics returns the epochs completed so far.
func (r *Run) Metrics() ([]Epoch, error) {
	path := filepath.Join(r.dir, metricsFile)
	lines, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var history []Epoch
	for decoder := json.NewDecoder(bytes.NewReader(lines)); decoder.More(); {
		var epoch Epoch
		if err := decoder.Decode(&epoch); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", path, err)
		}
		history = append(history, epoch)
	}
	return history, nil
}
