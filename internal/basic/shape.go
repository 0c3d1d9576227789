package basic

import (
	"slices"

	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/internal/sizes"
)

func (l *lowering) reshape(n *node) value {
	x, target := l.value(n, 0), l.ints(n, 1)
	only(n, "allowzero", int64(0))
	require(target[0] <= 0, "it fixes the batch size")
	shape := target[1:]
	for i, d := range shape {
		if d == 0 {
			shape[i] = x.shape[i]
		}
	}
	if open := slices.Index(shape, -1); open >= 0 {
		shape[open] = sizes.Product(x.shape) / -sizes.Product(shape)
	}
	return x.view(shape...)
}

func (l *lowering) flatten(n *node) value {
	only(n, "axis", int64(1))
	x := l.value(n, 0)
	return x.view(sizes.Product(x.shape))
}

// concat joins matrices, since Gorgonia mishandles axes of length 1.
func (l *lowering) concat(n *node) value {
	first := l.value(n, 0)
	along := axis(int(attribute(n, "axis", int64(0))), first)
	if len(n.Inputs) == 1 {
		return first
	}
	shape := slices.Clone(first.shape)
	shape[along] = 0
	var inputs []string
	for i := range n.Inputs {
		x := l.value(n, i)
		shape[along] += x.shape[along]
		inputs = append(inputs, l.graph.Op("Identity", nil, l.as(x, sizes.Product(x.shape[along:])))) // onnx-go drops a repeated input
	}
	return value{l.graph.Op(n.Op, build.Attrs{"axis": 1}, inputs...), shape, []int{sizes.Product(shape[along:])}}
}

func (l *lowering) pad(n *node) value {
	x, pads := l.value(n, 0), l.ints(n, 1)
	only(n, "mode", "constant")
	require(!n.has(2) && !n.has(3), "it has a fill value or axes")
	return l.resizeSides(x, pads[:len(pads)/2], pads[len(pads)/2:])
}

func (l *lowering) slice(n *node) value {
	x, starts, ends, axes := l.value(n, 0), l.ints(n, 1), l.ints(n, 2), l.ints(n, 3)
	require(!n.has(4), "it has steps")
	before, after := make([]int, len(x.shape)+1), make([]int, len(x.shape)+1)
	for i, a := range axes {
		require(0 <= starts[i] && starts[i] < ends[i], "it counts from the end")
		a = axis(a, x)
		before[a+1], after[a+1] = -starts[i], min(ends[i]-x.shape[a], 0)
	}
	return l.resizeSides(x, before, after)
}

// resizeSides pads or crops by convolving each channel with the number 1.
// The amounts are listed by axis, starting with the batch.
func (l *lowering) resizeSides(x value, before, after []int) value {
	require(before[0]|before[1]|after[0]|after[1] == 0, "it resizes the batch or the channels")
	in := append([]int{1}, planar(x.shape[1:], 1)...)
	pads := [4]int(append(planar(before[2:], 0), planar(after[2:], 0)...))
	return likeInput(l.convolve(x, in, filled(1, 1, 1, 1, 1), nil, unitStrides, pads), x)
}
