package preprocess

// window is the weighted mean of source values that gives one resampled value.
type window struct {
	first   int
	weights []int64
	total   int64
}

// resampling returns a triangle filter from one length to another: linear
// interpolation when it stretches, and a mean that misses nothing when it shrinks.
// Equal lengths give the identity.
func resampling(from, to int) []window {
	// On a line of length 2·from·to, every value's centre is a whole number.
	in, out := int64(from), int64(to)
	radius := 2 * max(in, out)
	windows := make([]window, to)
	weights := make([]int64, 0, 2*max(from, to)+to)
	for o := range windows {
		w, centre, start := &windows[o], (2*int64(o)+1)*in, len(weights)
		for i := max(0, (centre-radius)/(2*out)); i < in && (2*i+1)*out < centre+radius; i++ {
			distance := (2*i+1)*out - centre
			if weight := radius - max(distance, -distance); weight > 0 {
				weights, w.total = append(weights, weight), w.total+weight
				w.first = int(i) - (len(weights) - start - 1)
			}
		}
		w.weights = weights[start:]
	}
	return windows
}

func (w window) mean(values []uint16) uint16 {
	sum := w.total / 2
	for i, value := range values[w.first:][:len(w.weights)] {
		sum += w.weights[i] * int64(value)
	}
	return uint16(sum / w.total)
}

func (w window) meanFloat(values []float32) float32 {
	sum := 0.0
	for i, value := range values[w.first:][:len(w.weights)] {
		sum += float64(float64(w.weights[i]) * float64(value))
	}
	return float32(sum / float64(w.total))
}
