package lanes

// SigmoidPass is a forward pass of a sigmoid.
type SigmoidPass struct {
	engine *Engine
	y      []float32
}

// Sigmoid sets y to the sigmoid of x. The pass refers to y.
func (e *Engine) Sigmoid(x, y []float32) *SigmoidPass {
	e.workers.eachRun(len(x), func(from, to int) { e.sigmoid(&y[from], &x[from], to-from) })
	return &SigmoidPass{e, y}
}

// Backward is like [Pass.Backward], for all of x.
func (p *SigmoidPass) Backward(dy []float32, r Request) {
	p.engine.workers.eachRun(len(r.DX), func(from, to int) {
		p.engine.sigmoidGradient(&r.DX[from], &dy[from], &p.y[from], to-from)
	})
}
