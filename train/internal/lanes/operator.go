package lanes

// An operator is a way to convolve one block, planned for one geometry. Its
// weights are a matrix for each of its taps: [In, Out] forwards, [Out, In]
// backwards. It may overwrite the spare vector of any plane.
type operator interface {
	// mixing relates its taps to the kernel's. Nil means that they are the same.
	mixing() *mixing
	forward(temp *arena, out, in, weights []float32)
	backward(temp *arena, b backwardCall)
}

// A span is the channels from from up to, but not including, to.
type span struct{ from, to int }

type backwardCall struct {
	dOut []float32
	// Unless dWeights is nil, the gradient for the input in is added to it, in tiles.
	dWeights, in []float32
	// These channels of the input's gradient are written to dIn, from its start.
	channels     span
	dIn, weights []float32
}

// operator returns the faster way to run a convolution.
func (e *Engine) operator(g geometry) operator {
	g.Name = ""
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.operators[g] == nil {
		in, out := e.side(g.In, g.in.pixels()), e.side(g.Out, g.out().pixels())
		if suitsWinograd(g) {
			e.operators[g] = newWinograd(e.set, g, in, out)
		} else {
			e.operators[g] = newDirect(e.set, in, out, g.links())
		}
	}
	return e.operators[g]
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
