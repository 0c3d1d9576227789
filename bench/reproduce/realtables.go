package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/fit"
	"github.com/moot/moot/internal/metrics"
)

const (
	splitsPerSize = 5
	mostTestRows  = 600
	// leastClassRows leaves out the classes too rare to be on both sides of a split.
	leastClassRows = 10
)

var trainingSizes = []int{50, 500}

// A realTable is an entry of tables.toml.
type realTable struct {
	File          string
	Label, Ignore int // positions, from 1
	Header        bool

	path string // of the result file
	// auc holds the mean one-against-rest AUC by training size and classifier, for each split.
	auc map[int]map[string][]float64
}

func readRealTables(results string) ([]realTable, error) {
	var list struct{ Table []realTable }
	err := readPlan("tables.toml", &list)
	for i := range list.Table {
		t := &list.Table[i]
		t.path = filepath.Join(results, t.name()+".json")
		err = errors.Join(err, readIfThere(t.path, &t.auc))
	}
	return list.Table, err
}

func (t realTable) name() string { return strings.TrimSuffix(t.File, ".csv") }

// rows are a table's cells as published, and their classes, numbered from 0.
type rows struct {
	Cells  [][]string
	Labels []int
}

type split struct {
	Train, Test rows
	size        int // that was asked for
}

// A peer returns, for each split and each of its classifiers, a score for every test row and class.
type peer func(ctx context.Context, splits []split) ([]map[string][]float32, error)

func scikitLearn(python string) peer {
	return func(ctx context.Context, splits []split) (scores []map[string][]float32, err error) {
		question, err := json.Marshal(splits)
		if err != nil {
			return nil, err
		}
		command := exec.CommandContext(ctx, python, "bench/peers/baselines.py")
		command.Stdin, command.Stderr = bytes.NewReader(question), os.Stderr
		answer, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("running the scikit-learn peer: %w", err)
		}
		err = json.Unmarshal(answer, &scores)
		return scores, err
	}
}

func (m measurer) realTables(s *study, dataDir string, baselines peer) error {
	var failures []error
	for _, t := range s.tables {
		path := filepath.Join(cmp.Or(dataDir, "$DATA_DIR"), "tables", t.File)
		failures = append(failures, m.record(t.path, path, func() (any, error) { return t.score(m.ctx, path, baselines) }))
	}
	return errors.Join(failures...)
}

func (t realTable) score(ctx context.Context, path string, baselines peer) (map[int]map[string][]float64, error) {
	classes, err := t.readClasses(path)
	if err != nil {
		return nil, err
	}
	var splits []split
	auc := map[int]map[string][]float64{}
	for _, size := range trainingSizes {
		auc[size] = map[string][]float64{}
		for seed := range uint64(splitsPerSize) {
			splits = append(splits, stratify(classes, size, seed))
		}
	}
	scores, err := baselines(ctx, splits)
	if err != nil {
		return nil, err
	}
	for i, s := range splits {
		for name, options := range map[string]fit.Options{"moot": {}, "moot-linear": {Linear: true}} {
			if scores[i][name], err = s.fitAndPredict(ctx, options, len(classes)); err != nil {
				return nil, err
			}
		}
		for name, score := range scores[i] {
			auc[s.size][name] = append(auc[s.size][name], metrics.MeanAUROC(score, s.Test.Labels, len(classes)))
		}
	}
	return auc, nil
}

// readClasses returns each class's rows, without the label and the ignored column.
func (t realTable) readClasses(path string) ([][][]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(records) == 0 || len(records[0]) < t.Label {
		return nil, fmt.Errorf("it has no column %d; bench/reproduce/tables.toml says what the file should be", t.Label)
	}
	if t.Header {
		records = records[1:]
	}
	byLabel := map[string][][]string{}
	for _, record := range records {
		var cells []string
		for i, cell := range record {
			if i+1 != t.Label && i+1 != t.Ignore {
				cells = append(cells, strings.TrimSpace(cell))
			}
		}
		label := strings.TrimSpace(record[t.Label-1])
		byLabel[label] = append(byLabel[label], cells)
	}
	var classes [][][]string
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		if len(byLabel[label]) >= leastClassRows {
			classes = append(classes, byLabel[label])
		}
	}
	if len(classes) < 2 {
		return nil, fmt.Errorf("column %d does not hold two classes of %d rows", t.Label, leastClassRows)
	}
	return classes, nil
}

// stratify draws about size training rows, or half the table if that is less, and test rows from
// the rest. Both sides have every class, in the table's proportions.
func stratify(classes [][][]string, size int, seed uint64) split {
	rng, total := rand.New(rand.NewPCG(seed, 0)), len(slices.Concat(classes...))
	trainRows := min(size, total/2)
	s := split{size: size}
	for label, class := range classes {
		order := rng.Perm(len(class))
		deal := func(side *rows, rowsInAll int) {
			count := min(max(1, (rowsInAll*len(class)+total/2)/total), len(order))
			for _, i := range order[:count] {
				side.Cells, side.Labels = append(side.Cells, class[i]), append(side.Labels, label)
			}
			order = order[count:]
		}
		deal(&s.Train, trainRows)
		deal(&s.Test, min(mostTestRows, total-trainRows))
	}
	return s
}

// fitAndPredict returns [test rows, classes], from the fitted ONNX model in infer.
func (s split) fitAndPredict(ctx context.Context, options fit.Options, classes int) ([]float32, error) {
	labelled := make([][]string, len(s.Train.Cells))
	for i, cells := range s.Train.Cells {
		labelled[i] = append(slices.Clip(cells), strconv.Itoa(s.Train.Labels[i]))
	}
	header := make([]string, len(labelled[0]))
	for i := range header {
		header[i] = fmt.Sprint("c", i)
	}
	options.Label = header[len(header)-1]
	classifier, err := fit.Rows(ctx, header, labelled, options)
	if err != nil {
		return nil, err
	}
	model, err := classifier.Model()
	if err != nil {
		return nil, err
	}
	var probabilities []float32
	for _, cells := range s.Test.Cells {
		row := infer.Row{}
		for i, cell := range cells {
			row[header[i]] = cell
		}
		prediction, err := model.ClassifyRow(ctx, row)
		if err != nil {
			return nil, err
		}
		for class := range classes {
			probabilities = append(probabilities, prediction.Probabilities[slices.Index(prediction.Labels, strconv.Itoa(class))])
		}
	}
	return probabilities, nil
}
