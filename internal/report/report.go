// Package report writes one self-contained HTML page about a run. The page has no
// script and fetches nothing: charts and pictures are embedded as data URLs.
package report

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for go:embed
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moot/moot/export"
	"github.com/moot/moot/internal/metrics"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/generator"
)

// A page is everything that page.html shows. It holds no path, since people pass pages on.
type page struct {
	Name       string
	Run        *runfolder.Run
	Notes      []string // what is missing or doubtful, and why
	Scores     []entry
	Curves     []chart
	Classifier *classifierSection
	Generator  *generatorSection
	Settings   []entry
}

type entry struct{ Name, Value string }

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string
)

// HTML returns the page for the run in dir. A data source other than "" stands in
// for the run's own. What the page has to leave out is explained on log.
func HTML(ctx context.Context, dir, source string, log io.Writer) ([]byte, error) {
	run, err := runfolder.Read(dir)
	if err != nil {
		return nil, err
	}
	p, err := describe(run, dir)
	if err != nil {
		return nil, err
	}
	switch run.Status {
	case runfolder.Unfinished:
		p.Notes = append(p.Notes, "The run is unfinished, so it has no test results yet.")
	case runfolder.Diverged:
		p.Notes = append(p.Notes, "The run diverged: "+run.Reason+".")
	default:
		if err := p.addResults(ctx, dir, source, log); err != nil {
			return nil, err
		}
	}
	for _, note := range p.Notes {
		fmt.Fprintln(log, note)
	}
	return p.render()
}

// describe fills in what any run has.
func describe(run *runfolder.Run, dir string) (*page, error) {
	path, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &page{Name: filepath.Base(path), Run: run}
	for _, name := range slices.Sorted(maps.Keys(run.Scores)) {
		p.Scores = append(p.Scores, entry{title(name), metrics.Format(name, run.Scores[name])})
	}
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(run.Settings, &settings); err != nil {
		return nil, fmt.Errorf("the settings in %s are damaged: %w", dir, err)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		p.Settings = append(p.Settings, entry{name, strings.Trim(string(settings[name]), `"`)})
	}
	history, err := run.Metrics()
	if err != nil {
		return nil, err
	}
	p.Curves, err = trainingCurves(history)
	return p, err
}

// addResults exports the run's model and tests it.
func (p *page) addResults(ctx context.Context, dir, source string, log io.Writer) error {
	file, err := export.Run(dir)
	if err != nil {
		return err
	}
	switch p.Run.Kind {
	case generator.Family:
		p.Generator, err = newGeneratorSection(ctx, file, p.Run.Data)
	case advocacy.Kind:
		err = p.addClassifier(ctx, file, cmp.Or(source, p.Run.Data.Source()), log)
	}
	return err
}

func (p *page) render() ([]byte, error) {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"percent": percent,
		"style":   func() template.CSS { return template.CSS(styleText) },
	}).Parse(pageText)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = layout.Execute(&html, p)
	return html.Bytes(), err
}

func title(metric string) string { return strings.ReplaceAll(metric, "_", " ") }

// percent shows a share, or a dash for 0 out of 0.
func percent(share float64) string {
	if math.IsNaN(share) {
		return "–"
	}
	return metrics.Format("accuracy", share)
}

func dataURL(mediaType string, file []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(file))
}
