package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/strided"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Gather", buildGather)
	register("GatherElements", buildGatherElements)
	register("GatherND", buildGatherND)
	register("Scatter", widening(buildScatterElements))
	register("ScatterElements", widening(buildScatterElements))
	register("ScatterND", widening(buildScatterND))
	register("ReverseSequence", buildReverseSequence)
}

// indexing declares data, indices into it, and an output of the data's type.
func indexing(n *Node) tensor.Type {
	t := n.Input(0, Any)
	n.Input(1, Indices)
	n.Outputs(t)
	return t
}

func buildGather(n *Node) Planner {
	indexing(n)
	given := n.Int("axis", 0)
	return func(p *Plan) Kernel {
		x, indices := p.In[0], p.cast(p.In[1], tensor.Int64)
		axis := p.Axis(given, len(x.Shape))
		shape := with(x.Shape, axis, indices.Shape...)
		outer, length, inner := around(x.Shape, axis)
		if indices.Known && indices.Len() == 1 {
			return p.Return(p.Reshape(p.slice(x, axis, position(elements[int64](indices.Tensor)[0], length), 1), shape...))
		}
		return p.Return(p.gather(p.Reshape(x, outer, length, inner), indices, shape))
	}
}

// gather takes int64 positions on the middle axis of x, and gives the result the given shape.
func (p *Plan) gather(x, indices *Operand, shape []int) *Operand {
	outer, n, inner := around(x.Shape, 1)
	return p.step(shape, func(*Plan) Kernel {
		return spread(outer*indices.Len(), inner, byWord(x.Type, gatherer[uint8], gatherer[uint32], gatherer[uint64])(n, inner))
	}, x, indices)
}

func gatherer[T word](n, inner int) span {
	return func(c *Call, from, to, _ int) {
		y, x, indices := elements[T](c.Out[0]), elements[T](c.In[0]), In[int64](c, 1)
		x, k := x[from/len(indices)*n*inner:], from%len(indices)
		for i := from; i < to; i++ {
			if k == len(indices) {
				x, k = x[n*inner:], 0
			}
			at := indices[k]
			if uint64(at) >= uint64(n) {
				at = int64(position(at, n))
			}
			if k++; inner == 1 {
				y[i] = x[at]
			} else {
				copy(y[i*inner:][:inner], x[int(at)*inner:])
			}
		}
	}
}

// elementOffsets turns the indices of GatherElements into offsets into the data.
func (p *Plan) elementOffsets(given int) *Operand {
	shape, indices := p.Shape(0), p.cast(p.In[1], tensor.Int64)
	axis := p.Axis(given, len(shape))
	p.ranked(1, len(shape), len(shape))
	for i, length := range indices.Shape {
		p.Require(i == axis || length <= shape[i], "indices of shape %v reach outside %v", indices.Shape, shape)
	}
	strides := strided.Dense(shape)
	loop := strided.New(indices.Shape, strided.Dense(indices.Shape), with(strides, axis, 0))
	offsets := block(func(c *Call, loop *strided.Loop, at strided.Offsets, rows, cols int) {
		y, x := Out[int64](c, 0), In[int64](c, 0)
		for range rows {
			for k, index := range x[at[0]:][:cols] {
				y[at[0]+k] = int64(at[1] + k*loop.Cols.Step[1] + position(index, shape[axis])*strides[axis])
			}
			at.Advance(&loop.Rows, 1)
		}
	})
	return p.step(indices.Shape, func(*Plan) Kernel { return offsets.over(loop) }, indices)
}

func buildGatherElements(n *Node) Planner {
	indexing(n)
	axis := n.Int("axis", 0)
	return func(p *Plan) Kernel {
		return p.Return(p.gather(p.Reshape(p.In[0], 1, p.In[0].Len(), 1), p.elementOffsets(axis), p.Shape(1)))
	}
}

