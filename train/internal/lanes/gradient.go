package lanes

// sumGradient takes the sums that BatchNorm's gradient needs, from a block of
// g, the gradient at the stage's output.
func (s *stage) sumGradient(temp *arena, g []float32, block int) {
	z, lanes := s.chosen.block(block), temp.take(2*s.lanes)
	for c, ch := range s.channels {
		at := c * s.chosen.plane
		s.gradientSums(&lanes[0], &g[at], &z[at], s.chosen.pixels, ch.scale, ch.shift, s.floor, ch.mean)
		s.sums[block*len(s.channels)+c] = s.addLanes(lanes, block)
	}
}

// backward takes g, whose sums are known, to the parameters and to the wanted
// channels of the input.
func (s *stage) backward(team crew, g blocks, grad Params, dIn blocks, wanted span) {
	s.finishNormGradient(grad)
	defer team[0].mark()()
	// Each thread adds up a weight gradient of its own.
	partials := make([][]float32, min(len(team), s.blockCount()))
	if grad.Weight != nil {
		for thread := range partials {
			partials[thread] = team[0].take(tapCount(s.geometry, s.op) * s.tiledSize(s.Conv.Out, s.Conv.In))
		}
	}
	started := make([]bool, len(partials))
	team.each(s.blockCount(), func(block, thread int) {
		temp := team[thread].arena
		call := backwardCall{
			dOut: s.gradientAtZ(temp, g.block(block), block), dWeights: partials[thread],
			channels: wanted, dIn: dIn.block(block), weights: s.backwardWeights,
		}
		if !started[thread] {
			clear(call.dWeights)
			started[thread] = true
		}
		if call.dWeights != nil {
			call.in = s.inputOf(temp, block)
		}
		s.op.backward(temp, call)
		if s.previous != nil {
			s.previous.sumGradient(temp, call.dIn, block)
		}
	})
	if grad.Weight != nil {
		s.unpackGradient(team, grad.Weight, partials)
	}
}

// finishNormGradient turns the sums into the gradients of the scale and shift,
// and into the terms that the batch's statistics add.
func (s *stage) finishNormGradient(grad Params) {
	for c := range s.channels {
		ch := &s.channels[c]
		sum, moment := s.totals(c)
		scale, invDeviation := float64(ch.scale), float64(ch.invDeviation)
		if grad.Scale != nil {
			grad.Scale[c] = float32(moment * invDeviation)
		}
		if grad.Shift != nil {
			grad.Shift[c] = float32(sum)
		}
		if s.usesBatch() {
			ch.slope = float32(-scale * invDeviation * invDeviation * moment / s.count())
			ch.offset = float32(-scale * sum / s.count())
		}
	}
}

// gradientAtZ takes a block of g back through the pooling, ReLU and BatchNorm.
func (s *stage) gradientAtZ(temp *arena, g []float32, block int) []float32 {
	dz, z, chosen, live := temp.take(s.z.size()), s.z.block(block), s.chosen.block(block), s.live(block)
	for c, ch := range s.channels {
		at := c * s.z.plane
		if pooled := c * s.chosen.plane; s.Pool {
			s.pooledGradient(&dz[at], &g[pooled], &z[at], &chosen[pooled], live, &s.corners[0], s.below, len(s.corners),
				ch.scale, ch.shift, s.floor, ch.mean, ch.slope, ch.offset)
		} else {
			s.gradient(&dz[at], &g[at], &z[at], live, s.z.pixels, ch.scale, ch.shift, s.floor, ch.mean, ch.slope, ch.offset)
		}
	}
	return dz
}
