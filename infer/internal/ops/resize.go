package ops

import (
	"math"
	"slices"

	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Resize", buildResize)
	register("Upsample", buildUpsample)
}

// A resizer holds the attributes of Resize.
type resizer struct {
	mode, transformation, rounding string
	cubicA                         float64
	antialias, excludeOutside      bool
	extrapolation                  float32
}

// A resizedAxis goes from one length to another. Its arithmetic is in float32, as the exporters'
// is, since the last bit can decide which neighbour is nearest.
type resizedAxis struct {
	from, to   int
	scale      float32
	start, end float32 // of the region, for tf_crop_and_resize
}

func (a resizedAxis) unchanged() bool {
	return a.from == a.to && a.scale == 1 && a.start == 0 && a.end == 1
}

// resizing declares the data and the mode. Only float32 can be interpolated.
func resizing(n *Node, modes ...string) *resizer {
	r := &resizer{mode: n.Choice("mode", modes...), transformation: "asymmetric", rounding: "legacy"}
	if r.mode == "nearest" {
		n.Outputs(n.Input(0, Any))
	} else {
		n.Outputs(n.Input(0, Only(tensor.Float32)))
	}
	return r
}

// buildUpsample also serves Resize before opset 11.
func buildUpsample(n *Node) Planner {
	r, fixed := resizing(n, "nearest", "linear", "bilinear"), []float32(nil)
	if n.Opset < 9 {
		fixed = RequiredAttr[[]float32](n, "scales")
	} else {
		n.Input(1, Only(tensor.Float32))
	}
	return func(p *Plan) Kernel {
		scales, axes := fixed, unresized(p.Shape(0))
		if p.Has(1) {
			scales = tensor.Data[float32](p.Value(1))
		}
		r.byScales(p, axes, sequence(0, len(axes)), scales)
		return p.Return(r.resize(p, p.In[0], axes))
	}
}

func buildResize(n *Node) Planner {
	if n.Opset < 11 {
		return buildUpsample(n)
	}
	r := resizing(n, "nearest", "linear", "cubic")
	r.transformation = n.Choice("coordinate_transformation_mode", "half_pixel", "half_pixel_symmetric",
		"pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize")
	r.rounding = n.Choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
	r.cubicA, r.extrapolation = float64(n.Float("cubic_coeff_a", -0.75)), n.Float("extrapolation_value", 0)
	r.antialias, r.excludeOutside = n.Bool("antialias", false), n.Bool("exclude_outside", false)
	given, policy := n.Ints("axes"), n.Choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
	n.Optional(1, Floats)
	if n.Optional(2, Only(tensor.Float32)) && r.transformation == "align_corners" {
		n.requireConstant(2, "align_corners and scales other than constants k or 1/k (export it with sizes)", wholeRatios)
	}
	n.Optional(3, Indices)
	return func(p *Plan) Kernel {
		axes := unresized(p.Shape(0))
		chosen := p.axes(given, len(axes))
		hasScales, hasSizes := p.Has(2) && p.In[2].Len() > 0, p.Has(3) && p.In[3].Len() > 0
		p.Require(hasScales != hasSizes, "exactly one of scales and sizes must be given")
		if hasScales {
			r.byScales(p, axes, chosen, tensor.Data[float32](p.Value(2)))
		} else {
			bySizes(p, axes, chosen, p.Ints(3), policy)
		}
		if r.transformation == "tf_crop_and_resize" {
			p.Require(p.Has(1) && p.In[1].Len() == 2*len(chosen), "roi must have a start and an end for each axis")
			region := p.Value(1).Floats()
			for i, axis := range chosen {
				axes[axis].start, axes[axis].end = float32(region[i]), float32(region[len(chosen)+i])
			}
		}
		return p.Return(r.resize(p, p.In[0], axes))
	}
}

// wholeRatios reports whether every scale is a whole number or the reciprocal of one. With the others, most
// lengths come out fractional, and ONNX's tests align corners to those where ONNX Runtime and PyTorch round down first.
func wholeRatios(scales tensor.Tensor) bool {
	return !slices.ContainsFunc(scales.Floats(), func(scale float64) bool {
		ratio := max(scale, 1/scale)
		return math.Abs(ratio-math.Round(ratio)) > 1e-4
	})
}

