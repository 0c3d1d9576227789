// Package export turns a finished run into an ONNX model. It needs no libtorch:
// it applies the run's network to a backend that records nodes instead of computing.
package export

import (
	"encoding/json"
	"fmt"

	"github.com/moot/moot/internal/basic"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/tablegen"
)

// A family records one kind of network, given the run's description of it.
type family struct {
	kind   modelcard.Kind
	record func(r *recorder, network json.RawMessage) error
}

// families is keyed by a run's kind.
var families = map[string]family{
	tablegen.Kind:    {modelcard.TableGenerator, recordTableGenerator},
	advocacy.Kind:    {modelcard.Advocacy, recordAdvocacy},
	generator.Family: {modelcard.Generator, recordGenerator},
}

// Run returns the ONNX file for the finished run in dir. The same run always gives the same bytes.
func Run(dir string) ([]byte, error) {
	model, err := load(dir)
	if err != nil {
		return nil, err
	}
	return onnx.Encode(model), nil
}

// Basic is [Run] with only the operators that stock onnx-go computes correctly.
// The file is still standard ONNX, but it runs slower in any other engine.
func Basic(dir string) ([]byte, error) {
	model, err := load(dir)
	if err == nil {
		model, err = basic.Lower(model)
	}
	if err != nil {
		return nil, err
	}
	return onnx.Encode(model), nil
}

func load(dir string) (*onnx.Model, error) {
	run, err := runfolder.Read(dir)
	if err != nil {
		return nil, err
	}
	result, err := run.Result()
	if err != nil {
		return nil, err
	}
	model, err := record(run, result.Weights)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return model, nil
}

func record(run *runfolder.Run, weights runfolder.Tensors) (*onnx.Model, error) {
	family, ok := families[run.Kind]
	if !ok {
		return nil, fmt.Errorf("cannot export a run of kind %q", run.Kind)
	}
	r := newRecorder(run.Kind, weights)
	if err := family.record(r, run.Network); err != nil {
		return nil, err
	}
	if r.err != nil {
		return nil, r.err
	}
	var settings struct{ Seed *uint64 }
	if err := json.Unmarshal(run.Settings, &settings); err != nil {
		return nil, fmt.Errorf("reading the run's settings: %w", err)
	}
	model := r.graph.Model()
	var err error
	model.Metadata, err = modelcard.Card{
		Kind:          family.kind,
		Labels:        run.Labels,
		Preprocessing: run.Preprocessing,
		Settings:      run.Settings,
		Seed:          settings.Seed,
		Data:          run.Data.Name,
		DataSHA256:    run.Data.Hash,
		Scores:        run.Scores,
	}.Metadata()
	return model, err
}
