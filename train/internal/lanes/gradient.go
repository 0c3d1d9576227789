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
	weights := s.backwardWeights
	if weights == nil {
		weights = s.packWeights(team, team[0].arena, true)
	}
	// Each thread adds up a weight gradient of its own.
	partials := make([][]float32, min(len(team), s.blockCount()/s.group))
	if grad.Weight != nil {
		for thread := range partials {
			partials[thread] = team[0].take(tapCount(s.geometry, s.op) * s.tiledSize(s.Conv.Out, s.Conv.In))
		}
	}
	started := make([]bool, len(partials))
	team.each(s.blockCount()/s.group, func(i, thread int) {
		temp, first := team[thread].arena, i*s.group
		call := backwardCall{
			dOut: s.gradientAtZ(temp, g, first), dWeights: partials[thread], in: source{s, first},
			channels: wanted, dIn: dIn.run(first, s.group), weights: weights,
		}
		if !started[thread] {
			clear(call.dWeights)
			started[thread] = true
		}
		s.op.backward(temp, call)
		for block := first; s.previous != nil && block < first+s.group; block++ {
			s.previous.sumGradient(temp, dIn.block(block), block)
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

// gradientAtZ takes a group of blocks of g back through the pooling, ReLU and BatchNorm. It may overwrite them.
func (s *stage) gradientAtZ(temp *arena, g blocks, first int) []float32 {
	result := blocks{s.z.side, g.run(first, s.group)}
	if s.Pool {
		result.data = temp.take(s.group * s.z.size())
	}
	for block := first; block < first+s.group; block++ {
		dz, grad, z, chosen, live := result.block(block-first), g.block(block), s.z.block(block), s.chosen.block(block), s.live(block)
		for c, ch := range s.channels {
			at := c * s.z.plane
			if pooled := c * s.chosen.plane; s.Pool {
				s.pooledGradient(&dz[at], &grad[pooled], &z[at], &chosen[pooled], live, &s.corners[0], s.below, len(s.corners),
					ch.scale, ch.shift, s.floor, ch.mean, ch.slope, ch.offset)
			} else {
				s.gradient(&dz[at], &grad[at], &z[at], live, s.z.pixels, ch.scale, ch.shift, s.floor, ch.mean, ch.slope, ch.offset)
			}
		}
	}
	return result.data
}
