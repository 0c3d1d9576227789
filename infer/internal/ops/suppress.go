package ops

import (
	"math"

	"github.com/moot/moot/infer/internal/tensor"
)

func init() { register("NonMaxSuppression", buildSuppression) }

// A box has its corners in order, and its area worked out.
type box struct{ x0, y0, x1, y1, area float32 }

func newBox(v []float32, centred bool) box {
	if centred {
		v = []float32{v[0] - float32(v[2]/2), v[1] - float32(v[3]/2), v[0] + float32(v[2]/2), v[1] + float32(v[3]/2)}
	}
	b := box{x0: min(v[0], v[2]), y0: min(v[1], v[3]), x1: max(v[0], v[2]), y1: max(v[1], v[3])}
	b.area = float32((b.x1 - b.x0) * (b.y1 - b.y0))
	return b
}

// overlaps reports whether the intersection over union with any of the others is above the threshold.
func (a box) overlaps(others []box, threshold float32) bool {
	for _, b := range others {
		if a.x0 < b.x1 && b.x0 < a.x1 && a.y0 < b.y1 && b.y0 < a.y1 {
			common := float32((min(a.x1, b.x1) - max(a.x0, b.x0)) * (min(a.y1, b.y1) - max(a.y0, b.y0)))
			if common/(a.area+b.area-common) > threshold {
				return true
			}
		}
	}
	return false
}

func buildSuppression(n *Node) Planner {
	single := Only(n.alike(2, Only(tensor.Float32)))
	n.Optional(2, Indices)
	n.Optional(3, single)
	n.Optional(4, single)
	n.Outputs(tensor.Int64)
	centred := n.Bool("center_point_box", false)
	return func(p *Plan) Kernel {
		batch, classes, count := around(p.ranked(1, 3, 3), 1)
		p.requireShape(0, batch, count, 4)
		s := suppression{
			most: min(max(p.intOr(2, 0), 0), count), centred: centred,
			overlap: float32(p.floatOr(3, 0)), leastScore: float32(p.floatOr(4, math.Inf(-1))), filters: p.Has(4),
		}
		p.Require(s.overlap >= 0 && s.overlap <= 1, "iou_threshold is %v", s.overlap)
		// With the boxes and scores known, the step runs at once.
		chosen := p.step([]int{batch, classes, s.most}, s.plan, list(), Known(p.Value(0)), Known(p.Value(1)))
		var triples []int
		for i, index := range tensor.Data[int64](chosen.Tensor) {
			if index != outside {
				triples = append(triples, i/s.most/classes, i/s.most%classes, int(index))
			}
		}
		return p.Return(p.Reshape(list(triples...), len(triples)/3, 3))
	}
}

type suppression struct {
	most                int // boxes for each class
	overlap, leastScore float32
	centred, filters    bool
}

// plan lists, for each image and class, the boxes that are kept and then outside.
func (s suppression) plan(p *Plan) Kernel {
	batch, classes, count := around(p.Shape(2), 1)
	candidateRoom, keptRoom := WorkerScratch[ranked](p, count), WorkerScratch[box](p, s.most)
	p.FLOPs = int64(p.Out[0].Len()) * int64(count)
	return spread(batch*classes, 4*count, func(c *Call, from, to, worker int) {
		for i := from; i < to; i++ {
			chosen, boxes := Out[int64](c, 0)[i*s.most:][:s.most], In[float32](c, 1)[i/classes*count*4:]
			candidates, kept := candidateRoom.Worker(c, worker)[:0], keptRoom.Worker(c, worker)[:0]
			for index, score := range In[float32](c, 2)[i*count:][:count] {
				if !s.filters || score > s.leastScore {
					candidates = append(candidates, ranked{^sortKey(score), index})
				}
			}
			sortRanked(candidates)
			for ; len(candidates) > 0 && len(kept) < s.most; candidates = candidates[1:] {
				c.Poll()
				if b := newBox(boxes[4*candidates[0].index:], s.centred); !b.overlaps(kept, s.overlap) {
					chosen[len(kept)], kept = int64(candidates[0].index), append(kept, b)
				}
			}
			fill(chosen[len(kept):], outside)
		}
	})
}
