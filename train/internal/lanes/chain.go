package lanes

import (
	"slices"

	"github.com/moot/moot/modelzoo/nn"
)

// Stage is a convolution and the layers after it that run with it, in this
// order. Its slices are the parameters themselves, in PyTorch's layout.
type Stage struct {
	Conv nn.Conv
	Params
	// Mean and Variance are BatchNorm's running statistics, or nil without one.
	Mean, Variance []float32
	ReLU, Pool     bool
}

// Params are a stage's parameters, or their gradients.
type Params struct {
	Weight []float32
	Scale  []float32 // BatchNorm's, or nil
	Shift  []float32 // BatchNorm's, or else the convolution's bias, or nil
}

// Chain is stages in order.
type Chain []Stage

// OutShape returns the shape of the chain's output for an input [batch,
// channels, sides...], or nil if it cannot run on that input. Pooling needs even sides.
func (c Chain) OutShape(in []int) []int {
	shape := slices.Clone(in)
	for _, s := range c {
		if len(shape) != 2+s.Conv.Dims || s.Conv.Dims > 2 || shape[1] != s.Conv.In || slices.Min(shape) < 1 {
			return nil
		}
		shape[1] = s.Conv.Out
		for i, side := range shape[2:] {
			out := s.Conv.OutSide(side)
			if out < 1 || !s.Conv.Transposed && side+2*s.Conv.Pad < s.Conv.Kernel || s.Pool && out%2 != 0 {
				return nil
			}
			if s.Pool {
				out /= 2
			}
			shape[2+i] = out
		}
	}
	return shape
}

// Call describes a forward pass.
type Call struct {
	// Branches all read X. Their outputs have one shape, and are joined along the channels in Y.
	Branches []Chain
	Shape    []int // of X, for which every branch has an OutShape
	X, Y     []float32
	// Training normalises by the batch, and updates the running statistics.
	Training bool
	// Record keeps what Backward needs, until an earlier Mark is released.
	Record bool
}

// Pass is a recorded forward pass.
type Pass struct {
	*Engine
	batch    int
	training bool
	input    blocks
	branches [][]*stage
}

// Forward fills c.Y. It returns nil unless c.Record is set.
func (e *Engine) Forward(c Call) *Pass {
	if !c.Record {
		defer e.Mark()()
	}
	in := grid{1, c.Shape[len(c.Shape)-1]}
	if len(c.Shape) == 4 {
		in.rows = c.Shape[2]
	}
	p := &Pass{Engine: e, batch: c.Shape[0], training: c.Training, branches: make([][]*stage, len(c.Branches))}
	p.input = p.newBlocks(e.saved, c.Shape[1], in.pixels())
	everyone := e.workers
	everyone.each(p.blockCount(), func(block, _ int) { p.load(p.input.block(block), p.input.side, c.X, 0, block) })
	everyone.eachBranch(len(c.Branches), p.blockCount(), func(i int, team crew) {
		keep := team[0].arena
		if c.Record {
			keep = e.saved
		}
		var last *stage
		sides := in
		for _, s := range c.Branches[i] {
			last = p.newStage(keep, s, sides, last, len(team))
			last.forward(team, keep, c.Record)
			p.branches[i], sides = append(p.branches[i], last), last.sides
		}
		out := last.chosen.side
		team.each(p.blockCount(), func(block, thread int) {
			p.store(c.Y, i*out.channels, block, last.output(team[thread].arena, block, 1), out)
		})
	})
	if !c.Record {
		return nil
	}
	return p
}

// Request says which gradients to compute. What is nil is skipped.
type Request struct {
	// Params receives the parameters' gradients, by branch and stage.
	Params [][]Params
	// DX receives the gradient for the channels of X from From up to To.
	DX       []float32
	From, To int
}

// Backward takes the gradient at Y back through the pass. It may be repeated.
func (p *Pass) Backward(dy []float32, r Request) {
	everyone := p.workers
	defer everyone[0].mark()()
	var wanted span
	if r.DX != nil {
		wanted = span{r.From, r.To}
	}
	dxs := make([]blocks, len(p.branches))
	for i := range dxs {
		dxs[i] = p.newBlocks(everyone[0].arena, wanted.to-wanted.from, p.input.pixels)
	}
	everyone.eachBranch(len(p.branches), p.blockCount(), func(i int, team crew) {
		var grads []Params
		if r.Params != nil {
			grads = r.Params[i]
		}
		p.backwardBranch(team, i, dy, grads, dxs[i], wanted)
	})
	if r.DX == nil {
		return
	}
	everyone.each(p.blockCount(), func(block, _ int) {
		total := dxs[0].block(block)
		for _, dx := range dxs[1:] {
			p.addScaled(&total[0], &dx.block(block)[0], len(total), 1)
		}
		p.store(r.DX, 0, block, total, dxs[0].side)
	})
}

func (p *Pass) backwardBranch(team crew, branch int, dy []float32, grads []Params, dx blocks, wanted span) {
	stages := p.branches[branch]
	// A stage reads the gradient at its output from one buffer, and leaves that at its input in the other.
	var sizes [2]int
	for i, s := range stages {
		sizes[i%2] = max(sizes[i%2], len(s.chosen.data))
	}
	buffers := [2][]float32{team[0].take(sizes[0]), team[0].take(sizes[1])}
	at := func(i int) blocks { return blocks{stages[i].chosen.side, buffers[i%2]} }

	last := len(stages) - 1
	team.each(p.blockCount(), func(block, thread int) {
		g := at(last)
		p.load(g.block(block), g.side, dy, branch*g.channels, block)
		stages[last].sumGradient(team[thread].arena, g.block(block), block)
	})
	for i, s := range slices.Backward(stages) {
		var grad Params
		if grads != nil {
			grad = grads[i]
		}
		if i > 0 {
			s.backward(team, at(i), grad, at(i-1), span{0, s.Conv.In})
		} else {
			s.backward(team, at(i), grad, dx, wanted)
		}
	}
}
