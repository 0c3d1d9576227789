package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const docs = "../../docs"

func mustRead(t *testing.T, results string) *study {
	t.Helper()
	s, err := readStudy(results)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestThePagesShowTheCommittedResults(t *testing.T) {
	s := mustRead(t, "results")
	for name, tables := range s.pages() {
		page, err := os.ReadFile(filepath.Join(docs, name))
		if err != nil {
			t.Fatal(err)
		}
		filled, err := fill(string(page), tables)
		if diff := cmp.Diff(string(page), filled); err != nil || diff != "" {
			t.Errorf("%s is out of date; run make figures: %v\n%s", name, err, diff)
		}
	}
	for name, draw := range s.figures() {
		if picture, err := draw(); err != nil || picture == nil {
			t.Errorf("%s was not drawn: %v", name, err)
		}
	}
}

func TestEveryCellHasOneCommittedResult(t *testing.T) {
	s := mustRead(t, "results")
	files, _ := fs.Glob(plans, "sweeps/*.toml")
	if len(files) != len(s.sweeps()) {
		t.Errorf("the study does not read all of %v", files)
	}
	for name, rs := range s.sweeps() {
		cells, err := readCells(name)
		stored, _ := filepath.Glob(filepath.Join("results", name, "*[0-9a-f].json"))
		if err != nil || len(*rs) != len(cells) || len(stored) != len(cells) {
			t.Errorf("%s has %d cells, %d results for them and %d in all (%v)", name, len(cells), len(*rs), len(stored), err)
		}
	}
}

func TestWithoutResultsNothingIsClaimed(t *testing.T) {
	s := mustRead(t, t.TempDir())
	for _, c := range slices.Concat(s.advocacyClaims(), s.generatorClaims()) {
		if c.verdict() != verdicts[missing] {
			t.Errorf("%s: %s", c.text, c.verdict())
		}
	}
	for _, tables := range s.pages() {
		for name, table := range tables {
			if text := table.String(); !strings.Contains(text, notRun) || strings.Contains(text, "NaN") {
				t.Errorf("%s is\n%s", name, text)
			}
		}
	}
	for name, draw := range s.figures() {
		if picture, err := draw(); err != nil || picture != nil {
			t.Errorf("%s was drawn: %v", name, err)
		}
	}
}

func TestVerdicts(t *testing.T) {
	high, low, wide := sample{values: []float64{10, 11, 13}}, sample{values: []float64{7, 7.5, 8, 8.2}}, sample{values: []float64{2, 9, 16}}
	// SciPy: ttest_ind(high, low, equal_var=False).confidence_interval(0.9)
	if difference, margin := high.minus(low); math.Abs(difference-margin-1.2349740) > 1e-6 || math.Abs(difference+margin-6.0816927) > 1e-6 {
		t.Errorf("got %v ± %v", difference, margin)
	}
	for _, c := range []struct {
		checks []check
		want   string
	}{
		{[]check{above("", high, low), within("", "%v", 1, 0, 1)}, verdicts[holds]},
		{[]check{above("", high, low), above("", high, wide)}, inPart},
		{[]check{above("", high, wide)}, verdicts[unclear]},
		{[]check{above("", high, wide), above("", low, high)}, verdicts[fails]},
		{[]check{within("", "%v", 1.1, 0, 1)}, verdicts[fails]},
		{[]check{above("", high, low), above("", high, sample{values: []float64{1}, diverged: 2})}, verdicts[missing]},
	} {
		if got := (claim{checks: c.checks}).verdict(); got != c.want {
			t.Errorf("%v gives %q, want %q", c.checks, got, c.want)
		}
	}
	if got := fmt.Sprint(sample{values: []float64{1, 3}, diverged: 1}); got != "2.00 ± 1.41, and 1 diverged" {
		t.Errorf("got %s", got)
	}
}

func TestSplitsShareNoRowAndHaveEveryClass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var classes [][][]string
		for class, count := range rapid.SliceOfN(rapid.IntRange(leastClassRows, 2000), 2, 5).Draw(t, "counts") {
			classes = append(classes, nil)
			for i := range count {
				classes[class] = append(classes[class], []string{fmt.Sprint(class, " ", i)})
			}
		}
		size := rapid.SampledFrom(trainingSizes).Draw(t, "size")
		s := stratify(classes, size, rapid.Uint64().Draw(t, "seed"))
		seen := map[string]bool{}
		for _, side := range []rows{s.Train, s.Test} {
			if len(slices.Compact(slices.Clone(side.Labels))) != len(classes) {
				t.Fatalf("a side lacks a class: %v", side.Labels)
			}
			for i, row := range side.Cells {
				if seen[row[0]] || !strings.HasPrefix(row[0], fmt.Sprint(side.Labels[i], " ")) {
					t.Fatalf("the row %v is repeated or mislabelled", row)
				}
				seen[row[0]] = true
			}
		}
		if want := min(size, len(slices.Concat(classes...))/2); math.Abs(float64(len(s.Train.Cells)-want)) > float64(len(classes)) {
			t.Fatalf("%d training rows, want about %d", len(s.Train.Cells), want)
		}
	})
}

func TestRealTablesAreScoredOnceOrSkippedByName(t *testing.T) {
	data, results := t.TempDir(), t.TempDir()
	var iris strings.Builder
	for i := range 60 {
		fmt.Fprintf(&iris, "%d,%d,%d.5,%d,%s\n", i%7, i%5, 10*(i%3)+i%2, i%11, []string{"z", "a", "m"}[i%3])
	}
	if err := os.CopyFS(data, fstest.MapFS{"tables/iris.csv": {Data: []byte(iris.String())}}); err != nil {
		t.Fatal(err)
	}
	calls := 0
	guessing := func(_ context.Context, splits []split) (scores []map[string][]float32, _ error) {
		calls++
		for _, s := range splits {
			scores = append(scores, map[string][]float32{"forest": make([]float32, 3*len(s.Test.Labels))})
		}
		return scores, nil
	}
	var log strings.Builder
	for _, w := range []io.Writer{&log, io.Discard} {
		if err := (measurer{ctx: t.Context(), log: w}).realTables(mustRead(t, results), data, guessing); err != nil {
			t.Fatal(err)
		}
	}
	tables := mustRead(t, results).tables
	if moot, peer := meanAUC(tables, 50, "moot"), meanAUC(tables, 50, "forest"); moot < 0.99 || peer != 0.5 || calls != 1 {
		t.Errorf("after %d calls of the peer, moot scores %v and guessing %v", calls, moot, peer)
	}
	if !strings.Contains(log.String(), "skipped: "+filepath.Join(data, "tables", "wine.csv")) {
		t.Errorf("the log is\n%s", &log)
	}
}
