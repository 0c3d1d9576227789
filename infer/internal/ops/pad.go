package ops

import (
	"math"
	"slices"
)

func init() {
	register("Pad", buildPad)
	register("CenterCropPad", buildCenterCropPad)
}

func buildPad(n *Node) Planner {
	t := n.Input(0, Any)
	n.Outputs(t)
	mode, padList := n.Choice("mode", "constant", "edge", "reflect", "wrap"), n.listArgument("pads", 1, 11, true)
	value := 0.0
	if n.Opset < 11 {
		value = float64(n.Float("value", 0))
	}
	n.Optional(2, Only(t))
	n.Optional(3, Indices)
	return func(p *Plan) Kernel {
		x, pads := p.In[0], padList(p)
		axes := p.axes(p.Ints(3), len(x.Shape))
		p.Require(len(pads) == 2*len(axes), "%d pads for %d axes", len(pads), len(axes))
		sources := make([][]int, len(x.Shape))
		for i, axis := range axes {
			if before, after := pads[i], pads[len(axes)+i]; before != 0 || after != 0 {
				sources[axis] = p.padSources(mode, x.Shape[axis], before, after)
			}
		}
		filling := p.number(t, value)
		if p.Has(2) && p.In[2].Len() > 0 {
			filling = p.single(2)
		}
		return p.Return(p.remap(x, filling, sources))
	}
}

// padSources maps a padded axis back to one of length n. Negative pads crop, before the others pad.
func (p *Plan) padSources(mode string, n, before, after int) []int {
	p.Require(max(before, after) <= math.MaxInt32 && min(before, after) >= math.MinInt32 && n+before+after >= 0,
		"pads %d and %d do not suit an axis of length %d", before, after, n)
	sources := p.table(n + before + after)
	start := max(-before, 0)
	kept := n - start - max(-after, 0)
	p.Require(kept > 0 || mode == "constant" || len(sources) == 0, "cannot pad an empty axis in mode %s", mode)
	for i := range sources {
		at := i - max(before, 0)
		switch {
		case at >= 0 && at < kept:
		case mode == "edge":
			at = min(max(at, 0), kept-1)
		case mode == "wrap":
			at = (at%kept + kept) % kept
		case mode == "reflect":
			at = mirror(at, kept)
		default:
			at = outside - start
		}
		sources[i] = start + at
	}
	return sources
}

// mirror folds position i into an axis of length n, with mirrors at its first and last positions.
func mirror(i, n int) int {
	period := max(2*n-2, 1)
	i = max(i, -i) % period
	return min(i, period-i)
}

func buildCenterCropPad(n *Node) Planner {
	n.Outputs(n.Input(0, Any))
	n.Input(1, Indices)
	given := n.Ints("axes")
	return func(p *Plan) Kernel {
		axes, lengths := p.axes(given, len(p.Shape(0))), p.Ints(1)
		p.Require(len(lengths) == len(axes), "%d lengths for %d axes", len(lengths), len(axes))
		var before, after []int
		for i, axis := range axes {
			extra := lengths[i] - p.Shape(0)[axis]
			before, after = append(before, extra/2), append(after, extra-extra/2)
		}
		return p.Return(p.do("Pad", p.In[0], list(slices.Concat(before, after)...), nil, list(axes...)))
	}
}
