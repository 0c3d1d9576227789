//go:build unix

// Tables times fitting and predicting in process, beside scikit-learn's random
// forest on the same table, and prints Markdown. `make bench` runs it.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/moot/moot/bench/internal/measure"
	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/fit"
)

const (
	smallRows, smallColumns = 500, 20
	largeRows, largeColumns = 100_000, 50
)

func main() {
	python := flag.String("python", "python3", "a Python that has scikit-learn")
	script := flag.String("peer", "bench/peers/forest.py", "the scikit-learn side")
	large := flag.Bool("large", true, "also fit a table of 100,000 rows")
	flag.Parse()
	log.SetFlags(0)
	if err := compare(*python, *script); err != nil {
		log.Fatal(err)
	}
	if *large {
		if err := fitLarge(); err != nil {
			log.Fatal(err)
		}
	}
}

type table struct {
	Rows   [][]float64
	Labels []string
}

// newTable returns normal columns, and two classes that no line separates.
func newTable(rows, columns int) table {
	rng := rand.New(rand.NewPCG(1, 2))
	var t table
	for range rows {
		x := make([]float64, columns)
		for j := range x {
			x[j] = rng.NormFloat64()
		}
		t.Rows, t.Labels = append(t.Rows, x), append(t.Labels, fmt.Sprint(x[0]*x[1]+x[2]+rng.NormFloat64()/2 > 0))
	}
	return t
}

// fit makes a classifier from the table's first rows.
func (t table) fit(rows int) (*fit.Classifier, error) {
	return fit.Numbers(context.Background(), nil, t.Rows[:rows], t.Labels[:rows], fit.Options{})
}

// median returns the median seconds of this many calls.
func median(calls int, call func(i int) error) (float64, error) {
	seconds := make([]float64, calls)
	for i := range seconds {
		start := time.Now()
		if err := call(i); err != nil {
			return 0, err
		}
		seconds[i] = time.Since(start).Seconds()
	}
	return measure.Median(seconds), nil
}

// compare times both sides on one core, which is all that the default forest uses.
func compare(python, script string) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	t := newTable(smallRows, smallColumns)
	forest, err := timeForest(python, script, t)
	if err != nil {
		return err
	}
	classifier, err := t.fit(smallRows)
	if err != nil {
		return err
	}
	model, err := classifier.Model()
	if err != nil {
		return err
	}
	row := infer.Row{}
	for j, name := range model.Columns() {
		row[name] = t.Rows[0][j]
	}

	fmt.Printf("| %d×%d, one thread | moot | Forest, scikit-learn %s | Ratio |\n|---|--:|--:|--:|\n", smallRows, smallColumns, forest.Version)
	for _, c := range []struct {
		name  string
		calls int
		call  func(i int) error
		peer  float64
	}{
		{"Fit", 101, func(int) error { _, err := t.fit(smallRows); return err }, forest.Fit},
		// The engine makes a plan for each size of table that it meets.
		{"Fit, a size not met before", 31, func(i int) error { _, err := t.fit(smallRows - 1 - i); return err }, forest.Fit},
		{"Predict a row", 10_001, func(int) error { _, err := model.ClassifyRow(context.Background(), row); return err }, forest.Predict},
	} {
		seconds, err := median(c.calls, c.call)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.3g ms | %.3g ms | %.1f× |\n", c.name, 1e3*seconds, 1e3*c.peer, c.peer/seconds)
	}
	return nil
}

type forestTimes struct {
	Version      string
	Fit, Predict float64
}

func timeForest(python, script string, t table) (times forestTimes, err error) {
	question, err := json.Marshal(t)
	if err != nil {
		return times, err
	}
	peer := exec.Command(python, script)
	peer.Stdin, peer.Stderr = bytes.NewReader(question), os.Stderr
	answer, err := peer.Output()
	if err != nil {
		return times, fmt.Errorf("running the scikit-learn peer: %w", err)
	}
	err = json.Unmarshal(answer, &times)
	return times, err
}

func fitLarge() error {
	t := newTable(largeRows, largeColumns)
	seconds, err := median(1, func(int) error { _, err := t.fit(largeRows); return err })
	if err != nil {
		return err
	}
	peak, err := measure.OwnPeakMB()
	if err != nil {
		return err
	}
	fmt.Printf("\n%d×%d fits in %.1f s; the process, which also holds the table, peaks at %.0f MB.\n", largeRows, largeColumns, seconds, peak)
	return nil
}
