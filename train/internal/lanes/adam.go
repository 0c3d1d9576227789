package lanes

// Adam is one step of that optimiser. The moments move their shares of the way to the
// gradient and its square, and the weights fall by Rate·mean / (√square + Epsilon).
type Adam struct{ MeanShare, SquareShare, Epsilon, Rate float64 }

// Update takes the step in one pass. The gradients, end to end, are as long as each of the vectors.
func (e *Engine) Update(a Adam, weights, mean, square []float32, gradients [][]float32) {
	e.workers.eachRun(len(weights), func(from, to int) {
		start := 0
		for _, g := range gradients {
			if i, end := max(from, start), min(to, start+len(g)); i < end {
				e.adam(&weights[i], &mean[i], &square[i], &g[i-start], end-i,
					float32(a.MeanShare), float32(a.SquareShare), float32(a.Epsilon), float32(a.Rate))
			}
			start += len(g)
		}
	})
}
