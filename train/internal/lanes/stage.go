package lanes

import (
	"math"

	"github.com/moot/moot/modelzoo/nn"
)

// A stage is a [Stage] in one pass. It keeps only z, the convolution's output:
// what follows is recomputed a block at a time, while that is in the cache.
type stage struct {
	*Pass
	Stage
	previous *stage // nil for the first
	geometry geometry
	op       operator
	group    int  // the blocks that op takes at once
	sides    grid // of the output

	// chosen is z after pooling. BatchNorm and ReLU keep or reverse the order of
	// a channel's values, so pooling can come first.
	z, chosen blocks
	corners   []int32 // the offset of each pooling window
	below     int     // the offset from a window's first row to its second

	backwardWeights []float32
	channels        []channel
	floor           float32 // of the output: 0 after a ReLU
	// sums holds two sums for each block and channel: of z and z² going
	// forwards, and of g and g·(z − mean) going backwards.
	sums [][2]float64
}

// A channel's output is max(floor, scale·z + shift).
type channel struct {
	scale, shift       float32
	mean, invDeviation float32
	// The batch's statistics add slope·(z − mean) + offset to the gradient at z.
	slope, offset float32
}

func (p *Pass) newStage(keep *arena, spec Stage, in grid, previous *stage, threads int) *stage {
	g := geometry{spec.Conv, in}
	plan := newPlan(g, p.blockCount(), threads)
	s := &stage{
		Pass: p, Stage: spec, previous: previous, geometry: g, op: p.operator(plan), group: plan.group, sides: g.out(),
		z:        p.newBlocks(keep, g.Out, g.out().pixels()),
		channels: make([]channel, g.Out),
		sums:     make([][2]float64, p.blockCount()*g.Out),
	}
	if !s.ReLU {
		s.floor = float32(math.Inf(-1))
	}
	s.chosen = s.z
	if s.Pool {
		s.sides, s.below = g.pooled(), (g.Dims-1)*g.out().columns*p.lanes
		s.chosen = p.newBlocks(keep, g.Out, s.sides.pixels())
		s.corners = make([]int32, s.sides.pixels())
		for i := range s.corners {
			s.corners[i] = int32(2 * (i/s.sides.columns*s.below + i%s.sides.columns*p.lanes))
		}
	}
	return s
}

func (s *stage) usesBatch() bool { return s.training && s.Mean != nil }

// count is the number of values behind each channel's statistics.
func (s *stage) count() float64 { return float64(s.batch * s.z.pixels) }

// output computes n blocks of the stage's output.
func (s *stage) output(temp *arena, first, n int) []float32 {
	out := blocks{s.chosen.side, temp.take(n * s.chosen.size())}
	for i := range n {
		a, z, live := out.block(i), s.chosen.block(first+i), s.live(first+i)
		for c, ch := range s.channels {
			at := c * s.chosen.plane
			s.activate(&a[at], &z[at], live, s.chosen.pixels, ch.scale, ch.shift, s.floor)
		}
	}
	return out.data
}

func (s *stage) forward(team crew, keep *arena, record bool) {
	// Many branches' weights would leave the cache, so those are packed when they are needed.
	if record && len(s.branches) == 1 {
		s.backwardWeights = s.packWeights(team, keep, true)
	}
	defer team[0].mark()()
	weights := s.packWeights(team, team[0].arena, false)
	team.each(s.blockCount()/s.group, func(i, thread int) {
		temp, first := team[thread].arena, i*s.group
		s.op.forward(temp, s.z.run(first, s.group), source{s, first}, weights)
		for block := first; block < first+s.group; block++ {
			s.sumAndPool(temp, block)
		}
	})
	for c := range s.channels {
		s.channels[c] = s.normalise(c)
	}
}

// sumAndPool takes the sums that BatchNorm needs from a block of z, and fills that of chosen.
func (s *stage) sumAndPool(temp *arena, block int) {
	z, chosen := s.z.block(block), s.chosen.block(block)
	lanes := temp.take(2 * s.lanes)
	for c := range s.channels {
		plane := z[c*s.z.plane:]
		if s.usesBatch() {
			// Sums about a typical value lose nothing when the mean is large.
			s.moments(&lanes[0], &plane[0], s.z.pixels, plane[0])
			about, pivot, n := s.addLanes(lanes, block), float64(plane[0]), float64(s.images(block)*s.z.pixels)
			s.sums[block*len(s.channels)+c] = [2]float64{about[0] + n*pivot, about[1] + pivot*(2*about[0]+n*pivot)}
		}
		if s.Pool {
			sign := float32(1)
			if s.Scale != nil && s.Scale[c] < 0 {
				sign = -1
			}
			s.pool(&chosen[c*s.chosen.plane], &plane[0], &s.corners[0], s.below, len(s.corners), sign)
		}
	}
}

// addLanes sums each of two vectors over the block's images.
func (s *stage) addLanes(vectors []float32, block int) (sums [2]float64) {
	var first, second float64
	for lane := range s.images(block) {
		first += float64(vectors[lane])
		second += float64(vectors[s.lanes+lane])
	}
	return [2]float64{first, second}
}

// totals adds a channel's sums over the blocks.
func (s *stage) totals(c int) (first, second float64) {
	for ; c < len(s.sums); c += len(s.channels) {
		first, second = first+s.sums[c][0], second+s.sums[c][1]
	}
	return first, second
}

// normalise works out a channel's scale and shift, and updates its running statistics.
func (s *stage) normalise(c int) channel {
	if s.Mean == nil {
		if s.Shift == nil {
			return channel{scale: 1}
		}
		return channel{scale: 1, shift: s.Shift[c]}
	}
	mean, variance := float64(s.Mean[c]), float64(s.Variance[c])
	if s.usesBatch() {
		n := s.count()
		sum, squares := s.totals(c)
		batchMean := sum / n
		batchVariance := max(0, squares/n-batchMean*batchMean)
		s.Mean[c] = float32(mean + nn.BatchNormMomentum*(batchMean-mean))
		s.Variance[c] = float32(variance + nn.BatchNormMomentum*(batchVariance*n/(n-1)-variance))
		mean, variance = batchMean, batchVariance
	}
	invDeviation := 1 / math.Sqrt(variance+nn.BatchNormEpsilon)
	scale := float64(s.Scale[c]) * invDeviation
	return channel{
		scale: float32(scale), shift: float32(float64(s.Shift[c]) - scale*mean),
		mean: float32(mean), invDeviation: float32(invDeviation),
	}
}
