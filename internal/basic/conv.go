package basic

import (
	"slices"

	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/internal/sizes"
)

// planar turns per-side settings for one side or two into height and width: a series is one row.
func planar(sides []int, fill int) []int {
	require(len(sides) == 1 || len(sides) == 2, "it has %d spatial axes", len(sides))
	return append([]int{fill}, sides...)[len(sides)-1:]
}

// image returns [channels, height, width] for an example of shape [channels, sides...].
func image(shape []int) []int { return append([]int{shape[0]}, planar(shape[1:], 1)...) }

// likeInput undoes image for the output y of an operator on x.
func likeInput(y, x value) value {
	if len(x.shape) == 2 {
		return y.view(y.shape[0], y.shape[2])
	}
	return y
}

// window reads the attributes that convolutions and pooling share.
func window(n *node, sides int) (strides []int, pads [4]int) {
	only(n, "auto_pad", "NOTSET")
	only(n, "dilations", slices.Repeat([]int64{1}, sides))
	given := n.ints("pads", 2*sides, 0)
	return planar(n.ints("strides", sides, 1), 1), [4]int(append(planar(given[:sides], 0), planar(given[sides:], 0)...))
}

// filter reads a convolution's operands; the weights come back with four axes.
func (l *lowering) filter(n *node) (x value, w array, bias []float32) {
	only(n, "group", int64(1))
	attribute(n, "kernel_shape", []int64(nil)) // the weights say the same
	x, w = l.value(n, 0), l.weights(n, 1)
	w.dims = append(w.dims[:2:2], planar(w.dims[2:], 1)...)
	if n.has(2) {
		bias = l.weights(n, 2).data
	}
	return x, w, bias
}

func (l *lowering) conv(n *node) value {
	x, w, bias := l.filter(n)
	strides, pads := window(n, len(x.shape)-1)
	return likeInput(l.convolve(x, image(x.shape), w, bias, strides, pads), x)
}

// convolve treats x as a stack of images of shape in, and returns it with shape
// [images·channels, height, width]. Pads are top, left, bottom, right; negative ones crop.
// Gorgonia pads all sides alike, so the kernel grows zeros where less is wanted.
func (l *lowering) convolve(x value, in []int, w array, bias []float32, strides []int, pads [4]int) value {
	pad := max(slices.Max(pads[:]), 0)
	height, width := w.dims[2], w.dims[3]
	grown := filled(0, w.dims[0], w.dims[1], height+2*pad-pads[0]-pads[2], width+2*pad-pads[1]-pads[3])
	for row := range len(w.data) / width {
		at := row/height*grown.dims[2] + row%height + pad - pads[0]
		copy(grown.data[at*grown.dims[3]+pad-pads[1]:], w.data[row*width:][:width])
	}
	inputs := []string{l.as(x, in...), l.add(grown)}
	if bias != nil {
		inputs = append(inputs, l.add(array{bias, []int{len(bias)}}))
	}
	name := l.graph.Op("Conv", build.Attrs{"kernel_shape": grown.dims[2:], "strides": strides, "pads": []int{pad, pad, pad, pad}}, inputs...)
	out := []int{w.dims[0], (in[1]+2*pad-grown.dims[2])/strides[0] + 1, (in[2]+2*pad-grown.dims[3])/strides[1] + 1}
	return value{name, []int{sizes.Product(x.shape) / sizes.Product(in) * out[0], out[1], out[2]}, out}
}

var unitStrides = []int{1, 1}

func (l *lowering) convTranspose(n *node) value {
	x, w, bias := l.filter(n)
	only(n, "output_padding", make([]int64, len(x.shape)-1))
	strides, pads := window(n, len(x.shape)-1)
	in, inputs, outputs, kernel := image(x.shape), w.dims[0], w.dims[1], w.dims[2:]
	taps := sizes.Product(kernel)

	if slices.Equal(strides, unitStrides) { // a padded convolution with the kernel reversed
		flipped := filled(0, outputs, inputs, kernel[0], kernel[1])
		for i, v := range w.data {
			from, to, tap := i/taps/outputs, i/taps%outputs, i%taps
			flipped.data[(to*inputs+from)*taps+taps-1-tap] = v
		}
		for side := range pads {
			pads[side] = kernel[side%2] - 1 - pads[side]
		}
		return likeInput(l.convolve(x, in, flipped, bias, strides, pads), x)
	}

	// Windows that tile the output: a 1×1 convolution to one channel per tap, then interleave.
	require(slices.Equal(strides, kernel) && pads == [4]int{}, "its windows overlap")
	perTap := array{w.data, []int{inputs, outputs * taps}}.transposed()
	perTap.dims = append(perTap.dims, 1, 1)
	if bias != nil {
		bias = array{bias, []int{outputs, 1}}.broadcast(outputs, taps).data
	}
	y := l.convolve(x, in, perTap, bias, unitStrides, pads)
	name := l.graph.Op("Transpose", build.Attrs{"perm": []int{0, 1, 4, 2, 5, 3}}, l.as(y, outputs, kernel[0], kernel[1], in[1], in[2]))
	return likeInput(value{
		name:   name,
		shape:  []int{outputs, in[1] * kernel[0], in[2] * kernel[1]},
		stored: []int{outputs, in[1], kernel[0], in[2], kernel[1]},
	}, x)
}

// maxPool drops the default-valued attributes, which Gorgonia refuses.
func (l *lowering) maxPool(n *node) value {
	x := l.value(n, 0)
	only(n, "ceil_mode", int64(0))
	in, kernel := image(x.shape), planar(n.ints("kernel_shape", 0, 0), 1)
	strides, pads := window(n, len(x.shape)-1)
	require(pads == [4]int{}, "it is padded")
	out := []int{in[0], (in[1]-kernel[0])/strides[0] + 1, (in[2]-kernel[1])/strides[1] + 1}
	name := l.graph.Op("MaxPool", build.Attrs{"kernel_shape": kernel, "strides": strides}, l.as(x, in...))
	return likeInput(value{name, out, out}, x)
}

// batchNorm gives its input four axes, the only rank that Gorgonia takes.
func (l *lowering) batchNorm(n *node) value {
	x := l.value(n, 0)
	only(n, "training_mode", int64(0))
	attribute(n, "momentum", float32(0)) // for training only
	stored := []int{x.shape[0], 1, sizes.Product(x.shape[1:])}
	if len(x.shape) == 3 {
		stored = x.shape
	}
	inputs := []string{l.as(x, stored...)}
	for i := 1; i <= 4; i++ {
		inputs = append(inputs, l.add(l.weights(n, i)))
	}
	return value{l.graph.Op(n.Op, build.Attrs{"epsilon": attribute(n, "epsilon", float32(1e-5))}, inputs...), x.shape, stored}
}
