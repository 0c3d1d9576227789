package ops

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/fmath"
	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("DFT", buildDFT)
	register("STFT", buildSTFT)
	register("HannWindow", buildCosineWindow(0.5, 0.5))
	register("HammingWindow", buildCosineWindow(25.0/46, 21.0/46))
	register("BlackmanWindow", buildCosineWindow(0.42, 0.5, 0.08))
}

// buildCosineWindow takes the weights of the harmonics, whose signs alternate.
//
//go:noinline
func buildCosineWindow(weights ...float64) Builder {
	return func(n *Node) Planner {
		n.Input(0, Indices)
		t, periodic := n.typeAttribute("output_datatype", tensor.Float32), n.Bool("periodic", true)
		n.Outputs(t)
		return func(p *Plan) Kernel {
			window := p.zeros(tensor.Float64, p.intOr(0, 0))
			values, period := tensor.Data[float64](window), window.Len()
			if !periodic {
				period--
			}
			for i := range values {
				for k, weight := range weights {
					values[i] += float64(weight * fmath.Cos(float64(k)*math.Pi*(2*float64(i)/float64(period)+1)))
				}
			}
			return p.Return(p.cast(Known(window), t))
		}
	}
}

// signal returns input 0, whose last axis holds a real part and perhaps an imaginary one, and its rank.
func (p *Plan) signal(leastRank, mostRank int) (*Operand, int) {
	shape := p.ranked(0, leastRank, mostRank)
	parts := shape[len(shape)-1]
	p.Require(parts == 1 || parts == 2, "the last axis must have length 1 or 2, for real or complex numbers")
	return p.In[0], len(shape)
}

func buildDFT(n *Node) Planner {
	t := n.Input(0, Floats)
	n.Outputs(t)
	n.Optional(1, Indices)
	inverse, oneSided, given := n.Bool("inverse", false), n.Bool("onesided", false), -2
	if inverse && !oneSided {
		// ONNX's tests expect 1.9e-7 where the exact answer is 0, and allow less error than that.
		n.Unsupported("a two-sided inverse")
	}
	if n.Opset < 20 {
		given = n.Int("axis", 1)
	} else {
		n.Optional(2, Indices)
	}
	return func(p *Plan) Kernel {
		x, rank := p.signal(2, maxRank)
		axis := p.Axis(p.intOr(2, given), rank)
		p.Require(axis < rank-1, "the last axis holds the parts of a number, and cannot be transformed")
		if !inverse {
			return p.Return(p.fourier(x, axis, p.intOr(1, x.Shape[axis]), false, oneSided))
		}
		// The missing frequencies are conjugates, which double the real part of those that they mirror.
		length := p.intOr(1, 2*x.Shape[axis]-2)
		x = p.padAfter(x, axis, max(length/2+1, 0), 0)
		k := p.coordinate(x.Shape, axis)
		mirrored := p.do("And", p.do("Greater", k, list(0)), p.do("Less", k, list((length+1)/2)))
		x = p.do("Where", mirrored, p.do("Add", x, x), x)
		return p.Return(p.slice(p.fourier(x, axis, length, true, false), rank-1, 0, 1))
	}
}

func buildSTFT(n *Node) Planner {
	t := n.Input(0, Floats)
	n.Outputs(t)
	n.Input(1, Indices)
	n.Optional(2, Only(t))
	n.Optional(3, Indices)
	oneSided := n.Bool("onesided", true)
	return func(p *Plan) Kernel {
		if len(p.Shape(0)) != 2 { // PyTorch leaves out the last axis of a real signal.
			p.signal(3, 3)
		}
		batch, samples, parts := around(p.Shape(0), 1)
		size := samples
		if p.Has(2) {
			size = p.In[2].Len()
		}
		size, hop := p.intOr(3, size), p.intOr(1, 0)
		p.Require(hop > 0 && size > 0 && size <= samples, "cannot cut %d samples into frames of %d, %d apart", samples, size, hop)
		shape := []int{batch, (samples-size)/hop + 1, size, parts}
		frames := p.restride(p.In[0], 0, shape, []int{samples * parts, min(hop, samples) * parts, parts, 1})
		if p.Has(2) {
			frames = p.do("Mul", frames, p.Reshape(p.In[2], size, 1))
		}
		return p.Return(p.fourier(frames, 2, size, false, oneSided))
	}
}

