package report

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/modelzoo/dataset"
)

type classifierSection struct {
	metrics.Scores
	Classes []classRow
	// Matrix says whether the confusion matrix fits the page; if not, Confusions stands in.
	Matrix      bool
	Confusions  []confusion
	Calibration calibration

	Mistakes, Successes []exhibit
	Evidence            *evidence.Report
	EvidenceCurves      []chart
}

// A verdict is the model's answer for one test example.
type verdict struct {
	truth, predicted int
	confidence       float64
}

func (v verdict) right() bool { return v.truth == v.predicted }

// addClassifier tests an advocacy net. Data that cannot be read costs the page only
// these sections; the reason names paths, so it goes to log alone.
func (p *page) addClassifier(ctx context.Context, file []byte, source string, log io.Writer) error {
	net, err := evaluate.ParseNet(file)
	if err != nil {
		return err
	}
	whole, err := dataset.OpenTest(ctx, source, net.Model)
	if err != nil {
		fmt.Fprintln(log, err)
		p.Notes = append(p.Notes, "The test data could not be read, so the results by class and the evidence are missing. If it has moved, name it with --data.")
		return ctx.Err()
	}
	test, classes := whole.Sample(p.Run.Data.TestExamples, 0), len(net.Classes)
	probabilities, err := net.Probabilities(ctx, test)
	if err != nil {
		return err
	}
	var verdicts []verdict
	for row := range slices.Chunk(probabilities, classes) {
		predicted := metrics.Predicted(row)
		verdicts = append(verdicts, verdict{test.Label(len(verdicts)), predicted, float64(row[predicted])})
	}

	s := &classifierSection{Scores: metrics.Score(probabilities, test.Labels(), classes), Matrix: classes <= widestMatrix}
	p.Classifier = s
	if s.Examples != p.Run.Data.TestExamples || math.Abs(s.Accuracy-p.Run.Scores["accuracy"]) > evaluate.ScoreSlack {
		p.Notes = append(p.Notes, fmt.Sprintf("The test data is not what the run was scored on: its %d examples give %s.", s.Examples, percent(s.Accuracy)))
	}
	s.Classes, s.Confusions = classRows(s.Confusion, net.Classes), commonestConfusions(s.Confusion, net.Classes)
	if s.Calibration, err = calibrate(verdicts); err != nil {
		return err
	}
	g := gallery{net.Maps, net.Model, test}
	if s.Mistakes, err = g.exhibits(ctx, worstMistakes(verdicts)); err != nil {
		return err
	}
	if s.Successes, err = g.exhibits(ctx, firstSuccesses(verdicts, classes)); err != nil || !net.Maps.HasMaps() {
		return err
	}
	if s.Evidence, err = net.Evidence(ctx, whole, evaluate.Data{Source: source}, nil); err != nil {
		fmt.Fprintln(log, err)
		p.Notes = append(p.Notes, "The maps could not be measured; moot eval --evidence says why.")
		return ctx.Err()
	}
	s.EvidenceCurves, err = evidenceCurves(s.Evidence)
	return err
}
