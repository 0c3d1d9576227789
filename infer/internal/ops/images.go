package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

// images is a batch of images in one of the two layouts.
type images struct {
	*Operand
	last bool // [batch, pixels..., channels], not [batch, channels, pixels...]
}

// layouts reads the layouts that the passes chose for a node's input and output.
func (n *Node) layouts() (inputLast, outputLast bool) {
	return n.Bool(AttrInputLast, false), n.Bool(AttrOutputLast, false)
}

// images returns input i, checking its rank.
func (p *Plan) images(i int, last bool) images {
	p.ranked(i, 3, maxRank)
	return images{p.In[i], last}
}

func (x images) dims() (batch, channels int, pixels []int) {
	if end := len(x.Shape) - 1; x.last {
		return x.Shape[0], x.Shape[end], x.Shape[1:end]
	}
	return x.Shape[0], x.Shape[1], x.Shape[2:]
}

func imageShape(batch, channels int, pixels []int, last bool) []int {
	if last {
		return slices.Concat([]int{batch}, pixels, []int{channels})
	}
	return slices.Concat([]int{batch, channels}, pixels)
}

func outputPixels(w kernel.Window) []int {
	pixels := make([]int, len(w))
	for i, a := range w {
		pixels[i] = a.Out
	}
	return pixels
}

// inLayout returns x in the given layout, or nil if it is omitted.
func (p *Plan) inLayout(x images, last bool) *Operand {
	if x.Operand == nil || x.last == last {
		return x.Operand
	}
	batch, channels, pixels := images{&Operand{Tensor: tensor.Tensor{Shape: sequence(0, len(x.Shape))}}, x.last}.dims()
	return p.Apply("Transpose", graph.Attrs{"perm": imageShape(batch, channels, pixels, last)}, x.Operand)
}
