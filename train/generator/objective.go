package generator

import (
	"math/rand/v2"

	"github.com/moot/moot/modelzoo/generator"
)

// A policy is the normal distribution over boundaries that the network emits for
// one task. The same type holds a gradient with respect to one.
type policy struct{ mean, stddev generator.Boundary }

// drawNoise returns three standard normal values.
func drawNoise(rng *rand.Rand) generator.Boundary {
	return generator.Boundary{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
}

// at returns the boundary mean + stddev·noise.
func (p policy) at(noise generator.Boundary) generator.Boundary {
	b := p.mean
	for i := range b {
		b[i] += p.stddev[i] * noise[i]
	}
	return b
}

// An objective returns a policy's loss on a task, and the loss's gradient.
// It involves six numbers, so it is written out here; libtorch carries the
// gradient back through the network.
type objective func(rng *rand.Rand, task generator.Task, p policy) (loss float64, gradient policy)

// hinge returns the mean of max(0, margin − y·θᵀx) over the in-hand set, for one
// θ drawn from the policy. The paper prints it with a margin of 0.
func hinge(margin float64) objective {
	return func(rng *rand.Rand, task generator.Task, p policy) (loss float64, gradient policy) {
		noise := drawNoise(rng)
		theta := p.at(noise)
		share := 1 / float64(len(task.InHand))
		for _, point := range task.InHand {
			if shortfall := margin - theta.Margin(point); shortfall > 0 {
				loss += share * shortfall
				gradient.mean[0] -= share * point.Y * point.X1
				gradient.mean[1] -= share * point.Y * point.X2
				gradient.mean[2] -= share * point.Y
			}
		}
		for i := range noise {
			gradient.stddev[i] = gradient.mean[i] * noise[i]
		}
		return loss, gradient
	}
}

// leastStddev bounds the 1/stddev of ∇log p. A parameter that hardly varies would
// otherwise be credited, hugely, with what the other two did to the reward.
const leastStddev = 0.01

// reinforce returns the mean oracle error of this many boundaries drawn from the
// policy, with REINFORCE's estimate of its gradient: the mean of
// (error − baseline)·∇log p(θ). The oracle only ever answers with an accuracy.
//
// The baseline is the error of the mean boundary. It depends on no sample, so the
// estimate stays unbiased.
func reinforce(samples int) objective {
	return func(rng *rand.Rand, task generator.Task, p policy) (loss float64, gradient policy) {
		baseline := 1 - task.ExpectedAccuracy(p.mean)
		share := 1 / float64(samples)
		for range samples {
			noise := drawNoise(rng)
			sampleError := 1 - task.ExpectedAccuracy(p.at(noise))
			loss += share * sampleError
			excess := share * (sampleError - baseline)
			for i, z := range noise {
				gradient.mean[i] += excess * z
				gradient.stddev[i] += excess * (z*z - 1)
			}
		}
		for i, stddev := range p.stddev {
			gradient.mean[i] /= max(stddev, leastStddev)
			gradient.stddev[i] /= max(stddev, leastStddev)
		}
		return loss, gradient
	}
}
