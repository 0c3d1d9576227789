package ops

import (
	"math"
	"unsafe"

	"github.com/moot/moot/infer/internal/tensor"
)

func init() {
	register("Cast", func(n *Node) Planner { return buildCast(n, n.typeAttribute("to", tensor.Undefined)) })
	register("CastLike", func(n *Node) Planner { return buildCast(n, n.Input(1, Any)) })
}

// typeAttribute reads an attribute that names an element type; without a fallback it is required.
func (n *Node) typeAttribute(name string, fallback tensor.Type) tensor.Type {
	if fallback != tensor.Undefined && !n.Has(name) {
		return fallback
	}
	return tensor.Type(min(n.positive(name), math.MaxInt32))
}

func buildCast(n *Node, to tensor.Type) Planner {
	from := n.Input(0, Any)
	n.Outputs(to)
	n.Ignore("saturate", "round_mode") // These concern 8-bit floats.
	if from == to {
		return func(p *Plan) Kernel { return p.Return(p.In[0]) }
	}
	return byNumber(from, castFrom[float32], castFrom[float64], castFrom[int64],
		castFrom[int32], castFrom[int8], castFrom[uint8])(to)
}

func castFrom[From tensor.Number](to tensor.Type) Planner {
	if to == tensor.Bool {
		return mapping(nonzero[From])
	}
	return mapping(byNumber(to, convert[From, float32], convert[From, float64], convert[From, int64],
		convert[From, int32], convert[From, int8], convert[From, uint8]))
}

func nonzero[From tensor.Number](y, x []byte) {
	flags := tensor.Cast[bool](y)
	for i, v := range tensor.Cast[From](x) {
		flags[i] = v != 0
	}
}

// convert narrows integers by wrapping round. From float to integer, where processors disagree,
// it truncates, saturates and takes NaN to 0.
func convert[From, To tensor.Number](yBytes, xBytes []byte) {
	x := tensor.Cast[From](xBytes)
	y := tensor.Cast[To](yBytes)[:len(x)]
	if !isFloat[From]() || isFloat[To]() {
		for i, v := range x {
			y[i] = To(v)
		}
		return
	}
	least, most := limits[To]()
	low, high := From(least), From(most)
	for i, v := range x {
		if y[i] = To(v); v > low && v < high {
			continue
		}
		switch {
		case v >= high:
			y[i] = most
		case v != v:
			y[i] = 0
		default:
			y[i] = least
		}
	}
}

// limits returns the ends of a type's range, which are infinite for floats.
func limits[T tensor.Number]() (least, most T) {
	if isFloat[T]() {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	if most = least - 1; most < 0 {
		least = T(int64(-1) << (8*unsafe.Sizeof(least) - 1))
	}
	return least, least - 1
}
