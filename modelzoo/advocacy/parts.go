package advocacy

import (
	"fmt"

	"github.com/moot/moot/modelzoo/nn"
)

const (
	// features is the number of channels that every feature stack ends with.
	features = 64
	// A stack turns a side of 4m + margin into m. The decoder undoes the encoder's.
	encoderMargin     = 12
	seriesJudgeMargin = 6
)

// fit rounds each side up to 4m + margin with m ≥ 1, and returns the product of the m.
func fit(sides []int, margin int) (padded []int, positions int) {
	positions = 1
	for _, side := range sides {
		m := max(1, (side-margin+3)/4)
		padded = append(padded, 4*m+margin)
		positions *= m
	}
	return padded, positions
}

// advocates maps the input to every advocate's map (the paper's tables 4 and 7).
func advocates(c Config) (shared, own nn.Sequence) {
	branches := make(nn.Branches, c.Advocates)
	for i := range branches {
		name := fmt.Sprint("advocate.", i)
		branches[i] = part{name + ".decoder", c.dims()}.decoder(c.channels())
		if c.SeparateEncoders {
			branches[i] = nn.Sequence{part{name + ".encoder", c.dims()}.encoder(c.channels(), c.AdvocateBlocks), branches[i]}
		}
	}
	if !c.SeparateEncoders {
		shared = part{"encoder", c.dims()}.encoder(c.channels(), c.AdvocateBlocks)
	}
	return shared, nn.Sequence{branches, c.Maps}
}

// judge maps evidence, padded to the returned sides, to logits (tables 3 and 6).
func judge(c Config) (nn.Sequence, []int) {
	p := part{"judge", c.dims()}
	stack, margin, hidden := p.encoder(c.evidenceChannels(), c.JudgeBlocks), encoderMargin, 512
	if p.dims == 1 {
		hidden = 64
		if c.JudgeBlocks == 0 {
			stack, margin = p.seriesJudge(c.evidenceChannels()), seriesJudgeMargin
		}
	}
	sides, positions := fit(c.sides(), margin)
	return nn.Sequence{
		stack,
		nn.Reshape{features * positions},
		nn.Linear{Name: "judge.hidden", In: features * positions, Out: hidden},
		nn.BatchNorm{Name: "judge.hidden.norm", Channels: hidden},
		nn.ReLU,
		nn.Dropout(0.2),
		nn.Linear{Name: "judge.out", In: hidden, Out: c.Classes},
	}, sides
}

// part builds layers under one name, for series or for images.
type part struct {
	name string
	dims int
}

func (p part) encoder(in, blocks int) nn.Sequence {
	if blocks > 0 {
		return p.residualEncoder(in, blocks)
	}
	return nn.Sequence{ // sides for an input of 28:
		p.block("conv1", nn.Conv{In: in, Out: 32, Kernel: 3}),       // 26
		p.block("conv2", nn.Conv{In: 32, Out: 32, Kernel: 3}),       // 24
		nn.MaxPool{Dims: p.dims},                                    // 12
		p.block("conv3", nn.Conv{In: 32, Out: 64, Kernel: 3}),       // 10
		p.block("conv4", nn.Conv{In: 64, Out: features, Kernel: 3}), // 8
		nn.MaxPool{Dims: p.dims},                                    // 4
	}
}

// residualEncoder is table 5. It ends with the same shape as the plain encoder.
func (p part) residualEncoder(in, blocks int) nn.Sequence {
	return nn.Sequence{
		p.stage("stage1", in, 32, blocks),                           // 14
		p.stage("stage2", 32, 64, blocks),                           // 7
		p.block("conv1", nn.Conv{In: 64, Out: 64, Kernel: 2}),       // 6
		p.block("conv2", nn.Conv{In: 64, Out: 64, Kernel: 2}),       // 5
		p.block("conv3", nn.Conv{In: 64, Out: features, Kernel: 2}), // 4
	}
}

// stage is residual blocks and a pooling. The first block changes the width, so it has no skip.
func (p part) stage(name string, in, out, blocks int) nn.Sequence {
	stage := p.block(name+".0", nn.Conv{In: in, Out: out, Kernel: 3, Pad: 1})
	for i := 1; i < blocks; i++ {
		stage = append(stage, nn.Residual(p.block(fmt.Sprint(name, ".", i), nn.Conv{In: out, Out: out, Kernel: 3, Pad: 1})))
	}
	return append(stage, nn.MaxPool{Dims: p.dims})
}

func (p part) seriesJudge(in int) nn.Sequence {
	return nn.Sequence{
		p.block("conv1", nn.Conv{In: in, Out: 64, Kernel: 3}),
		nn.MaxPool{Dims: p.dims},
		p.block("conv2", nn.Conv{In: 64, Out: features, Kernel: 3}),
		nn.MaxPool{Dims: p.dims},
	}
}

func (p part) decoder(out int) nn.Sequence {
	w := [...]int{32, 16, 8, 4, 2}
	if p.dims == 1 {
		w = [...]int{32, 32, 64, 64, 64}
	}
	return nn.Sequence{ // sides for an input of 4:
		p.block("up1", nn.Conv{In: features, Out: w[0], Kernel: 3, Transposed: true}),        // 6
		p.block("up2", nn.Conv{In: w[0], Out: w[1], Kernel: 2, Stride: 2, Transposed: true}), // 12
		p.block("up3", nn.Conv{In: w[1], Out: w[2], Kernel: 2, Stride: 2, Transposed: true}), // 24
		p.block("up4", nn.Conv{In: w[2], Out: w[3], Kernel: 5, Transposed: true}),            // 28
		p.normed("mix", nn.Conv{In: w[3], Out: w[4], Kernel: 3, Pad: 1}),
		p.conv("out", nn.Conv{In: w[4], Out: out, Kernel: 1, HasBias: true}),
	}
}

// block is a convolution, BatchNorm and ReLU.
func (p part) block(name string, c nn.Conv) nn.Sequence { return append(p.normed(name, c), nn.ReLU) }

func (p part) normed(name string, c nn.Conv) nn.Sequence {
	c = p.conv(name, c)
	return nn.Sequence{c, nn.BatchNorm{Name: c.Name + ".norm", Channels: c.Out}}
}

func (p part) conv(name string, c nn.Conv) nn.Conv {
	c.Name, c.Dims, c.Stride = p.name+"."+name, p.dims, max(c.Stride, 1)
	return c
}
