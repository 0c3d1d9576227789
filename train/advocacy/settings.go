//go:build libtorch

package advocacy

import (
	"errors"
	"fmt"

	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/modelzoo/nn"
	"github.com/moot/moot/train"
)

// Method is a way to train the advocates.
type Method string

// The paper's five methods, and two controls.
const (
	Honest         Method = "honest"          // each advocate argues for its class, on that class's examples
	Advocacy       Method = "advocacy"        // Algorithm 1: each argues for its class on every example
	MultiAttention Method = "multi-attention" // the same network, trained end to end
	Attention      Method = "attention"       // one map, trained end to end
	Random         Method = "random"          // the advocates keep their first weights
	Judge          Method = "judge"           // no advocates
	Cooperative    Method = "cooperative"     // every part descends the mean of Algorithm 1's N+1 losses
)

// Gradient says how the advocates' gradients are found.
type Gradient string

const (
	// Exact differentiates each advocate's own loss, which takes N passes back through the Judge.
	Exact Gradient = "exact"
	// OnePass reuses the Judge's pass for Honest: an example's class gets that example's gradient.
	OnePass Gradient = "one-pass"
	// Sampled lets one random advocate argue each example under Advocacy, with N times the weight.
	Sampled Gradient = "sampled"
)

// Recipe is a set of defaults.
type Recipe string

// The recipes.
const (
	Fast  Recipe = "fast"
	Paper Recipe = "paper"
)

// Flags are the command's settings. The data's place is apart because a run records its hash instead.
type Flags struct {
	Data string `json:"data" help:"data set's name or path (required)"`
	Settings
}

// Settings define a run.
type Settings struct {
	Method Method `json:"method" help:"how advocates learn" choices:"honest,advocacy,multi-attention,attention,random,judge,cooperative"`
	Recipe Recipe `json:"recipe" help:"source of every other default" choices:"fast,paper"`
	train.Settings
	Size       int     `json:"size" help:"mean side to scale pictures to, or steps to resample series to (0: chosen from the data)" min:"0" max:"4096"`
	Limit      int     `json:"limit" help:"use at most this many training examples, and as many for testing (0: all)" min:"0"`
	Validation float64 `json:"validation" help:"share of the training examples to hold out, unless the data has its own" min:"0" max:"0.9"`

	Gradient       Gradient `json:"gradient" help:"how the advocates' gradients are found" choices:"exact,one-pass,sampled"`
	CrossGradient  float64  `json:"cross-gradient" help:"share of the Judge's gradient that an honest advocate gets on other classes' examples" min:"0" max:"1"`
	LabelSmoothing float64  `json:"label-smoothing" help:"share of the Judge's target that is spread over all classes" min:"0" max:"0.9999"`
	AdvocateRate   float64  `json:"advocate-rate" help:"advocates' learning rate, as a multiple of the Judge's" min:"0"`
	L1             float64  `json:"l1" help:"weight of the mean map in each of an advocate's losses" min:"0"`
	Grounding      float64  `json:"grounding" help:"weight of the loss that makes an honest advocate's map peak on its class's evidence" min:"0"`
	Probe          bool     `json:"probe" help:"take grounding's target from a classifier on the encoder, if it is shared, and not from the map itself"`
	FreezeJudge    int      `json:"freeze-judge" help:"stop training the Judge after this many epochs (0: never)" min:"0"`

	RefreshStatistics int  `json:"refresh-statistics" help:"measure BatchNorm's statistics afresh on this many batches before scoring" min:"0"`
	Calibrate         bool `json:"calibrate" help:"scale the final logits to fit the validation examples, if there are any"`

	Maps             nn.Activation `json:"maps" help:"advocates' last function" choices:"sigmoid,relu"`
	SeparateEncoders bool          `json:"separate-encoders" help:"give each advocate an encoder of its own"`
	AdvocateBlocks   int           `json:"advocate-blocks" help:"residual blocks in each stage of the encoder (0: plain convolutions)" min:"0" max:"64"`
	JudgeBlocks      int           `json:"judge-blocks" help:"residual blocks in each stage of the Judge (0: plain convolutions)" min:"0" max:"64"`

	Augmentation
}

// check refuses settings that the method would otherwise ignore.
func (s Settings) check(data *dataset.Data) error {
	switch {
	case s.Batch < 2:
		return errors.New("--batch must be at least 2, for BatchNorm")
	case s.Gradient == OnePass && s.Method != Honest:
		return fmt.Errorf("--gradient %s needs --method %s", OnePass, Honest)
	case s.Gradient == Sampled && s.Method != Advocacy:
		return fmt.Errorf("--gradient %s needs --method %s", Sampled, Advocacy)
	case s.CrossGradient > 0 && s.Method != Honest:
		return fmt.Errorf("--cross-gradient needs --method %s", Honest)
	case s.Grounding > 0 && s.Method != Honest:
		return fmt.Errorf("--grounding needs --method %s", Honest)
	case s.Method == Judge && (s.SeparateEncoders || s.AdvocateBlocks > 0):
		return fmt.Errorf("--method %s has no advocates for --separate-encoders or --advocate-blocks to shape", Judge)
	case s.FreezeJudge > 0 && !s.Method.trainsAdvocates():
		return fmt.Errorf("--freeze-judge would leave --method %s nothing to train", s.Method)
	case s.FreezeJudge >= s.Epochs:
		return fmt.Errorf("--freeze-judge %d comes too late for a run of %d epochs", s.FreezeJudge, s.Epochs)
	case s.Rotate > 0 && len(data.Shape) == 2:
		return errors.New("--rotate is for images, and these are series")
	case s.Patience > 0 && s.Validation == 0 && data.Validation == nil:
		return errors.New("--patience needs validation examples: set it to 0, or raise --validation")
	}
	return nil
}

func (s Settings) judgeFrozen(epoch int) bool { return s.FreezeJudge > 0 && epoch >= s.FreezeJudge }

func (m Method) trainsAdvocates() bool { return m != Random && m != Judge }

// Network returns the network that these settings train on the data.
func (s Settings) Network(data *dataset.Data) advocacy.Config {
	c := advocacy.Paper(len(data.Classes), data.Shape...)
	c.Maps, c.SeparateEncoders, c.AdvocateBlocks, c.JudgeBlocks = s.Maps, s.SeparateEncoders, s.AdvocateBlocks, s.JudgeBlocks
	c.Probe = s.Probe && s.Grounding > 0 && !s.SeparateEncoders
	if s.Method == Attention {
		c.Advocates = 1
	}
	if s.Method == Judge {
		c.Advocates = 0
	}
	return c
}
