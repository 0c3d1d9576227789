package ops

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("GridSample", buildGridSample)
	register("AffineGrid", buildAffineGrid)
}

// A sampler holds the attributes of GridSample.
type sampler struct {
	filter       filter // of radius ½ for the nearest neighbour
	padding      string
	alignCorners bool
}

func buildGridSample(n *Node) Planner {
	n.Outputs(n.alike(2, Only(tensor.Float32)))
	s := sampler{linearFilter, n.Choice("padding_mode", "zeros", "border", "reflection"), n.Bool("align_corners", false)}
	switch n.Choice("mode", "linear", "bilinear", "nearest", "cubic", "bicubic") {
	case "nearest":
		s.filter = filter{0.5, func(float64) float64 { return 1 }}
	case "cubic", "bicubic":
		s.filter = cubicFilter(-0.75)
	}
	return func(p *Plan) Kernel {
		shape := p.ranked(0, 3, 5)
		batch, channels, lengths := shape[0], shape[1], shape[2:]
		places := p.ranked(1, len(shape), len(shape))[1 : len(shape)-1]
		p.requireShape(1, slices.Concat(shape[:1], places, []int{len(lengths)})...)
		pixels, points := tensor.Count(lengths), tensor.Count(places)
		p.Require(pixels > 0 && (pixels+1)*channels <= math.MaxInt32, "cannot sample an image of shape %v", shape[1:])
		// Channels go last, and one more pixel of zeros stands for all that are outside.
		image := p.padAfter(p.transpose(p.Reshape(p.In[0], batch, channels, pixels), 0, 2, 1), 1, pixels+1, 0)
		y := p.step([]int{batch, points, channels}, func(q *Plan) Kernel { return s.plan(q, lengths) }, image, p.In[1])
		return p.Return(p.Reshape(p.transpose(y, 0, 2, 1), slices.Concat(shape[:2], places)...))
	}
}

func (s sampler) plan(p *Plan, lengths []int) Kernel {
	batch, points, channels := around(p.Out[0].Shape, 1)
	zeros, taps := int32(tensor.Count(lengths)*channels), tensor.Count(slices.Repeat([]int{int(2 * s.filter.radius)}, len(lengths)))
	offsetRoom, weightRoom := WorkerScratch[int32](p, taps), WorkerScratch[float32](p, taps)
	return spread(batch*points, taps*(channels+8), func(c *Call, from, to, worker int) {
		y, image, grid := Out[float32](c, 0), In[float32](c, 0), In[float32](c, 1)
		offsets, weights := offsetRoom.Worker(c, worker), weightRoom.Worker(c, worker)
		for i := from; i < to; i++ {
			offsets[0], weights[0] = 0, 1
			count, stride := 1, channels
			for k, coordinate := range grid[i*len(lengths):][:len(lengths)] { // The last axis comes first.
				length := lengths[len(lengths)-1-k]
				count = s.extend(offsets, weights, count, s.locate(coordinate, length), length, stride, zeros)
				stride *= length
			}
			kernel.Blend(y[i*channels:][:channels], image[i/points*(int(zeros)+channels):], weights, offsets, channels)
		}
	})
}

// locate turns a coordinate from -1 to 1 into one in pixels, small enough to be an int. NaN counts as far off.
func (s sampler) locate(coordinate float32, length int) float64 {
	x := (float32((coordinate+1)*float32(length)) - 1) / 2
	if s.alignCorners {
		x = (coordinate + 1) / 2 * float32(length-1)
	}
	if x != x {
		return -1 << 30
	}
	return float64(min(max(x, -1<<30), 1<<30))
}

// extend multiplies the first count taps by those along one more axis, and returns their new number.
func (s sampler) extend(offsets []int32, weights []float32, count int, x float64, length, stride int, zeros int32) int {
	taps := int(2 * s.filter.radius)
	first := int(math.Floor(x)) - taps/2 + 1
	if taps == 1 {
		first = int(math.RoundToEven(x))
	}
	for k := taps - 1; k >= 0; k-- {
		source, weight := s.pad(first+k, length), float32(s.filter.weight(math.Abs(float64(first+k)-x)))
		for j := range count {
			offset := zeros
			if source != outside && offsets[j] != zeros {
				offset = offsets[j] + int32(source*stride)
			}
			offsets[k*count+j], weights[k*count+j] = offset, weights[j]*weight
		}
	}
	return count * taps
}

// pad returns the pixel that stands for position i of an axis.
func (s sampler) pad(i, length int) int {
	switch {
	case i >= 0 && i < length:
		return i
	case s.padding == "zeros":
		return outside
	case s.padding == "border":
		return min(max(i, 0), length-1)
	case s.alignCorners:
		return mirror(i, length)
	}
	i = max(i, -1-i) % (2 * length) // The mirrors are half a pixel outside the ends.
	return min(i, 2*length-1-i)
}

func buildAffineGrid(n *Node) Planner {
	t := n.Input(0, Floats)
	n.Input(1, Indices)
	n.Outputs(t)
	alignCorners := n.Bool("align_corners", false)
	return func(p *Plan) Kernel {
		size := p.Ints(1)
		p.Require(len(size) == 4 || len(size) == 5, "size must have 4 or 5 elements")
		places, rank := size[2:], len(size)-2
		p.requireShape(0, size[0], rank, rank+1)
		column := append(slices.Clone(places), 1)
		var columns []*Operand // x, y, perhaps z, and 1
		for axis, length := range slices.Backward(places) {
			span := length
			if alignCorners {
				span = max(length-1, 1)
			}
			twice := p.byConstant("Mul", p.cast(p.coordinate(column, axis), t), 2)
			x := p.byConstant("Div", p.byConstant("Sub", twice, float64(length-1)), float64(span))
			columns = append(columns, p.expand(x, column))
		}
		grid := p.along("Concat", -1, append(columns, p.expand(p.number(t, 1), column))...)
		y := p.do("MatMul", p.Reshape(grid, p.count(places), rank+1), p.transpose(p.In[0], 0, 2, 1))
		return p.Return(p.Reshape(y, slices.Concat(size[:1], places, []int{rank})...))
	}
}
