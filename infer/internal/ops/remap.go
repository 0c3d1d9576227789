package ops

import (
	"slices"

	"github.com/moot/moot/infer/internal/strided"
)

// outside is the source of a position that takes the filling value.
const outside = -1

// remap returns the tensor whose element (i, j, ...) is x's (sources[0][i], sources[1][j], ...),
// or the scalar filling if any of those is outside. An axis with nil sources stays as it is.
// This is padding in every mode, and resizing to the nearest neighbour.
func (p *Plan) remap(x, filling *Operand, sources [][]int) *Operand {
	shape := slices.Clone(x.Shape)
	last := -1
	for axis, s := range sources {
		if s != nil {
			shape[axis], last = len(s), axis
		}
	}
	if last < 0 {
		return x
	}
	return p.step(shape, func(q *Plan) Kernel {
		m := newRemapping(shape, x.Shape, sources[:last+1])
		line := len(m.sources) * m.inner
		return spread(q.Out[0].Len()/line, line, byWord(x.Type, remapLines[uint8], remapLines[uint32], remapLines[uint64])(m))
	}, x, filling)
}

// A remapping is done in lines, each of which covers the last remapped axis and those after it.
type remapping struct {
	outer            []remappedAxis // those before, with unchanged neighbours merged
	sources          []int
	inner            int
	runStart, runLen int  // the positions in a line that are a plain copy
	onlyFills        bool // all the others are outside
}

type remappedAxis struct {
	length, stride int // in the output; in the input
	sources        []int
}

func newRemapping(shape, inputShape []int, sources [][]int) *remapping {
	last, strides := len(sources)-1, strided.Dense(inputShape)
	m := &remapping{outer: []remappedAxis{{length: 1}}, sources: sources[last], inner: strides[last]}
	m.runStart, m.runLen = longestRun(m.sources)
	others := slices.Concat(m.sources[:m.runStart], m.sources[m.runStart+m.runLen:])
	m.onlyFills = len(others) > 0 && slices.Max(others) == outside
	for axis, s := range sources[:last] {
		if previous := &m.outer[len(m.outer)-1]; s == nil && previous.sources == nil {
			previous.length, previous.stride = previous.length*shape[axis], strides[axis]
		} else {
			m.outer = append(m.outer, remappedAxis{shape[axis], strides[axis], s})
		}
	}
	return m
}

// longestRun finds the longest stretch of consecutive sources.
func longestRun(sources []int) (start, length int) {
	from := 0
	for i, source := range sources {
		if i > 0 && (sources[i-1] == outside || source != sources[i-1]+1) {
			from = i
		}
		if source != outside && i+1-from > length {
			start, length = from, i+1-from
		}
	}
	return start, length
}

// locate returns where in the input a line starts, and how many lines from it on, up to most,
// follow one another there too.
func (m *remapping) locate(line, most int) (origin, count int) {
	innermost := &m.outer[len(m.outer)-1]
	i := line % innermost.length
	count = min(most, innermost.length-i)
	if s := innermost.sources; s != nil {
		for k := range count {
			if s[i+k] != s[i]+k || s[i] == outside {
				count = max(k, 1)
				break
			}
		}
	}
	for _, axis := range slices.Backward(m.outer) {
		i, line = line%axis.length, line/axis.length
		if axis.sources != nil {
			if i = axis.sources[i]; i == outside {
				return outside, count
			}
		}
		origin += i * axis.stride
	}
	return origin, count
}

func remapLines[T word](m *remapping) span {
	const cached = 2048 // Elements that are written in several passes.
	size, stride, runEnd := len(m.sources)*m.inner, m.outer[len(m.outer)-1].stride, m.runStart+m.runLen
	return func(c *Call, from, to, _ int) {
		y, x, filling := elements[T](c.Out[0]), elements[T](c.In[0]), elements[T](c.In[1])[0]
		previous := outside
		for i := from; i < to; {
			origin, count := m.locate(i, min(to-i, max(cached/size, 1)))
			lines := y[i*size:][:count*size]
			switch {
			case origin == outside || m.runLen == 0:
				fill(lines, filling)
			case origin == previous:
				count = 1
				copy(lines[:size], y[(i-1)*size:])
			default:
				if m.onlyFills {
					fill(lines, filling)
				} else {
					lookUp(lines, x[origin:], m.sources[:m.runStart], count, m.inner, size, stride, filling)
					lookUp(lines[runEnd*m.inner:], x[origin:], m.sources[runEnd:], count, m.inner, size, stride, filling)
				}
				copyRows(lines[m.runStart*m.inner:], x[origin+m.sources[m.runStart]*m.inner:], count, m.runLen*m.inner, size, stride)
			}
			if i, previous = i+count, origin; origin != outside {
				previous += (count - 1) * stride
			}
		}
	}
}

// lookUp sets each group of inner elements in y to the group of x that sources names, in count
// lines that start yStride and xStride elements apart.
func lookUp[T word](y, x []T, sources []int, count, inner, yStride, xStride int, filling T) {
	if inner == 1 && count <= len(sources) {
		for line := range count {
			to, from := y[line*yStride:][:len(sources)], x[line*xStride:]
			for i, source := range sources {
				if to[i] = filling; uint(source) < uint(len(from)) {
					to[i] = from[source]
				}
			}
		}
		return
	}
	for i, source := range sources {
		if source != outside {
			copyRows(y[i*inner:], x[source*inner:], count, inner, yStride, xStride)
			continue
		}
		for line := range count {
			fill(y[line*yStride+i*inner:][:inner], filling)
		}
	}
}

// table returns room for the sources of n positions, after checking it against the memory limit.
func (p *Plan) table(n int) []int {
	p.host.Reserve(8 * p.count([]int{n}))
	return make([]int, n)
}