// fourier transforms one axis of x, cut or padded to length n.
func (p *Plan) fourier(x *Operand, axis, n int, inverse, oneSided bool) *Operand {
	p.Require(n > 0, "the length of the transform is %d", n)
	x = p.padAfter(x, axis, n, 0)
	last, kept := len(x.Shape)-1, n
	if oneSided {
		kept = n/2 + 1
	}
	return p.step(with(with(x.Shape, axis, kept), last, 2), func(q *Plan) Kernel {
		outer, _, inner := around(x.Shape[:last], axis)
		f, room := newTransform(q, n, inverse), WorkerScratch[phasor](q, 2, n)
		q.FLOPs = 8 * int64(outer*inner) * int64(n) * int64(slices.Max(append(f.radices, 1)))
		return spread(outer*inner, 16*n, byFloat(x.Type, transformLines[float32], transformLines[float64])(f, room, kept, inner, x.Shape[last]))
	}, x)
}

func transformLines[T float32 | float64](f *transform, room Buffer[phasor], kept, inner, parts int) span {
	n := len(f.roots)
	return func(c *Call, from, to, worker int) {
		y, x, buffers := Out[T](c, 0), In[T](c, 0), room.Worker(c, worker)
		for i := from; i < to; i++ {
			line := x[lineStart(i, n, inner)*parts:]
			for k := range n {
				if buffers[k] = (phasor{re: float64(line[k*inner*parts])}); parts == 2 {
					buffers[k].im = float64(line[k*inner*2+1])
				}
			}
			line = y[lineStart(i, kept, inner)*2:]
			for k, z := range f.apply(c, buffers[:n], buffers[n:])[:kept] {
				line[k*inner*2], line[k*inner*2+1] = T(z.re*f.scale), T(z.im*f.scale)
			}
		}
	}
}

// A phasor is a complex number. Go's own would be multiplied with fused instructions on some machines.
type phasor struct{ re, im float64 }

// A transform is a discrete Fourier transform by Stockham's method, with a pass for each prime factor of its length.
type transform struct {
	roots   []phasor
	radices []int
	scale   float64
}

func newTransform(p *Plan, n int, inverse bool) *transform {
	f, turn := &transform{roots: elements[phasor](p.zeros(tensor.Float64, n, 2)), scale: 1}, -2*math.Pi
	if inverse {
		f.scale, turn = 1/float64(n), 2*math.Pi
	}
	for k := range f.roots {
		f.roots[k].im, f.roots[k].re = fmath.Sincos(turn * float64(k) / float64(n))
	}
	for radix := 2; n > 1; radix++ {
		for ; n%radix == 0; n /= radix {
			f.radices = append(f.radices, radix)
		}
	}
	return f
}

// apply transforms x, and returns whichever of x and y then holds the result.
func (f *transform) apply(c *Call, x, y []phasor) []phasor {
	n, done := len(x), 1
	for _, radix := range f.radices {
		// x[j·radix·m + k] is frequency j of the transform of every (radix·m)th sample from k on.
		m := n / done / radix
		for j := range done * radix {
			if radix > 1<<10 {
				c.Poll()
			}
			sums, terms, root := y[j*m:][:m], x[j%done*radix*m:], 0
			for t := 1; t < radix; t++ {
				if root += j * m; root >= n {
					root -= n
				}
				w, start := f.roots[root], sums
				if t == 1 {
					start = terms[:m]
				}
				for k, z := range terms[t*m:][:m] {
					sums[k].re = start[k].re + (float64(z.re*w.re) - float64(z.im*w.im))
					sums[k].im = start[k].im + (float64(z.re*w.im) + float64(z.im*w.re))
				}
			}
		}
		x, y, done = y, x, done*radix
	}
	return x
}
