package kernel

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// drawWindow draws a window with at least one output. size bounds the input's axes.
func drawWindow(t *rapid.T, shape ConvShape, size int) Window {
	w := make(Window, len(shape.Kernel))
	for i := range w {
		a := Axis{
			Kernel: shape.Kernel[i], Stride: shape.Stride[i], Dilation: shape.Dilation[i], Transposed: shape.Transposed,
			In: rapid.IntRange(1, size).Draw(t, "in"), PadBefore: rapid.IntRange(0, 3).Draw(t, "before"), PadAfter: rapid.IntRange(0, 3).Draw(t, "after"),
		}
		if a.Transposed && !shape.Padded {
			a.PadBefore, a.PadAfter, a.Out = 0, 0, (a.In-1)*a.Stride+a.Span()
		} else if a.Transposed {
			a.Out = max((a.In-1)*a.Stride+a.Span()-a.PadBefore-a.PadAfter, 1) + rapid.IntRange(0, 2).Draw(t, "extra")
		} else {
			a.In = max(a.In, a.Span()-a.PadBefore-a.PadAfter)
			a.Out = (a.PadBefore+a.In+a.PadAfter-a.Span())/a.Stride + 1
		}
		w[i] = a
	}
	return w
}

func drawGeometry(t *rapid.T, rank, maxStride int) ConvShape {
	list := func(name string, most int) []int {
		return rapid.SliceOfN(rapid.IntRange(1, most), rank, rank).Draw(t, name)
	}
	return ConvShape{Kernel: list("kernel", 6-rank), Stride: list("stride", maxStride), Dilation: list("dilation", 2), Padded: true}
}

// naiveTaps visits every tap that joins an input pixel to an output pixel, by the definition.
func naiveTaps(w Window, visit func(out, in, tap int)) {
	var along func(w Window, out, in, tap int)
	along = func(w Window, out, in, tap int) {
		if len(w) == 0 {
			visit(out, in, tap)
			return
		}
		a := w[0]
		for t := range a.Kernel {
			for j := range max(a.In, a.Out) {
				o, i := j, j*a.Stride-a.PadBefore+t*a.Dilation
				if a.Transposed {
					o, i = i, o
				}
				if o >= 0 && o < a.Out && i >= 0 && i < a.In {
					along(w[1:], out*a.Out+o, in*a.In+i, tap*a.Kernel+t)
				}
			}
		}
	}
	along(w, 0, 0, 0)
}

// place is the index of a pixel's channel in an image.
func place(pixel, channel, pixels, channels int, last bool) int {
	if last {
		return pixel*channels + channel
	}
	return channel*pixels + pixel
}

func naiveConv(s ConvShape, w Window, l *Layer, x, weights, bias []float32) []float64 {
	inPixels, outPixels, taps := w.Sizes()
	y := make([]float64, outPixels*s.Groups*s.Out)
	for channel := range s.Groups * s.Out {
		for pixel := range outPixels {
			y[place(pixel, channel, outPixels, s.Groups*s.Out, l.OutputLast)] = float64(bias[channel])
		}
	}
	naiveTaps(w, func(out, in, tap int) {
		for channel := range s.Groups * s.Out {
			g, sum := channel/s.Out, &y[place(out, channel, outPixels, s.Groups*s.Out, l.OutputLast)]
			for i := range s.In {
				filter := channel*s.In + i
				if s.Transposed {
					filter = (g*s.In+i)*s.Out + channel%s.Out
				}
				*sum += float64(weights[filter*taps+tap]) * float64(x[place(in, g*s.In+i, inPixels, s.Groups*s.In, l.InputLast)])
			}
		}
	})
	return y
}

// naivePool is the 2×2 maximum of a channels-last image.
func naivePool(y []float64, w Window, channels int) []float64 {
	var pooled []float64
	for row := range w[0].Out / 2 {
		for column := range w[1].Out / 2 {
			for c := range channels {
				at, down := (2*row*w[1].Out+2*column)*channels+c, w[1].Out*channels
				pooled = append(pooled, max(y[at], y[at+channels], y[at+down], y[at+down+channels]))
			}
		}
	}
	return pooled
}

// runLayer runs every task, last first, on scratch memory that is full of NaN.
func runLayer(t failer, l *Layer, images Images) {
	for task := l.Tasks - 1; task >= 0; task-- {
		scratch, whole := guarded(l.Scratch)
		l.Run(task, images, scratch)
		checkGuards(t, whole)
	}
}

// checkConv compares with the definition. Each kernel set gets another number
// of threads, so equal bits show that neither matters.
func checkConv(t *rapid.T, s ConvShape, size int, method string) {
	w := drawWindow(t, s, size)
	p := Problem{Window: w, InputLast: rapid.Bool().Draw(t, "inputLast"), Clamp: NoClamp, Batch: 1, Threads: 1}
	if rapid.Bool().Draw(t, "clamp") {
		p.Clamp = Clamp{-0.5, 2}
	}
	p.Pool = len(w) == 2 && min(w[0].Out, w[1].Out) >= 2 && rapid.Bool().Draw(t, "pool")
	layer := NewConv(s).For(w).Plan(p)
	if layer.Method != method {
		t.Skip("another method")
	}
	inPixels, _, taps := w.Sizes()
	x, weights, bias := random(1, inPixels*s.Groups*s.In), random(2, s.Groups*s.In*s.Out*taps), random(3, s.Groups*s.Out)
	want := naiveConv(s, w, layer, x, weights, bias)
	var residual []float32
	if !p.Pool && rapid.Bool().Draw(t, "residual") {
		residual = random(4, len(want))
	}
	for i := range want {
		if residual != nil {
			want[i] += float64(residual[i])
		}
		want[i] = min(max(want[i], float64(p.Clamp.Low)), float64(p.Clamp.High))
	}
	if layer.Pooled {
		want = naivePool(want, w, s.Groups*s.Out)
	}
	checkEverySet(t, want, 5e-5, func(dst []float32) {
		conv := NewConv(s).For(w)
		packed, whole := guarded(conv.PackedLen())
		conv.Pack(packed, weights, bias)
		checkGuards(t, whole)
		runLayer(t, conv.Plan(p), Images{Out: dst, In: x, Residual: residual, Filter: conv.Filter(packed)})
		p.Threads++
	})
}

