package generator

import (
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/train"
	"github.com/moot/moot/train/tables"
)

// Values of Settings.Method.
const (
	Supervised = tables.Supervised
	Reinforce  = tables.Reinforce
)

// Tables is the task of the table generator, which has a scheme of its own.
const Tables = "tables"

// Settings define a run.
type Settings struct {
	Task   string `json:"task" help:"tasks to learn from" choices:"gaussian,line,tables"`
	Method string `json:"method" help:"back-propagation alone, or with REINFORCE" choices:"supervised,reinforce"`
	train.Settings
	Steps int `json:"steps" help:"steps in an epoch" min:"1" max:"1000000"`
	PlaneSettings
}

// PlaneSettings apply to the paper's tasks only.
type PlaneSettings struct {
	Network    generator.Architecture `json:"network" help:"the paper's flat network, or one that ignores row order" choices:"paper,set"`
	Width      int                    `json:"width" help:"units in each hidden layer" min:"1" max:"4096"`
	FixedTasks int                    `json:"fixed-tasks" help:"train on this many tasks over and over; the paper has 500 (0: fresh ones at every step)" min:"0"`
	Margin     float64                `json:"margin" help:"margin of the hinge loss; the paper prints 0" min:"0" max:"10"`
	Pretrain   float64                `json:"pretrain" help:"share of the run before REINFORCE starts" min:"0" max:"1"`
	Samples    int                    `json:"samples" help:"boundaries that REINFORCE draws for each task" min:"1" max:"1000000"`
}

// Defaults were chosen on the validation tasks.
var Defaults = Settings{
	Task:   string(generator.Gaussian),
	Method: Reinforce,
	Settings: train.Settings{
		Seed: 1, Epochs: 12, Batch: 64,
		Optimizer: train.Adam, LR: 0.002, Schedule: train.Cosine, Momentum: 0.9, Clip: 1,
		Keep: train.KeepLast,
	},
	Steps:         500,
	PlaneSettings: PlaneSettings{Network: generator.Paper, Width: 128, Margin: 1, Pretrain: 0.5, Samples: 1000},
}

// reinforces reports whether a step is REINFORCE's: every other one, once pretraining is over.
func (s Settings) reinforces(step int) bool {
	return s.Method == Reinforce && step%2 == 1 && float64(step) >= s.Pretrain*float64(s.Epochs)*float64(s.Steps)
}
