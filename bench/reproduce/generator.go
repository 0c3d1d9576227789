package main

import (
	"encoding/json"
	"math"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/generator/figure"
)

const (
	tasksEnding = ".tasks.json"
	drawnTasks  = 3
)

var (
	gaussian   = set{"task": "gaussian"}
	line       = set{"task": "line"}
	supervised = set{"method": "supervised"}
	reinforce  = set{"method": "reinforce"}

	// asPrinted is the paper's protocol; each of the others changes more of it.
	asPrinted       = set{"fixed-tasks": "500", "margin": "0"}
	fixedWithMargin = set{"fixed-tasks": "500", "margin": "1"}
	fresh           = set{"fixed-tasks": "", "margin": "0"}
	freshWithMargin = set{"fixed-tasks": "", "margin": "1", "network": ""}
	setNetwork      = set{"network": "set"}
)

// tasksResult is what a generator does beyond its test score.
type tasksResult struct {
	// Own is the score on the fixed tasks that it was trained on, if it had any.
	Own *generator.Report `json:"own,omitempty"`
	// Boundaries are for the first of those tasks, or else of the test tasks.
	Boundaries []generator.Boundary `json:"boundaries"`
}

// ownTasks returns the fixed tasks that a run was trained on, or the test tasks and 0.
func (r *run) ownTasks() (source generator.Source, count int, err error) {
	var settings struct {
		Task       generator.Kind
		Seed       uint64
		FixedTasks int `json:"fixed-tasks"`
	}
	if err := json.Unmarshal(r.Settings, &settings); err != nil || settings.FixedTasks == 0 {
		return settings.Task.Test(), 0, err
	}
	return settings.Task.Training(settings.Seed), settings.FixedTasks, nil
}

func (m measurer) tasks(s *study) error {
	return m.recordEach(s.generator, tasksEnding, func(r *run, file []byte) (any, error) {
		source, count, err := r.ownTasks()
		if err != nil {
			return nil, err
		}
		model, err := infer.Parse(file)
		if err != nil {
			return nil, err
		}
		var result tasksResult
		generate := evaluate.Boundaries(m.ctx, model)
		if result.Boundaries, err = generate.Boundaries(source.Tasks(0, drawnTasks)); err != nil || count == 0 {
			return result, err
		}
		own, err := generator.Score(m.ctx, generate, source, count)
		result.Own = &own
		return result, err
	})
}

// A classifier is one of those that a report scores.
type classifier func(generator.Report) generator.Accuracy

func generated(r generator.Report) generator.Accuracy { return r.Generator }
func svm(r generator.Report) generator.Accuracy       { return r.SVM }
func bayes(r generator.Report) generator.Accuracy     { return r.Bayes }

func (c classifier) unseenInHand(r *run) float64 { return 100 * c(r.test.Report).InHand }
func (c classifier) unseenOracle(r *run) float64 { return 100 * c(r.test.Report).Oracle }
func (c classifier) ownInHand(r *run) float64    { return 100 * c.own(r).InHand }
func (c classifier) ownOracle(r *run) float64    { return 100 * c.own(r).Oracle }

func (c classifier) own(r *run) generator.Accuracy {
	if r.tasks == nil || r.tasks.Own == nil {
		return generator.Accuracy{InHand: math.NaN(), Oracle: math.NaN()}
	}
	return c(*r.tasks.Own)
}

// fixedTasksTable is the paper's table.
func (s *study) fixedTasksTable() *table {
	t := newTable(2, "Classifier", "Margin", "Paper: in hand", "Oracle",
		"Own Gaussian tasks: in hand", "Oracle", "Unseen: in hand", "Oracle", "Own line tasks: oracle", "Unseen")
	add := func(name, margin, paperInHand, paperOracle string, c classifier, rs runs) {
		g, l := rs.where(gaussian), rs.where(line)
		t.add(name, margin, paperInHand, paperOracle, g.sample(c.ownInHand), g.sample(c.ownOracle),
			g.sample(c.unseenInHand), g.sample(c.unseenOracle), l.sample(c.ownOracle), l.sample(c.unseenOracle))
	}
	add("Supervised", "0", "95.2", "89.3", generated, s.generator.where(asPrinted, supervised))
	add("With REINFORCE", "0", "97.3", "92.6", generated, s.generator.where(asPrinted, reinforce))
	add("Supervised", "1", "", "", generated, s.generator.where(fixedWithMargin, supervised))
	add("With REINFORCE", "1", "", "", generated, s.generator.where(fixedWithMargin, reinforce))
	add("Linear SVM per task", "", "", "", svm, s.generator.where(asPrinted, supervised))
	add("Bayes", "", "", "", bayes, s.generator.where(asPrinted, supervised))
	return t
}

func (s *study) freshTasksTable() *table {
	t := newTable(3, "Network", "Margin", "Method", "Gaussian: in hand", "Oracle", "Line: oracle")
	c := classifier(generated)
	for _, row := range []struct {
		network string
		set     set
	}{{"The paper's", fresh}, {"The paper's", freshWithMargin}, {"Set", set{"network": "set", "margin": "1"}}} {
		for _, method := range []set{supervised, reinforce} {
			rs := s.generator.where(row.set, method)
			t.add(row.network, row.set["margin"], method["method"], rs.where(gaussian).sample(c.unseenInHand),
				rs.where(gaussian).sample(c.unseenOracle), rs.where(line).sample(c.unseenOracle))
		}
	}
	return t
}

// boundariesFigure is the paper's figure 3, from seed 1: a row of Gaussian tasks, then one of line tasks.
func (s *study) boundariesFigure(protocol set) ([]byte, error) {
	var tasks []generator.Task
	series := []figure.Series{{Name: "supervised"}, {Name: "with REINFORCE"}}
	for _, kind := range []set{gaussian, line} {
		var source generator.Source
		for i, method := range []set{supervised, reinforce} {
			rs := s.generator.where(protocol, kind, method, set{"seed": "1"})
			if len(rs) == 0 || rs[0].tasks == nil {
				return nil, nil
			}
			var err error
			if source, _, err = rs[0].ownTasks(); err != nil {
				return nil, err
			}
			series[i].Boundaries = append(series[i].Boundaries, rs[0].tasks.Boundaries...)
		}
		tasks = append(tasks, source.Tasks(0, drawnTasks)...)
	}
	return figure.PNG(tasks, series)
}
