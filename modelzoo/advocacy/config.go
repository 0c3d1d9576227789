package advocacy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/moot/moot/modelzoo/nn"
)

// Kind is the kind of a run folder that holds an advocacy net.
const Kind = "advocacy"

// Limits on a network. They keep a mistyped setting or a damaged run folder
// from exhausting memory.
const (
	MaxClasses  = 1000
	MaxBlocks   = 64      // residual blocks in a stage
	MaxEvidence = 1 << 24 // values that the Judge reads for one example
	MaxParams   = 1 << 28 // a gibibyte of float32
)

// Config describes an advocacy net. Run folders store it.
type Config struct {
	// Input is one example's shape: [channels, height, width] or [channels, time].
	Input   []int `json:"input" toml:"input"`
	Classes int   `json:"classes" toml:"classes"`
	// Advocates is Classes, 1 for the Attention Net, or 0 for the Judge alone.
	Advocates int `json:"advocates" toml:"advocates"`
	// SeparateEncoders gives each advocate an encoder of its own.
	SeparateEncoders bool `json:"separate_encoders" toml:"separate_encoders"`
	// AdvocateBlocks and JudgeBlocks are the residual blocks in each of two
	// stages. Zero gives the paper's plain convolutions.
	AdvocateBlocks int `json:"advocate_blocks" toml:"advocate_blocks"`
	JudgeBlocks    int `json:"judge_blocks" toml:"judge_blocks"`
	// Probe adds the parameters of [Net.Probe]. It needs a shared encoder.
	Probe bool `json:"probe,omitempty" toml:"probe,omitempty"`
	// Maps is the advocates' last function: nn.Sigmoid or nn.ReLU.
	Maps nn.Activation `json:"maps" toml:"maps"`
}

// Paper returns the paper's network, with sigmoid maps, for examples of this shape.
func Paper(classes int, input ...int) Config {
	return Config{Input: input, Classes: classes, Advocates: classes, Maps: nn.Sigmoid}
}

// MapShape is the shape of one example's maps: [advocates, channels, sides...].
func (c Config) MapShape() []int { return append([]int{c.Advocates}, c.Input...) }

func (c Config) dims() int     { return len(c.Input) - 1 }
func (c Config) channels() int { return c.Input[0] }
func (c Config) sides() []int  { return c.Input[1:] }

// evidenceChannels is the width of the Judge's input.
func (c Config) evidenceChannels() int { return max(c.Advocates, 1) * c.channels() }

func (c Config) check() error {
	switch {
	case c.dims() != 1 && c.dims() != 2, slices.Min(c.Input) < 1:
		return fmt.Errorf("input shape %v is neither [channels, height, width] nor [channels, time]", c.Input)
	case c.Classes < 2 || c.Classes > MaxClasses:
		return fmt.Errorf("an advocacy net takes 2 to %d classes, not %d", MaxClasses, c.Classes)
	case c.Advocates != 0 && c.Advocates != 1 && c.Advocates != c.Classes:
		return fmt.Errorf("%d classes take 0, 1 or %[1]d advocates, not %d", c.Classes, c.Advocates)
	case min(c.AdvocateBlocks, c.JudgeBlocks) < 0 || max(c.AdvocateBlocks, c.JudgeBlocks) > MaxBlocks:
		return fmt.Errorf("residual blocks must number 0 to %d, not %d (advocates) and %d (Judge)",
			MaxBlocks, c.AdvocateBlocks, c.JudgeBlocks)
	case c.Probe && (c.Advocates == 0 || c.SeparateEncoders):
		return errors.New("a probe needs advocates that share an encoder")
	case c.Advocates > 0 && c.Maps != nn.Sigmoid && c.Maps != nn.ReLU:
		return fmt.Errorf("maps are %q or %q, not %q", nn.Sigmoid, nn.ReLU, c.Maps)
	}
	evidence := float64(max(c.Advocates, 1)) // a float cannot overflow
	for _, n := range c.Input {
		evidence *= float64(n)
	}
	if evidence > MaxEvidence {
		return fmt.Errorf("%d advocates on inputs of shape %v give the Judge %.0f values an example, over the limit of %d: use smaller inputs",
			c.Advocates, c.Input, evidence, MaxEvidence)
	}
	return nil
}
