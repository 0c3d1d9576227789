package lanes

import "math"

// PeakPass is a forward pass that keeps the greatest value of each row.
type PeakPass struct {
	engine *Engine
	x, y   []float32
}

// Peak sets y to the greatest value in each of len(y) rows of x. The pass refers to both.
func (e *Engine) Peak(x, y []float32) *PeakPass {
	p := &PeakPass{e, x, y}
	p.eachRow(func(row, from, to int) {
		peak := float32(math.Inf(-1))
		for _, value := range x[from:to] {
			peak = max(peak, value)
		}
		y[row] = peak
	})
	return p
}

// Backward is like [Pass.Backward], for all of x. Tied values share a row's gradient, as in PyTorch's amax.
func (p *PeakPass) Backward(dy []float32, r Request) {
	p.eachRow(func(row, from, to int) {
		x, dx, peak, ties := p.x[from:to], r.DX[from:to], p.y[row], uint32(0)
		for _, value := range x {
			ties += equal(value, peak)
		}
		share := math.Float32bits(dy[row] / float32(ties))
		for i, value := range x {
			dx[i] = math.Float32frombits(share * equal(value, peak))
		}
	})
}

// equal is 1 or 0, and compiles without a branch to mispredict.
func equal(a, b float32) uint32 {
	if a == b {
		return 1
	}
	return 0
}

func (p *PeakPass) eachRow(do func(row, from, to int)) {
	width := len(p.x) / len(p.y)
	p.engine.workers.eachRun(len(p.x), func(from, to int) {
		for row := from / width; row < to/width; row++ {
			do(row, row*width, (row+1)*width)
		}
	})
}
