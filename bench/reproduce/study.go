package main

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/train/sweep"
)

//go:embed sweeps/*.toml tables.toml
var plans embed.FS

// A study holds every result that there is. Any may be missing, and then reads "not run".
type study struct {
	table1, table2, algorithm1, capacity, frozenJudge, encoders, sgd, generator runs
	tables                                                                      []realTable
}

// sweeps names the study's sweep files.
func (s *study) sweeps() map[string]*runs {
	return map[string]*runs{
		"table1": &s.table1, "table2": &s.table2, "algorithm1": &s.algorithm1, "capacity": &s.capacity,
		"frozen-judge": &s.frozenJudge, "encoders": &s.encoders, "sgd": &s.sgd, "generator": &s.generator,
	}
}

// A run is one cell's result, with what `reproduce measure` adds beside it.
type run struct {
	sweep.Result
	name string // SWEEP/CELL, under the folders of results and of runs alike
	stem string // the path of its files, without their endings

	test struct {
		metrics.Scores
		generator.Report
		Classes []string
	}
	maps  *mapsResult
	tasks *tasksResult
}

type runs []*run

func readStudy(folder string) (*study, error) {
	s := new(study)
	for name, results := range s.sweeps() {
		cells, err := readCells(name)
		if err != nil {
			return nil, err
		}
		// Going by the sweep file leaves out the results of settings that it no longer has.
		for _, cell := range cells {
			r := &run{name: filepath.Join(name, cell.Name())}
			r.stem = filepath.Join(folder, r.name)
			err := errors.Join(readIfThere(r.stem+".json", &r.Result),
				readIfThere(r.stem+mapsEnding, &r.maps), readIfThere(r.stem+tasksEnding, &r.tasks))
			if err == nil && r.Test != nil {
				err = json.Unmarshal(r.Test, &r.test)
			}
			if err != nil {
				return nil, err
			}
			if r.Status != "" {
				*results = append(*results, r)
			}
		}
	}
	var err error
	s.tables, err = readRealTables(filepath.Join(folder, "tables"))
	return s, err
}

func readCells(name string) ([]sweep.Cell, error) {
	var table map[string]any
	if err := readPlan("sweeps/"+name+".toml", &table); err != nil {
		return nil, err
	}
	return sweep.Expand(table)
}

func readPlan(path string, into any) error {
	text, err := plans.ReadFile(path)
	if err != nil {
		return err
	}
	return toml.Unmarshal(text, into)
}

func readIfThere(path string, into any) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// set picks cells by what their sweep file set. An empty value picks those that leave the key alone.
type set map[string]string

func (rs runs) where(wanted ...set) runs {
	all := set{}
	for _, w := range wanted {
		maps.Copy(all, w)
	}
	var picked runs
next:
	for _, r := range rs {
		for key, value := range all {
			if r.Cell[key] != value {
				continue next
			}
		}
		picked = append(picked, r)
	}
	return picked
}