// tupleRows sees the data as rows, each named by its batch and by one tuple of the indices. It
// returns the data as [1, rows, row length], each tuple's row, and the shape of those rows together.
func (p *Plan) tupleRows(batchRank int) (data, rows *Operand, shape []int) {
	p.Require(batchRank >= 0 && batchRank < maxRank, "batch_dims is %d", batchRank)
	whole, tuples := p.ranked(0, batchRank+1, maxRank), p.ranked(1, batchRank+1, maxRank)
	tuples, size := tuples[:len(tuples)-1], tuples[len(tuples)-1]
	p.Require(size <= len(whole)-batchRank && slices.Equal(whole[:batchRank], tuples[:batchRank]),
		"indices of shape %v do not suit %v", p.Shape(1), whole)
	lengths, rest := whole[batchRank:batchRank+size], whole[batchRank+size:]
	perBatch := tensor.Count(tuples[batchRank:])
	rows = p.step(tuples, func(q *Plan) Kernel {
		return spread(q.Out[0].Len(), size, func(c *Call, from, to, _ int) {
			y, x := Out[int64](c, 0), In[int64](c, 0)
			for i := from; i < to; i++ {
				row := i / perBatch
				for k, length := range lengths {
					row = row*length + position(x[i*size+k], length)
				}
				y[i] = int64(row)
			}
		})
	}, p.cast(p.In[1], tensor.Int64))
	return p.Reshape(p.In[0], 1, tensor.Count(whole[:batchRank+size]), tensor.Count(rest)), rows, slices.Concat(tuples, rest)
}

func buildGatherND(n *Node) Planner {
	indexing(n)
	batchRank := n.Int("batch_dims", 0)
	return func(p *Plan) Kernel { return p.Return(p.gather(p.tupleRows(batchRank))) }
}

// scattering declares a scatter. Its function copies input 0, then puts each run of inner updates at the
// run that rows names, in order, so that the last of several updates to one place wins.
func scattering(n *Node) func(p *Plan, rows *Operand, inner int) Kernel {
	t := indexing(n)
	n.Input(2, Only(t))
	op := map[string]string{"add": "Add", "mul": "Mul", "max": "Max", "min": "Min"}[n.Choice("reduction", "none", "add", "mul", "max", "min")]
	scatterer := byWide(t, scatterer[float32], scatterer[float64], scatterer[int64])
	return func(p *Plan, rows *Operand, inner int) Kernel {
		return p.Return(p.step(p.Shape(0), func(*Plan) Kernel { return scatterer(op, inner) }, p.In[0], rows, p.In[2]))
	}
}

func scatterer[T tensor.Number](op string, inner int) Kernel {
	combine := operation[T](op)
	return func(c *Call) {
		y, updates := elements[T](c.Out[0]), elements[T](c.In[2])
		copy(y, elements[T](c.In[0]))
		for i, row := range In[int64](c, 1) {
			target, update := y[int(row)*inner:][:inner], updates[i*inner:][:inner]
			if op == "" {
				copy(target, update)
				continue
			}
			for k, v := range update {
				target[k] = combine(target[k], v)
			}
		}
	}
}

func buildScatterElements(n *Node) Planner {
	scatter, axis := scattering(n), n.Int("axis", 0)
	return func(p *Plan) Kernel {
		p.requireShape(2, p.Shape(1)...)
		return scatter(p, p.elementOffsets(axis), 1)
	}
}

func buildScatterND(n *Node) Planner {
	scatter := scattering(n)
	return func(p *Plan) Kernel {
		data, rows, shape := p.tupleRows(0)
		p.requireShape(2, shape...)
		return scatter(p, rows, data.Shape[2])
	}
}

func buildReverseSequence(n *Node) Planner {
	indexing(n)
	batch, time := n.Int("batch_axis", 1), n.Int("time_axis", 0)
	n.Require(batch+time == 1 && (batch == 0 || batch == 1), "batch_axis and time_axis must be 0 and 1, in either order")
	return func(p *Plan) Kernel {
		shape := p.ranked(0, 2, maxRank)
		p.requireShape(1, shape[batch])
		grid := shape[:2]
		sources := p.step(grid, func(*Plan) Kernel {
			return func(c *Call) {
				y, strides := Out[int64](c, 0), [2]int{grid[1], 1}
				for b, length := range In[int64](c, 0) {
					end := sequenceLength(length, grid[time])
					for t := range grid[time] {
						source := t
						if t < end {
							source = end - 1 - t
						}
						y[b*strides[batch]+t*strides[time]] = int64(b*strides[batch] + source*strides[time])
					}
				}
			}
		}, p.cast(p.In[1], tensor.Int64))
		return p.Return(p.gather(p.Reshape(p.In[0], 1, sources.Len(), tensor.Count(shape[2:])), sources, shape))
	}
}

// sequenceLength checks the length of one sequence in a batch padded to the given number of steps.
func sequenceLength(length int64, steps int) int {
	if length < 0 || length > int64(steps) {
		checks{}.Fail("sequence length %d is outside 0 to %d", length, steps)
	}
	return int(length)
}
