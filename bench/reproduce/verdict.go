package main

import (
	"fmt"
	"math"
	"strings"
)

// A claim is something that a paper reports, with the checks that it must all pass.
// One without checks was not tested.
type claim struct {
	text, paper string
	checks      []check
}

// A check is a figure, and whether it bears a claim out.
type check struct {
	figure string
	outcome
}

type outcome int

// From the best for a claim to the worst.
const (
	holds outcome = iota
	missing
	unclear
	fails
)

var verdicts = map[outcome]string{
	holds: "**Reproduced**", missing: "Not tested", unclear: "Not reproduced: within the noise", fails: "**Not reproduced**",
}

// above checks that a's mean exceeds b's by more than the seeds explain.
func above(name string, a, b sample) check {
	difference, margin := a.minus(b)
	c := check{label(name, fmt.Sprintf("%+.2f ± %.2f", difference, margin)), unclear}
	switch {
	case math.IsNaN(margin):
		return check{label(name, notRun), missing}
	case difference > margin:
		c.outcome = holds
	case difference < -margin:
		c.outcome = fails
	}
	return c
}

// within checks that a value lies from low to high.
func within(name, format string, value, low, high float64) check {
	c := check{label(name, number(format, value)), fails}
	switch {
	case math.IsNaN(value):
		c.outcome = missing
	case low <= value && value <= high:
		c.outcome = holds
	}
	return c
}

func label(name, figure string) string {
	return strings.TrimSpace(name + " " + strings.Replace(figure, "-", "−", 1))
}

const inPart = "Reproduced in part"

func (c claim) verdict() string {
	if len(c.checks) == 0 {
		return verdicts[missing]
	}
	best, worst := fails, holds
	for _, check := range c.checks {
		best, worst = min(best, check.outcome), max(worst, check.outcome)
	}
	if best == holds && worst > missing {
		return inPart
	}
	return verdicts[worst]
}

func claimsTable(claims []claim) *table {
	t := newTable(4, "Claim", "The paper's figure", "moot's", "Verdict")
	for _, c := range claims {
		var figures []string
		for _, check := range c.checks {
			if check.outcome == holds {
				check.figure = "**" + check.figure + "**"
			}
			figures = append(figures, check.figure)
		}
		t.add(c.text, c.paper, strings.Join(figures, "<br>"), c.verdict())
	}
	return t
}
