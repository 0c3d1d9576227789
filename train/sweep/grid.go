// Package sweep trains a grid of runs, and leaves a small result file for each.
//
// The result files are the only state: a sweep resumes by skipping the cells that
// have one, and machines share a sweep by taking every Nth cell.
package sweep

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/moot/moot/train/settings"
)

// MaxCells is far above any real sweep, and stops a mistyped one from exhausting memory.
const MaxCells = 100_000

// Cell is one run of a sweep.
type Cell struct {
	Scheme string            // the subcommand of moot train
	Flags  map[string]string // as the file has them, by name
}

var unsafeInNames = regexp.MustCompile(`[^A-Za-z0-9.]+`)

// Name is a file name that changes with any of the cell's settings, and with nothing else.
func (c Cell) Name() string {
	parts := []string{c.Scheme}
	for _, key := range []string{"data", "task", "method", "seed"} {
		if value, ok := c.Flags[key]; ok {
			last := value[strings.LastIndex(strings.TrimRight(value, "/"), "/")+1:]
			parts = append(parts, fmt.Sprintf("%.40s", unsafeInNames.ReplaceAllString(last, "-")))
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", c.Flags)) // fmt sorts the keys
	return fmt.Sprintf("%s_%x", strings.Join(parts, "_"), sum[:6])
}

// Expand turns a sweep file's table into its cells, in a fixed order and without repeats.
// Each key is a flag of moot train, and a list of values is an axis. Every [[grid]]
// is laid over the keys at the top, which are the only grid if there is none.
func Expand(shared map[string]any) ([]Cell, error) {
	if len(shared) == 0 {
		return nil, errors.New("it has no settings")
	}
	grids, isList := shared["grid"].([]any)
	if !isList {
		grids = []any{shared["grid"]} // [grid], or none
	}

	var cells []Cell
	seen := map[string]bool{}
	for _, grid := range grids {
		own, isTable := grid.(map[string]any)
		if !isTable && grid != nil {
			return nil, errors.New("grid must be a table, written [[grid]]")
		}
		axes := map[string]any{"scheme": "advocacy"}
		maps.Copy(axes, shared)
		delete(axes, "grid")
		maps.Copy(axes, own)
		points, err := product(axes, MaxCells-len(cells))
		if err != nil {
			return nil, err
		}
		for _, flags := range points {
			cell := Cell{flags["scheme"], flags}
			delete(flags, "scheme")
			if name := cell.Name(); !seen[name] {
				seen[name], cells = true, append(cells, cell)
			}
		}
	}
	return cells, nil
}

// product returns every combination of the axes' values, the last key in the alphabet varying fastest.
func product(axes map[string]any, limit int) ([]map[string]string, error) {
	points := []map[string]string{{}}
	for _, key := range slices.Sorted(maps.Keys(axes)) {
		values, isList := axes[key].([]any)
		if !isList {
			values = []any{axes[key]}
		}
		if len(values) == 0 {
			return nil, fmt.Errorf("%s is an empty list", key)
		}
		if len(points)*len(values) > limit {
			return nil, fmt.Errorf("it has more than %d cells", MaxCells)
		}
		var wider []map[string]string
		for _, point := range points {
			for _, value := range values {
				text, err := settings.Text(value)
				if err != nil {
					return nil, fmt.Errorf("%q: %w", key, err)
				}
				next := maps.Clone(point)
				next[key] = text
				wider = append(wider, next)
			}
		}
		points = wider
	}
	return points, nil
}
