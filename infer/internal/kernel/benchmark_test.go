package kernel

import "testing"

func reportGFLOPS(b *testing.B, products int) {
	b.Helper()
	b.ReportMetric(2*float64(products)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

// BenchmarkConv has a layer of each method. GFLOP/s counts the products of direct convolution.
func BenchmarkConv(b *testing.B) {
	for _, c := range []struct {
		name                  string
		groups, in, out       int
		kernel, stride, image int
		transposed            bool
	}{
		{"pointwise16", 1, 16, 16, 1, 1, 40, false},
		{"pointwise64", 1, 64, 64, 1, 1, 20, false},
		{"strided", 1, 3, 16, 3, 2, 81, false},
		{"depthwise16", 16, 1, 1, 3, 1, 42, false},
		{"depthwise64", 64, 1, 1, 3, 1, 42, false},
		{"winograd", 1, 32, 32, 3, 1, 26, false},
		{"byTap", 1, 64, 320, 3, 1, 4, true},
		{"expanding", 10, 16, 8, 2, 2, 12, true},
		{"planar4", 10, 8, 4, 5, 1, 24, true},
		{"planar1", 10, 4, 1, 3, 1, 26, true},
	} {
		b.Run(c.name, func(b *testing.B) {
			a := Axis{In: c.image, Out: (c.image-c.kernel)/c.stride + 1, Kernel: c.kernel, Stride: c.stride, Dilation: 1, Transposed: c.transposed}
			side := a.Out
			if c.transposed {
				a.Out, side = (c.image-1)*c.stride+c.kernel, a.In
			}
			conv := NewConv(ConvShape{
				Groups: c.groups, In: c.in, Out: c.out, Transposed: c.transposed,
				Kernel: []int{c.kernel, c.kernel}, Stride: []int{c.stride, c.stride},
			}).For(Window{a, a})
			weights, packed := c.groups*c.in*c.out*c.kernel*c.kernel, Aligned(conv.PackedLen())
			conv.Pack(packed, random(1, weights), nil)
			layer := conv.Plan(Problem{Window: Window{a, a}, InputLast: true, Clamp: Clamp{0, 6}, Batch: 1, Threads: 1})
			images, scratch := Images{Out: Aligned(layer.outLen), In: Aligned(layer.inLen), Filter: conv.Filter(packed)}, Aligned(layer.Scratch)
			copy(images.In, random(2, layer.inLen))
			for b.Loop() {
				for task := range layer.Tasks {
					layer.Run(task, images, scratch)
				}
			}
			reportGFLOPS(b, weights*side*side)
		})
	}
}
