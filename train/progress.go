package train

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/moot/moot/internal/metrics"
)

// How often progress is shown on a terminal, and in a log.
const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 10 * time.Second
)

// Progress shows the loss, the accuracy and the time left: as a bar on a terminal,
// and as plain lines elsewhere. Either way each epoch leaves a line.
type Progress struct {
	out      io.Writer
	bar      *progressbar.ProgressBar // nil off a terminal
	interval time.Duration
	shown    time.Time
}

// NewProgress returns a display for a loop of this many steps.
func NewProgress(out io.Writer, steps int) *Progress {
	p := &Progress{out: out, interval: lineInterval, shown: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.interval = barInterval
		// One spare step keeps the bar alive until Close clears it.
		p.bar = progressbar.NewOptions(steps+1, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(12),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	return p
}

// Hook returns the hook that feeds the display. Errors in showing progress are
// dropped: they are no reason to stop training.
func (p *Progress) Hook() Hook { return Hook{AfterStep: p.afterStep, AfterEpoch: p.afterEpoch} }

// Close takes the bar off the screen.
func (p *Progress) Close() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

func (p *Progress) afterStep(l *Loop) error {
	if time.Since(p.shown) < p.interval {
		return nil
	}
	p.shown = time.Now()
	epoch := fmt.Sprintf("epoch %d/%d", len(l.History)+1, l.Settings.Epochs)
	means := l.Means()
	if p.bar == nil {
		_, _ = fmt.Fprintf(p.out, "%s  step %d/%d  %s  %s left\n", epoch, l.Step, l.Steps(), describe(means), timeLeft(l))
		return nil
	}
	maps.DeleteFunc(means, func(name string, _ float64) bool { return name != Loss && name != "accuracy" }) // to fit 80 columns
	_ = p.bar.Set(l.Step)
	p.bar.Describe(fmt.Sprintf("%s  %s  %s left", epoch, describe(means), timeLeft(l)))
	return nil
}

func (p *Progress) afterEpoch(l *Loop) error {
	p.Close()
	epoch := l.History[len(l.History)-1]
	line := fmt.Sprintf("epoch %d/%d  %s", epoch.Epoch, l.Settings.Epochs, describe(epoch.Train))
	if epoch.Validation != nil {
		line += "  validation " + describe(epoch.Validation)
	}
	_, _ = fmt.Fprintf(p.out, "%s  %s left\n", line, timeLeft(l))
	return nil
}

// timeLeft supposes that the run will not stop early.
func timeLeft(l *Loop) time.Duration {
	seconds := l.Seconds / float64(l.Step) * float64(l.Steps()-l.Step)
	return time.Duration(seconds * float64(time.Second)).Round(time.Second)
}

// describe lists metrics for a person: the loss, then the rest by name.
func describe(values Metrics) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		at := len(parts)
		if name == Loss {
			at = 0
		}
		parts = slices.Insert(parts, at, name+" "+metrics.Format(name, values[name]))
	}
	return strings.Join(parts, "  ")
}
