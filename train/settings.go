package train

import "math"

// Settings are those that every scheme has. A scheme embeds them in its own.
type Settings struct {
	Seed        uint64   `json:"seed" help:"seed of the weights and of every random draw"`
	Epochs      int      `json:"epochs" help:"most epochs to train for" min:"1" max:"100000"`
	Batch       int      `json:"batch" help:"examples in a step" min:"1" max:"65536"`
	Optimizer   string   `json:"optimizer" help:"update rule" choices:"adam,sgd"`
	LR          float64  `json:"lr" help:"learning rate, at the schedule's peak" min:"0"`
	Schedule    Schedule `json:"schedule" help:"course of the learning rate" choices:"constant,one-cycle,cosine"`
	Momentum    float64  `json:"momentum" help:"SGD's momentum, or Adam's beta1" min:"0" max:"0.9999"`
	WeightDecay float64  `json:"weight-decay" help:"share of each weight lost in a step, per unit of learning rate" min:"0"`
	Clip        float64  `json:"clip" help:"greatest norm of a step's gradient (0: no limit)" min:"0"`
	Patience    int      `json:"patience" help:"stop after this many epochs without a lower validation loss (0: never)" min:"0"`
	Keep        string   `json:"keep" help:"weights to keep, best being those of the lowest validation loss" choices:"best,last"`
}

// Common returns s. A struct that embeds Settings gains this method.
func (s Settings) Common() Settings { return s }

// Values of Settings.Optimizer and Settings.Keep.
const (
	Adam     = "adam"
	SGD      = "sgd"
	KeepBest = "best"
	KeepLast = "last"
)

// Options say where and how a run is carried out. They may change when it is resumed.
type Options struct {
	Out               string  `json:"out" help:"run folder to write (required)"`
	Resume            bool    `json:"resume" help:"go on with the run in the folder, start it if it is missing, and keep it if it is finished"`
	Device            string  `json:"device" help:"cpu, cuda or cuda:N (default: a resumed run's, or cpu)"`
	Threads           int     `json:"threads" help:"CPU threads (default: a resumed run's, or every core)" min:"0" max:"1024"`
	CheckpointSeconds float64 `json:"checkpoint-seconds" help:"time between checkpoints" min:"0"`
}

// DefaultOptions lose at most a quarter of a minute to a crash.
var DefaultOptions = Options{CheckpointSeconds: 15}

// Schedule is the course of the learning rate over a run.
type Schedule string

// The schedules. OneCycle is two straight lines: up to the peak, and down to 0.
const (
	Constant Schedule = "constant"
	OneCycle Schedule = "one-cycle"
	Cosine   Schedule = "cosine"
)

// warmUp is the share of a OneCycle run that comes before the peak.
const warmUp = 0.2

// At returns the share of the peak rate to use when this share of the run is done.
func (s Schedule) At(done float64) float64 {
	switch s {
	case OneCycle:
		return min(done/warmUp, (1-done)/(1-warmUp))
	case Cosine:
		return (1 + math.Cos(math.Pi*done)) / 2
	default:
		return 1
	}
}
