package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/strided"
	"github.com/moot/moot/infer/internal/tensor"
)

// These operators all read their input with other strides.
func init() {
	register("Transpose", buildTranspose)
	register("Expand", buildExpand)
	register("Tile", buildTile)
	register("Slice", buildSlice)
	register("Split", buildSplit)
	register("DepthToSpace", buildDepthToSpace)
	register("SpaceToDepth", buildSpaceToDepth)
}

// restride returns the tensor of the given shape whose element at an index is x's at
// start + index·strides. It copies only if those are not consecutive.
func (p *Plan) restride(x *Operand, start int, shape, strides []int) *Operand {
	count := p.count(shape)
	loop := strided.New(shape, strided.Dense(shape), strides)
	if count <= 1 || loop.Cols.Len == count && loop.Cols.Step[1] == 1 {
		return p.View(x, start, shape...)
	}
	return p.step(shape, func(*Plan) Kernel {
		if x.Type == tensor.Float32 && loop.Cols.Step[1] > 1 && loop.TurnTo(1) && loop.Rows.Len*loop.Cols.Len >= 32 {
			return transposer(loop, start)
		}
		return byWord(x.Type, copier[uint8], copier[uint32], copier[uint64])(start).over(loop)
	}, x)
}

func copier[T word](start int) block {
	return func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
		y, x := elements[T](c.Out[0]), elements[T](c.In[0])
		if loop.Cols.Step[1] == 1 && loop.Rows.Step[1] >= 0 {
			copyRows(y[at[0]:], x[start+at[1]:], rows, cols, loop.Rows.Step[0], loop.Rows.Step[1])
			return
		}
		long, short := &loop.Cols, &loop.Rows
		if cols < 8 && rows > cols {
			long, short, rows, cols = short, long, cols, rows
		}
		for range rows {
			copyStrided(y, x, at[0], start+at[1], long.Step[0], long.Step[1], cols)
			at.Advance(short, 1)
		}
	}
}

func copyStrided[T word](y, x []T, to, from, toStep, fromStep, n int) {
	if toStep == 1 && fromStep == 0 {
		fill(y[to:][:n], x[from])
		return
	}
	for range n {
		y[to] = x[from]
		to, from = to+toStep, from+fromStep
	}
}

// transposer copies float32 blocks in which the input is consecutive down the columns. Tasks
// take whole bands of rows, so that the kernel sees full squares.
func transposer(loop *strided.Loop, start int) Kernel {
	band, total := 16*loop.Cols.Len, loop.Len()
	return spread((total+band-1)/band, band, func(c *Call, from, to, _ int) {
		y, x := Out[float32](c, 0), In[float32](c, 0)
		loop.Each(from*band, min(to*band, total), func(at strided.Offsets, rows, cols int) {
			kernel.TransposeStrided(y[at[0]:], x[start+at[1]:], loop.Rows.Step[0], loop.Cols.Step[1], cols, rows)
		})
	})
}

func (p *Plan) transpose(x *Operand, perm ...int) *Operand {
	return p.restride(x, 0, pick(x.Shape, perm), pick(strided.Dense(x.Shape), perm))
}

func buildTranspose(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	given := n.Ints("perm")
	return func(p *Plan) Kernel {
		rank := len(p.Shape(0))
		perm := p.axes(given, rank)
		p.Require(len(perm) == rank, "perm %v does not suit rank %d", given, rank)
		if len(given) == 0 {
			slices.Reverse(perm)
		}
		return p.Return(p.transpose(p.In[0], perm...))
	}
}

func (p *Plan) expand(x *Operand, shape []int) *Operand {
	p.count(shape)
	shape = p.broadcast(x.Shape, shape)
	return p.restride(x, 0, shape, strided.Broadcast(x.Shape, len(shape)))
}

func buildExpand(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	n.Input(1, Indices)
	return func(p *Plan) Kernel { return p.Return(p.expand(p.In[0], p.Ints(1))) }
}

func buildTile(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	n.Input(1, Indices)
	return func(p *Plan) Kernel {
		x, repeats := p.In[0], p.Ints(1)
		p.Require(len(repeats) == len(x.Shape), "%d repeats for rank %d", len(repeats), len(x.Shape))
		var tiled, split, strides []int
		for axis, stride := range strided.Dense(x.Shape) {
			pair := []int{repeats[axis], x.Shape[axis]}
			tiled, split, strides = append(tiled, p.count(pair)), append(split, pair...), append(strides, 0, stride)
		}
		return p.Return(p.Reshape(p.restride(x, 0, split, strides), tiled...))
	}
}

