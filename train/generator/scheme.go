//go:build libtorch

package generator

import (
	"context"
	"fmt"
	"reflect"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/settings"
)

// Scheme is the command "moot train generator".
var Scheme = train.Scheme[Settings]{
	Name:  "generator",
	Short: "Train a network that reads a data set and emits its classifier",
	Long: `Train a network that reads a data set and emits its classifier.

The defaults shown are those of the gaussian and line tasks. --task tables has
its own, and takes none of the flags from --network to --samples.`,
	Example: `  moot train generator --task gaussian --out runs/generator
  moot train generator --task line --network set --method supervised --out runs/line
  moot train generator --task tables --out runs/tables`,
	Defaults: Defaults,
	Plan:     plan,
}

func plan(_ context.Context, chosen *settings.Chosen[Settings]) (*train.Job, error) {
	s := chosen.Over(Defaults)
	if s.Task != Tables {
		return NewJob(s)
	}
	for field := range reflect.TypeFor[PlaneSettings]().Fields() {
		if name := field.Tag.Get("json"); chosen.Has(name) {
			return nil, exit.Usagef("--%s does not apply to --task %s", name, Tables)
		}
	}
	return planTables(chosen)
}

// maxBatch holds a step's memory, about 300 kB a task, near a gigabyte.
const maxBatch = 4096

// NewJob returns the run that s describes, on Gaussian or line tasks.
func NewJob(s Settings) (*train.Job, error) {
	kind, err := generator.ParseKind(s.Task)
	if err != nil {
		return nil, err
	}
	if s.Batch > maxBatch {
		return nil, exit.Usagef("--batch is at most %d tasks, not %d", maxBatch, s.Batch)
	}
	config := generator.Config{Architecture: s.Network, Width: s.Width}
	net, err := generator.New(config)
	if err != nil {
		return nil, err
	}
	supply := "fresh"
	if s.FixedTasks > 0 {
		supply = fmt.Sprint(s.FixedTasks, " fixed")
	}
	return &train.Job{
		Kind:          generator.Family,
		Network:       config,
		Data:          runfolder.Data{Name: s.Task, TestExamples: generator.TestTasks},
		Settings:      s,
		Summary:       fmt.Sprintf("generator: %s network, %s %s tasks, method %s", s.Network, supply, kind, s.Method),
		StepsPerEpoch: s.Steps,
		LossLimit:     lossLimit,
		Params:        net.Params(),
		NewTrainer:    func(model *train.Model) train.Trainer { return newTrainer(s, kind, net, model) },
	}, nil
}
