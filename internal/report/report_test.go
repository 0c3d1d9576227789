package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/internal/evidence/evidencetest"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/dataset/datasettest"
	"github.com/moot/moot/modelzoo/generator"
)

func write(t *testing.T, dir, source string) string {
	t.Helper()
	html, err := HTML(t.Context(), dir, source, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return string(html)
}

func checkSections(t *testing.T, html, want string) {
	t.Helper()
	var sections []string
	for _, rest := range strings.Split(html, `<section id="`)[1:] {
		sections = append(sections, rest[:strings.Index(rest, `"`)])
	}
	if got := strings.Join(sections, " "); got != want {
		t.Errorf("the sections are %s, want %s", got, want)
	}
}

func generatorRun(t *testing.T, end func(*runfolder.Writer, runfolder.Result) error) string {
	t.Helper()
	config := generator.Config{Architecture: generator.Set, Width: 4}
	net, err := generator.New(config)
	if err != nil {
		t.Fatal(err)
	}
	run := runfolder.Run{Kind: generator.Family, Data: runfolder.Data{Name: "line", TestExamples: 3}}
	return evidencetest.WriteRun(t, run, config, net.Params(), end)
}

func TestARunGetsTheSectionsOfItsState(t *testing.T) {
	for _, c := range []struct {
		end            func(*runfolder.Writer, runfolder.Result) error
		sections, text string
	}{
		{func(w *runfolder.Writer, r runfolder.Result) error { return w.Finish(r, nil) }, "curves boundaries settings", "<td>100.00%</td>"},
		{func(w *runfolder.Writer, _ runfolder.Result) error { return w.Diverge("loss <b>") }, "curves settings", "diverged: loss &lt;b&gt;"},
		{func(*runfolder.Writer, runfolder.Result) error { return nil }, "curves settings", "no test results yet"},
	} {
		html := write(t, generatorRun(t, c.end), "")
		checkSections(t, html, c.sections)
		if !strings.Contains(html, c.text) {
			t.Errorf("the page lacks %q", c.text)
		}
	}
}

func TestMovedDataCostsOnlyItsSectionsAndLeaksNoPath(t *testing.T) {
	gone := t.TempDir() + "/private/bands"
	dir := evidencetest.AdvocacyRun(t, []string{"a", "b", "c"}, 0, runfolder.Data{Name: "bands", Path: gone, TestExamples: 6})
	html := write(t, dir, "")
	checkSections(t, html, "curves settings")
	if strings.Contains(html, "private") || !strings.Contains(html, "--data") {
		t.Error("the page shows the data's path, or does not say what to do")
	}
	for examples, changed := range map[int]bool{6: false, 3: true} {
		html = write(t, dir, datasettest.WriteIDX(t, 3, examples))
		checkSections(t, html, "curves confusion classes calibration mistakes gallery settings")
		if strings.Contains(html, "not what the run was scored on") != changed {
			t.Errorf("with %d test examples of 6, the page is wrong about whether the data changed", examples)
		}
	}
}

func TestScoresByClass(t *testing.T) {
	matrix, names := [][]int{{8, 2, 0}, {4, 6, 0}, {1, 0, 0}}, []string{"a", "b", "c"}
	var got []string
	for _, row := range classRows(matrix, names) {
		got = append(got, fmt.Sprint(row.Examples, []string{percent(row.Precision), percent(row.Recall), percent(row.F1)}))
	}
	if want := []string{"10 [61.54% 80.00% 69.57%]", "10 [75.00% 60.00% 66.67%]", "1 [– 0.00% 0.00%]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := commonestConfusions(matrix, names), []confusion{{"b", "a", 4}, {"a", "b", 2}, {"c", "a", 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestManyClassesGetAListForAMatrix(t *testing.T) {
	var labels []string
	for i := range widestMatrix + 1 {
		labels = append(labels, fmt.Sprint(i))
	}
	dir := evidencetest.AdvocacyRun(t, labels, 0, runfolder.Data{Path: datasettest.WriteIDX(t, 3, 3)})
	if html := write(t, dir, ""); strings.Contains(html, `class="matrix"`) || !strings.Contains(html, "51 classes are too many") {
		t.Error("the page has a matrix of 51 classes")
	}
}

func TestCalibrationAndChoiceOfExamples(t *testing.T) {
	verdicts := []verdict{{0, 1, 0.55}, {1, 1, 0.55}, {0, 1, 0.9}, {1, 1, 1}, {0, 0, 0.95}}
	c, err := calibrate(verdicts)
	if want := (0.1 + 0.85) / 5; err != nil || math.Abs(c.Error-want) > 1e-12 || len(c.Bins) != 2 || c.Bins[1].Examples != 3 {
		t.Errorf("got the error %g in %+v, %v; want %g", c.Error, c.Bins, err, want)
	}
	if got := fmt.Sprint(worstMistakes(verdicts), firstSuccesses(verdicts, 3)); got != "[2 0] [4 1]" {
		t.Errorf("the mistakes and successes are %s", got)
	}
}

func TestEveryLengthOfRunGetsEpochTicks(t *testing.T) {
	for _, epochs := range []float64{1, 2, 7, 24, 299, 100_000} {
		if ticks := wholeTicks(1, epochs); len(ticks) < int(min(epochs, 2)) || len(ticks) > 6 {
			t.Errorf("%g epochs get %v", epochs, ticks)
		}
	}
}