func buildSlice(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	startList, endList := n.listArgument("starts", 1, 10, true), n.listArgument("ends", 2, 10, true)
	axisList := n.listArgument("axes", 3, 10, false)
	n.Optional(4, Indices)
	return func(p *Plan) Kernel {
		starts, ends, axes, steps := startList(p), endList(p), axisList(p), p.Ints(4)
		if len(axes) == 0 {
			axes = sequence(0, len(starts))
		}
		if len(steps) == 0 {
			steps = ones(len(starts))
		}
		p.Require(len(ends) == len(starts) && len(axes) == len(starts) && len(steps) == len(starts),
			"starts, ends, axes and steps differ in length")
		shape, strides, first := slices.Clone(p.Shape(0)), strided.Dense(p.Shape(0)), 0
		for i, axis := range p.axes(axes, len(shape))[:len(axes)] {
			p.Require(steps[i] != 0, "a step is 0")
			start, step, count := sliceAxis(starts[i], ends[i], steps[i], shape[axis])
			first += start * strides[axis]
			shape[axis], strides[axis] = count, strides[axis]*step
		}
		return p.Return(p.restride(p.In[0], first, shape, strides))
	}
}

// sliceAxis resolves start:end:step on an axis of length n.
func sliceAxis(start, end, step, n int) (first, stride, count int) {
	if n == 0 {
		return 0, 1, 0
	}
	if step > 0 {
		start, step = clampIndex(start, n, 0, n), min(step, n)
		return start, step, (clampIndex(end, n, start, n) - start + step - 1) / step
	}
	start, step = clampIndex(start, n, 0, n-1), max(step, -n)
	return start, step, (clampIndex(end, n, -1, start) - start + step + 1) / step
}

// slice returns count consecutive positions of one axis.
func (p *Plan) slice(x *Operand, axis, start, count int) *Operand {
	strides := strided.Dense(x.Shape)
	return p.restride(x, start*strides[axis], with(x.Shape, axis, count), strides)
}

func buildSplit(n *Node) Planner {
	t, parts := n.Input(0, Any), n.NumOutputs()
	n.Outputs(slices.Repeat([]tensor.Type{t}, parts)...)
	given, sizeList := n.Int("axis", 0), n.listArgument("split", 1, 13, false)
	n.Require(parts > 0 && n.Int("num_outputs", parts) == parts, "num_outputs differs from the number of outputs")
	lastMayBeShort := n.Has("num_outputs")
	return func(p *Plan) Kernel {
		axis := p.Axis(given, len(p.Shape(0)))
		length, sizes := p.Shape(0)[axis], sizeList(p)
		if len(sizes) == 0 {
			p.Require(lastMayBeShort || length%parts == 0, "cannot split %d into %d equal parts", length, parts)
			each := (length + parts - 1) / parts
			for i := range parts {
				sizes = append(sizes, min(each, max(length-i*each, 0)))
			}
		}
		p.Require(len(sizes) == parts, "%d sizes for %d outputs", len(sizes), parts)
		outputs, start := make([]*Operand, parts), 0
		for i, size := range sizes {
			p.Require(size >= 0 && size <= length-start && (i < parts-1 || size == length-start),
				"sizes %v do not add up to %d", sizes, length)
			outputs[i] = p.slice(p.In[0], axis, start, size)
			start += size
		}
		return p.Return(outputs...)
	}
}

func buildDepthToSpace(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	b, mode := n.positive("blocksize"), n.Choice("mode", "DCR", "CRD")
	return func(p *Plan) Kernel {
		s := p.ranked(0, 4, 4)
		c := s[1] / b / b
		split, perm := []int{s[0], b, b, c, s[2], s[3]}, []int{0, 3, 4, 1, 5, 2}
		if mode == "CRD" {
			split, perm = []int{s[0], c, b, b, s[2], s[3]}, []int{0, 1, 4, 2, 5, 3}
		}
		return p.Return(p.Reshape(p.transpose(p.Reshape(p.In[0], split...), perm...), s[0], c, s[2]*b, s[3]*b))
	}
}

func buildSpaceToDepth(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	b := n.positive("blocksize")
	return func(p *Plan) Kernel {
		s := p.ranked(0, 4, 4)
		blocks := p.Reshape(p.In[0], s[0], s[1], s[2]/b, b, s[3]/b, b)
		return p.Return(p.Reshape(p.transpose(blocks, 0, 3, 5, 1, 2, 4), s[0], s[1]*b*b, s[2]/b, s[3]/b))
	}
}