func unresized(shape []int) []resizedAxis {
	axes := make([]resizedAxis, len(shape))
	for i, n := range shape {
		axes[i] = resizedAxis{from: n, to: n, scale: 1, end: 1}
	}
	return axes
}

func (r *resizer) byScales(p *Plan, axes []resizedAxis, chosen []int, scales []float32) {
	p.Require(len(scales) == len(chosen), "%d scales for %d axes", len(scales), len(chosen))
	for i, scale := range scales {
		a := &axes[chosen[i]]
		if scale == 1 {
			continue
		}
		length := float32(scale * float32(a.from))
		p.Require(scale > 0 && length < math.MaxInt32, "cannot scale an axis of length %d by %v", a.from, scale)
		a.to, a.scale = int(length), scale
	}
}

func bySizes(p *Plan, axes []resizedAxis, chosen, sizes []int, policy string) {
	p.Require(len(sizes) == len(chosen), "%d sizes for %d axes", len(sizes), len(chosen))
	scales := make([]float32, len(sizes))
	for i, size := range sizes {
		a := &axes[chosen[i]]
		p.Require(size >= 0 && (a.from > 0 || size == 0), "cannot resize an axis of length %d to %d", a.from, size)
		if a.to = size; a.from > 0 {
			a.scale = float32(size) / float32(a.from)
		}
		scales[i] = a.scale
	}
	if policy == "stretch" {
		return
	}
	common := slices.Min(scales)
	if policy == "not_smaller" {
		common = slices.Max(scales)
	}
	for _, axis := range chosen {
		a := &axes[axis]
		length := math.Round(float64(common * float32(a.from)))
		p.Require(length < math.MaxInt32, "cannot scale an axis of length %d by %v", a.from, common)
		a.to, a.scale = int(length), common
	}
}

// source returns where in the input output position i lies, and whether that is in the region to crop.
func (r *resizer) source(a resizedAxis, i int) (x float32, inside bool) {
	x, last := float32(i), float32(a.from-1)
	switch r.transformation {
	case "asymmetric":
		return x / a.scale, true
	case "tf_half_pixel_for_nn":
		return (x + 0.5) / a.scale, true
	case "align_corners":
		return x * last / float32(max(a.to-1, 1)), true
	case "tf_crop_and_resize":
		if a.to > 1 {
			x = float32(a.start*last) + x*(a.end-a.start)*last/float32(a.to-1)
		} else {
			x = (a.start + a.end) / 2 * last
		}
		return x, x >= 0 && x <= last
	case "half_pixel_symmetric":
		offset := float32(float32(a.from) / 2 * (1 - float32(a.to)/(a.scale*float32(a.from))))
		return offset + (x+0.5)/a.scale - 0.5, true
	case "pytorch_half_pixel":
		if a.to == 1 {
			return 0, true
		}
	}
	return (x+0.5)/a.scale - 0.5, true
}

func (r *resizer) nearest(a resizedAxis, x float64) int {
	switch {
	case r.rounding == "round_prefer_floor":
		x = math.Ceil(x - 0.5)
	case r.rounding == "round_prefer_ceil":
		x += 0.5
	case r.rounding == "ceil", r.rounding == "legacy" && a.scale < 1:
		x = math.Ceil(x)
	}
	return int(min(max(x, 0), float64(a.from-1)))
}

// resize interpolates one axis at a time, the last first, and then takes the nearest neighbours or
// fills in what is outside the region.
func (r *resizer) resize(p *Plan, x *Operand, axes []resizedAxis) *Operand {
	sources := make([][]int, len(axes))
	for axis, a := range slices.Backward(axes) {
		if a.unchanged() {
			continue
		}
		if r.mode != "nearest" {
			x = r.interpolate(p, x, axis, a)
		}
		table := p.table(a.to)
		for i := range table {
			switch at, inside := r.source(a, i); {
			case !inside:
				table[i] = outside
			case r.mode == "nearest":
				table[i] = r.nearest(a, float64(at))
			default:
				table[i] = i
			}
		}
		if r.mode == "nearest" || slices.Contains(table, outside) {
			sources[axis] = table
		}
	}
	return p.remap(x, p.number(x.Type, float64(r.extrapolation)), sources)
}
