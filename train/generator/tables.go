//go:build libtorch

package generator

import (
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/settings"
	"github.com/moot/moot/train/tables"
)

// planTables lays the user's choices over the table generator's own defaults.
func planTables(chosen *settings.Chosen[Settings]) (*train.Job, error) {
	d := tables.Defaults
	s := chosen.Over(Settings{Method: d.Method, Settings: d.Settings, Steps: d.Steps})
	return tables.NewJob(tables.Settings{Task: s.Task, Method: s.Method, Settings: s.Settings, Steps: s.Steps})
}
