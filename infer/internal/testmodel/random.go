package testmodel

import (
	"math/rand/v2"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

// Random returns a valid model made of the pieces that passes look for, and near misses, with the shape of one row
// of its input "x". Some models mix the rows of a batch.
func Random(seed uint64) (file []byte, example []int) {
	choose := rand.New(rand.NewPCG(seed, 0)).IntN
	r := &random{Net: New(), choose: choose}
	r.dims = 1 + choose(2)
	example = []int{r.width()}
	axes := []any{"batch", example[0]}
	for range r.dims {
		example, axes = append(example, 3+choose(7)), append(axes, "free")
	}
	r.made = []image{{r.Input("x", onnx.Float32, axes...), example}}
	moves := []func(image) image{
		r.conv, r.conv, r.conv, r.convTranspose, r.affine, r.affine, r.activate, r.activate, r.pool,
		r.combine, r.excite, r.branches, r.rearrange, r.mixRows,
	}
	x := r.made[0]
	for range 1 + choose(9) {
		if choose(8) == 0 {
			x = pick(r, r.made...)
		}
		x = pick(r, moves...)(x)
		r.made = append(r.made, x)
	}
	r.outputs = append(r.outputs, r.head(x))
	if choose(3) == 0 {
		r.outputs = append(r.outputs, pick(r, r.made...).name)
	}
	return r.Bytes(r.outputs...), example
}

type random struct {
	*Net
	choose  func(n int) int
	dims    int // spatial axes
	made    []image
	outputs []string
}

// An image is a value of shape [batch, channels, sides...].
type image struct {
	name  string
	shape []int // without the batch
}

func (x image) channels() int          { return x.shape[0] }
func (x image) with(name string) image { return image{name, x.shape} }

// resized returns an image with other channels, and each side changed by f.
func (x image) resized(name string, channels int, f func(side int) int) image {
	shape := []int{channels}
	for _, side := range x.shape[1:] {
		shape = append(shape, f(side))
	}
	return image{name, shape}
}

func unchanged(side int) int { return side }

func pick[T any](r *random, options ...T) T { return options[r.choose(len(options))] }

func (r *random) width() int       { return pick(r, 1, 2, 4, 6, 12, 18) }
func (r *random) each(v int) []int { return slices.Repeat([]int{v}, r.dims) }
func (r *random) both(v int) []int { return slices.Repeat([]int{v}, 2*r.dims) }

// groups returns a number of groups and of output channels that suit x.
func (r *random) groups(x image) (groups, out int) {
	groups = pick(r, 1, 1, x.channels(), 2-x.channels()%2)
	if groups > 2 {
		return groups, groups * (1 + r.choose(2))
	}
	return groups, groups * r.width()
}

func (r *random) conv(x image) image {
	if r.choose(4) == 0 {
		pads := slices.Concat([]int{0, 0}, r.each(1), []int{0, 0}, r.each(2))
		x = x.resized(r.Do("Pad", x.name, r.Ints(pads...), pick(r, "", r.Scalar(0), r.Scalar(1))), x.channels(), func(side int) int { return side + 3 })
	}
	if r.choose(5) == 0 {
		x = x.with(r.Do("Add", r.Do("Mul", x.name, r.Weights(2)), r.Weights(1)))
	}
	groups, out := r.groups(x)
	kernel, stride := pick(r, 1, 3), pick(r, 1, 1, 2)
	attrs := Attrs{"group": groups, "strides": r.each(stride), "pads": r.both(kernel / 2)}
	return x.resized(r.Conv(x.name, x.channels(), out, attrs, r.each(kernel)...), out, func(side int) int { return (side-1)/stride + 1 })
}

func (r *random) convTranspose(x image) image {
	groups, out := r.groups(x)
	kernel, stride := 1+r.choose(3), 1
	if x.shape[1] < 8 {
		stride += r.choose(2)
	}
	y := r.ConvTranspose(x.name, x.channels(), out, Attrs{"group": groups, "strides": r.each(stride)}, r.each(kernel)...)
	return x.resized(y, out, func(side int) int { return (side-1)*stride + kernel })
}

func (r *random) affine(x image) image {
	perChannel := append([]int{x.channels()}, r.each(1)...)
	shape := pick(r, nil, perChannel, append([]int{1}, perChannel...), x.shape[r.dims:], x.shape)
	switch op := pick(r, "BatchNormalization", "Add", "Sub", "Mul", "Div"); {
	case op == "BatchNormalization":
		return x.with(r.BatchNorm(x.name, x.channels()))
	case op == "Div":
		return x.with(r.Do(op, x.name, r.Do("Add", r.Weights(0.5, shape...), r.Scalar(1))))
	case r.choose(2) == 0:
		return x.with(r.Do(op, r.Weights(1, shape...), x.name))
	default:
		return x.with(r.Do(op, x.name, r.Weights(1, shape...)))
	}
}

func (r *random) activate(x image) image {
	switch r.choose(4) {
	case 0:
		return x.with(r.Do("Relu", x.name))
	case 1:
		return x.with(r.Do("Clip", x.name, pick(r, "", r.Scalar(-0.5), r.Scalar(0.25)), pick(r, "", r.Scalar(-0.25), r.Scalar(0.5))))
	case 2:
		return x.with(r.Do(pick(r, "Tanh", "Identity", "Softmax"), x.name))
	default:
		return x.with(pick(r, Spellings...).Apply(r.Net, x.name))
	}
}

func (r *random) pool(x image) image {
	window := min(pick(r, 2, 2, 3), slices.Min(x.shape[1:]))
	y := r.Pool(pick(r, "MaxPool", "MaxPool", "AveragePool"), x.name, r.each(window)...)
	return x.resized(y, x.channels(), func(side int) int { return side / window })
}

// same returns a convolution of x that keeps its sides.
func (r *random) same(x image, out, kernel int) image {
	return x.resized(r.Conv(x.name, x.channels(), out, Same(1, r.each(kernel)...), r.each(kernel)...), out, unchanged)
}

// combine joins x with a convolution of it, which may broadcast either way.
func (r *random) combine(x image) image {
	switch r.choose(4) {
	case 0:
		y := r.same(x, r.width(), 1)
		return x.resized(r.Op("Concat", Attrs{"axis": pick(r, 1, -1-r.dims)}, x.name, y.name), x.channels()+y.channels(), unchanged)
	case 1:
		return x.with(r.Do("Add", r.same(x, x.channels(), 3).name, r.Do("GlobalAveragePool", x.name)))
	default:
		return x.with(r.Do(pick(r, "Add", "Add", "Mul"), x.name, r.same(x, pick(r, x.channels(), x.channels(), 1), 3).name))
	}
}

func (r *random) excite(x image) image {
	pooled := r.Do("GlobalAveragePool", x.name)
	if r.choose(2) == 0 {
		pooled = r.Op("ReduceMean", Attrs{"axes": []int{-1, 2}[:r.dims]}, x.name)
	}
	gate := r.Conv(pooled, x.channels(), x.channels(), nil, r.each(1)...)
	return x.with(r.Do(pick(r, "Mul", "Add"), x.name, r.Do("Sigmoid", gate)))
}

// branches makes the same choices for each branch, until perhaps one strays.
func (r *random) branches(x image) image {
	choose, script := r.choose, []int(nil)
	var ends []image
	for range 2 + choose(2) {
		at := 0
		r.choose = func(n int) int {
			if at++; at > len(script) {
				script = append(script, choose(n))
			}
			return script[at-1]
		}
		y := pick(r, r.conv, r.convTranspose)(x)
		for range r.choose(4) {
			y = pick(r, r.conv, r.convTranspose, r.activate, r.affine, r.pool, r.combine)(y)
		}
		r.choose = choose
		switch choose(10) {
		case 0:
			y = r.same(y, r.width(), 3)
		case 1:
			r.outputs = append(r.outputs, y.name)
		}
		ends = slices.Insert(ends, choose(len(ends)+1), y)
	}
	var names []string
	channels := 0
	for _, y := range ends {
		names, channels = append(names, y.name), channels+y.channels()
	}
	if choose(4) == 0 {
		r.outputs = append(r.outputs, names[1:]...)
		return ends[0]
	}
	return ends[0].resized(r.Op("Concat", Attrs{"axis": 1}, names...), channels, unchanged)
}

func (r *random) rearrange(x image) image {
	switch choice := r.choose(5); {
	case choice == 0 && x.shape[1] < 8:
		scales := []float32{1, 1, 2, 2}[:2+r.dims]
		return x.resized(r.Resize(x.name, pick(r, "nearest", "linear"), scales...), x.channels(), func(side int) int { return 2 * side })
	case choice == 1 && x.channels() > 1:
		parts := r.OpN("Split", 2, Attrs{"axis": 1}, x.name, r.Ints(1, x.channels()-1))
		return x.resized(parts[1], x.channels()-1, unchanged)
	case choice == 2:
		return x.with(r.Do("Slice", x.name, r.Ints(-1), r.Ints(-1000), r.Ints(1+r.choose(1+r.dims)), r.Ints(-1)))
	case choice == 3:
		y := r.Op("Pad", Attrs{"mode": "edge"}, x.name, r.Ints(slices.Concat([]int{0, 1}, r.each(0), []int{0, 0}, r.each(1))...))
		return x.resized(y, x.channels()+1, func(side int) int { return side + 1 })
	default:
		perm := [][]int{{0, 2, 1}, pick(r, []int{0, 2, 3, 1}, []int{0, 3, 1, 2}, []int{0, 1, 3, 2})}[r.dims-1]
		var shape []int
		for _, axis := range perm[1:] {
			shape = append(shape, x.shape[axis-1])
		}
		return image{r.Op("Transpose", Attrs{"perm": perm}, x.name), shape}
	}
}

// mixRows keeps the shape, but makes each row depend on the others or on their number.
func (r *random) mixRows(x image) image {
	zero := build.Const(r.Graph, []int64{0})
	swap := Attrs{"perm": []int{1, 0, 2, 3}[:2+r.dims]}
	switch r.choose(8) {
	case 0:
		return x.with(r.Do("Sub", x.name, r.Op("ReduceMean", Attrs{"axes": []int{0}}, x.name)))
	case 1:
		return x.with(r.Op("Softmax", Attrs{"axis": 0}, x.name))
	case 2:
		return x.with(r.Do("Slice", x.name, r.Ints(-1), r.Ints(-1000), r.Ints(0), r.Ints(-1)))
	case 3:
		return x.with(r.Do("Add", x.name, r.Do("Gather", x.name, zero)))
	case 4:
		return x.with(r.Do("Div", x.name, r.Op("Cast", Attrs{"to": int(onnx.Float32)}, r.Do("Gather", r.Do("Shape", x.name), zero))))
	case 5:
		return x.with(r.Do("Reshape", r.Op("Transpose", swap, x.name), r.Do("Shape", x.name)))
	case 6:
		return x.with(r.Do("Pad", x.name, r.Ints(slices.Concat([]int{1, 0}, r.each(0), []int{-1, 0}, r.each(0))...)))
	default:
		return x.with(r.Op("Transpose", swap, r.Op("Softmax", Attrs{"axis": 1}, r.Op("Transpose", swap, x.name))))
	}
}

func (r *random) head(x image) string {
	in, out := tensor.Count(x.shape), 3+r.width()
	switch r.choose(6) {
	case 3:
		return pick(r, r.Linear, r.Dense)(r.Do("Mul", r.Do("Reshape", x.name, r.Ints(-1, in)), r.Weights(1, pick(r, 1, in))), in, out)
	case 0:
		return r.Do("Relu", r.BatchNorm(pick(r, r.Linear, r.Dense)(r.Do("Flatten", x.name), in, out), out))
	case 1:
		y := r.Op("Gemm", Attrs{"alpha": 0.5, "beta": 2.0}, r.Do("Flatten", x.name), r.Weights(gain(in), in, out), r.Weights(1, pick(r, []int{out}, []int{1, out}, nil)...))
		return r.Do("Mul", y, r.Weights(1, out))
	case 2:
		return r.LayerNorm(r.Dense(x.name, x.shape[r.dims], out), out)
	default:
		return x.name
	}
}
