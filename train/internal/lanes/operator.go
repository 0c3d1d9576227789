package lanes

// An operator is a way to convolve a group of blocks, planned for one geometry. Its
// weights are a matrix for each of its taps: [In, Out] forwards, [Out, In]
// backwards. It may overwrite the spare vector of any plane.
type operator interface {
	// mixing relates its taps to the kernel's. Nil means that they are the same.
	mixing() *mixing
	forward(temp *arena, out []float32, in source, weights []float32)
	backward(temp *arena, b backwardCall)
}

// A source is the input of a stage, for the group of blocks that starts at first.
type source struct {
	*stage
	first int
}

// planes returns its values. After the first stage they have to be computed.
func (s source) planes(temp *arena) []float32 {
	if s.previous != nil {
		return s.previous.output(temp, s.first, s.group)
	}
	return s.input.run(s.first, s.group)
}

// A span is the channels from from up to, but not including, to.
type span struct{ from, to int }

type backwardCall struct {
	dOut []float32
	// Unless dWeights is nil, the gradient for the input in is added to it, in tiles.
	dWeights []float32
	in       source
	// These channels of the input's gradient are written to dIn, from its start.
	channels     span
	dIn, weights []float32
}

// A plan is a convolution on groups of so many blocks.
type plan struct {
	geometry
	group int
}

// newPlan groups blocks that have too few Winograd tiles to repay reading the
// weights and summing the lanes, as far as each thread still gets an equal share.
func newPlan(g geometry, blocks, threads int) plan {
	g.Name = ""
	if suitsWinograd(g) {
		coarse, _ := g.grids()
		for group := batchTiles / (ceilDiv(coarse.rows, smallTile) * ceilDiv(coarse.columns, smallTile)); group > 1; group-- {
			if blocks%(group*threads) == 0 {
				return plan{g, group}
			}
		}
	}
	return plan{g, 1}
}

// operator returns the faster way to run a convolution.
func (e *Engine) operator(p plan) operator {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.operators[p] == nil {
		in, out := e.side(p.In, p.in.pixels()), e.side(p.Out, p.out().pixels())
		if suitsWinograd(p.geometry) {
			e.operators[p] = newWinograd(e.set, p, in, out)
		} else {
			e.operators[p] = newDirect(e.set, in, out, p.links())
		}
	}
	return e.operators[p]
}

// transposeMatrix sets dst[c*dstStride+r] = src[r*srcStride+c], for r < rows and c < columns.
func (s set) transposeMatrix(dst, src []float32, dstStride, srcStride, rows, columns int) {
	_, _ = dst[(columns-1)*dstStride+rows-1], src[(rows-1)*srcStride+columns-1]
	whole, rest := columns/s.lanes, columns%s.lanes
	for r := 0; r < rows; r += s.lanes {
		height := min(s.lanes, rows-r)
		s.transpose(&dst[r], &src[r*srcStride], dstStride, srcStride, height, s.lanes, s.lanes*dstStride, s.lanes, whole)
		if c := columns - rest; rest > 0 {
			s.transpose(&dst[c*dstStride+r], &src[r*srcStride+c], dstStride, srcStride, height, rest, 0, 0, 1)
		}
	}
}
