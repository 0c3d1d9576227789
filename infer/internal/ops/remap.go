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
		m := &remapping{sources: sources[:last+1], shape: shape, from: strided.Dense(x.Shape), to: strided.Dense(shape)}
		m.runStart, m.runLen = longestRun(sources[last])
		line := shape[last] * m.to[last]
		return spread(q.Out[0].Len()/line, line, byWord(x.Type, remapLines[uint8], remapLines[uint32], remapLines[uint64])(m))
	}, x, filling)
}

// A remapping is done in lines, each of which covers the last remapped axis and those after it.
type remapping struct {
	sources          [][]int
	shape, from, to  []int // the output's shape; the input's and output's strides
	runStart, runLen int   // the part of a line that is a plain copy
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

// origin returns where in the input a line starts.
func (m *remapping) origin(line int) int {
	offset := 0
	for axis := len(m.sources) - 2; axis >= 0; axis-- {
		i := line % m.shape[axis]
		line /= m.shape[axis]
		if m.sources[axis] != nil {
			if i = m.sources[axis][i]; i == outside {
				return outside
			}
		}
		offset += i * m.from[axis]
	}
	return offset
}

func remapLines[T word](m *remapping) span {
	last := len(m.sources) - 1
	sources, inner := m.sources[last], m.to[last]
	size, runEnd := len(sources)*inner, m.runStart+m.runLen
	return func(c *Call, from, to, _ int) {
		y, x, filling := elements[T](c.Out[0]), elements[T](c.In[0]), elements[T](c.In[1])[0]
		previous := outside
		for i := from; i < to; i++ {
			line, origin := y[i*size:][:size], m.origin(i)
			switch origin {
			case outside:
				fill(line, filling)
			case previous:
				copy(line, y[(i-1)*size:])
			default:
				if m.runLen > 0 {
					copy(line[m.runStart*inner:runEnd*inner], x[origin+sources[m.runStart]*inner:])
				}
				lookUp(line, x[origin:], sources[:m.runStart], inner, filling)
				lookUp(line[runEnd*inner:], x[origin:], sources[runEnd:], inner, filling)
			}
			previous = origin
		}
	}
}

// lookUp sets each group of inner elements in y to the group of x that sources names.
func lookUp[T word](y, x []T, sources []int, inner int, filling T) {
	if inner == 1 {
		y = y[:len(sources)]
		for i, source := range sources {
			if uint(source) < uint(len(x)) {
				y[i] = x[source]
			} else {
				y[i] = filling
			}
		}
		return
	}
	for i, source := range sources {
		if group := y[i*inner:][:inner]; source == outside {
			fill(group, filling)
		} else {
			copy(group, x[source*inner:])
		}
	}
}

// table returns room for the sources of n positions, after checking it against the memory limit.
func (p *Plan) table(n int) []int {
	p.host.Reserve(8 * p.count([]int{n}))
	return make([]int, n)
}