// channelCounts lie either side of every vector and panel width.
var channelCounts = rapid.SampledFrom([]int{1, 3, 5, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 81})

func TestDirectConv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 3).Draw(t, "rank")
		s := drawGeometry(t, rank, 3)
		s.Transposed, s.Groups = rapid.Bool().Draw(t, "transposed"), rapid.IntRange(1, 3).Draw(t, "groups")
		s.In, s.Out = rapid.IntRange(1, 20).Draw(t, "in"), channelCounts.Draw(t, "out")
		checkConv(t, s, []int{150, 12, 4}[rank-1], "direct")
	})
}

func TestDepthwiseConv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 3).Draw(t, "rank")
		s := drawGeometry(t, rank, 3)
		s.Transposed, s.Groups, s.In, s.Out = rapid.Bool().Draw(t, "transposed"), channelCounts.Draw(t, "groups"), 1, 1
		checkConv(t, s, []int{400, 24, 5}[rank-1], "depthwise")
	})
}

func TestDepthwiseStrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 2).Draw(t, "rank")
		s := drawGeometry(t, rank, 2)
		s.Kernel[rank-1], s.Stride[rank-1], s.Dilation[rank-1] = rapid.IntRange(3, 6).Draw(t, "taps"), 1, 1
		s.Groups, s.In, s.Out = max(channelCounts.Draw(t, "groups"), 8), 1, 1
		checkConv(t, s, []int{400, 30}[rank-1], "depthwise")
	})
}

func TestPlanarConv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 2).Draw(t, "rank")
		s := drawGeometry(t, rank, 1)
		s.Transposed, s.Groups = rapid.Bool().Draw(t, "transposed"), rapid.IntRange(1, 3).Draw(t, "groups")
		s.In, s.Out = rapid.IntRange(1, 12).Draw(t, "in"), rapid.IntRange(1, 8).Draw(t, "out")
		checkConv(t, s, []int{2000, 70}[rank-1], "planar")
	})
}

func TestExpandingConv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 2).Draw(t, "rank")
		s := drawGeometry(t, rank, 1)
		s.Stride, s.Dilation, s.Transposed, s.Padded = s.Kernel, []int{1, 1}[:rank], true, false
		s.Groups, s.In, s.Out = rapid.IntRange(1, 3).Draw(t, "groups"), rapid.IntRange(1, 20).Draw(t, "in"), rapid.IntRange(1, 8).Draw(t, "out")
		checkConv(t, s, []int{400, 24}[rank-1], "expanding")
	})
}

func TestWinogradConv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := ConvShape{Groups: 1, Kernel: []int{3, 3}, Stride: []int{1, 1}, Dilation: []int{1, 1}, Padded: true}
		s.Transposed = rapid.Bool().Draw(t, "transposed")
		s.In, s.Out = rapid.IntRange(8, 35).Draw(t, "in"), channelCounts.Draw(t, "out")
		checkConv(t, s, 26, "winograd")
	})
}

func TestPooling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 3).Draw(t, "rank")
		w, channels := drawWindow(t, drawGeometry(t, rank, 3), []int{400, 24, 5}[rank-1]), channelCounts.Draw(t, "channels")
		inPixels, outPixels, taps := w.Sizes()
		x := random(1, inPixels*channels)
		x[len(x)/2] = nan
		largest := slices.Repeat([]float64{math.Inf(-1)}, outPixels*channels)
		sums, counts := make([]float64, len(largest)), make([]float64, len(largest))
		naiveTaps(w, func(out, in, _ int) {
			for c := range channels {
				v, at := float64(x[in*channels+c]), out*channels+c
				largest[at], sums[at], counts[at] = max(largest[at], v), sums[at]+v, counts[at]+1
			}
		})
		countPadding := rapid.Bool().Draw(t, "countPadding")
		for i := range sums {
			if countPadding {
				counts[i] = float64(taps)
			}
			sums[i] /= max(counts[i], 1)
		}
		p := Problem{Window: w, Clamp: NoClamp, Batch: 1, Threads: 2}
		checkEverySet(t, largest, 0, func(dst []float32) { runLayer(t, PlanMaxPool(channels, p), Images{Out: dst, In: x}) })
		checkEverySet(t, sums, 1e-6, func(dst []float32) {
			runLayer(t, PlanAveragePool(channels, countPadding, p), Images{Out: dst, In: x})
		})
	})
}

func TestOverhangingWindowIsDeclined(t *testing.T) {
	const n = 1 << 16
	w := Window{{In: n, Out: 2*n - 1, Kernel: n, Stride: 1, Dilation: 1, PadBefore: n - 1, PadAfter: n - 1}}
	if PlanMaxPool(1, Problem{Window: w, Clamp: NoClamp, Batch: 1, Threads: 1}) != nil {
		t.Error("planned tables whose size is the square of the input's")
	}
}
