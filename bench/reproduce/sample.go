package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/moot/moot/internal/runfolder"
)

const notRun = "not run"

// A sample is one measure over seeds.
type sample struct {
	values   []float64
	diverged int // runs that have no value, because their loss left the finite numbers
}

// A measure reads a figure off a finished run, and gives NaN if it was not recorded.
type measure func(*run) float64

func accuracy(r *run) float64 { return 100 * r.test.Accuracy }
func aupr(r *run) float64     { return 100 * *r.test.AUPR }

func (rs runs) sample(m measure) sample {
	var s sample
	for _, r := range rs {
		if r.Status == runfolder.Diverged {
			s.diverged++
		} else if value := m(r); !math.IsNaN(value) {
			s.values = append(s.values, value)
		}
	}
	return s
}

// mean is NaN for no values.
func (s sample) mean() float64 { return stat.Mean(s.values, nil) }

// String gives the mean and the sample standard deviation.
func (s sample) String() string {
	text := number("%.2f", s.mean())
	if len(s.values) > 1 {
		text += fmt.Sprintf(" ± %.2f", stat.StdDev(s.values, nil))
	}
	switch {
	case s.diverged > 0 && len(s.values) == 0:
		return "diverged"
	case s.diverged > 0:
		return fmt.Sprintf("%s, and %d diverged", text, s.diverged)
	}
	return text
}

// minus returns the difference of two means, and half the width of its 90% interval by
// Welch's method. A difference past that margin is significant at 5%, one-sided.
// The margin is NaN unless each side has two values.
func (s sample) minus(other sample) (difference, margin float64) {
	difference = s.mean() - other.mean()
	if len(s.values) < 2 || len(other.values) < 2 {
		return difference, math.NaN()
	}
	n, m := float64(len(s.values)), float64(len(other.values))
	a, b := stat.Variance(s.values, nil)/n, stat.Variance(other.values, nil)/m
	if a+b == 0 {
		return difference, 0
	}
	freedom := (a + b) * (a + b) / (a*a/(n-1) + b*b/(m-1))
	return difference, distuv.StudentsT{Sigma: math.Sqrt(a + b), Nu: freedom}.Quantile(0.95)
}

func number(format string, value float64) string {
	if math.IsNaN(value) {
		return notRun
	}
	return fmt.Sprintf(format, value)
}
