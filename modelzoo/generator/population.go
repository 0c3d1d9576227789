package generator

import (
	"math"
	"math/rand/v2"
)

// The paper gives no range for the cluster means, slopes or intercepts, and does
// not say whether the oracle's "3" is a variance. With these Gaussian values the
// Bayes accuracy is 97.4% in hand and 93.4% on the oracle set, just above the
// paper's best row.
const (
	meanRange      = 7
	inHandVariance = 1
	oracleVariance = 3

	slopeRange     = 2
	interceptRange = 5
	lineHalfWidth  = 5 // points lie on the lines where |x1| < 5
	lineDistance   = 5
)

// A population is the pair of class distributions behind one task.
type population interface {
	// sample draws the coordinates of points, whose labels are already set.
	sample(rng *rand.Rand, points []Point, oracle bool)
	// bayes returns the most accurate boundary.
	bayes() Boundary
	// oracleAccuracy returns b's accuracy on an oracle set of unlimited size.
	oracleAccuracy(b Boundary) float64
}

func uniform(rng *rand.Rand, halfWidth float64) float64 {
	return (2*rng.Float64() - 1) * halfWidth
}

// class maps the labels +1 and −1 to 0 and 1.
func class(p Point) int { return (1 - int(p.Y)) / 2 }

// clusters holds the centres of two round Gaussian clusters, by class.
type clusters [2]Point

func newClusters(rng *rand.Rand) population {
	return &clusters{
		{uniform(rng, meanRange), uniform(rng, meanRange), +1},
		{uniform(rng, meanRange), uniform(rng, meanRange), -1},
	}
}

func (c *clusters) sample(rng *rand.Rand, points []Point, oracle bool) {
	spread := math.Sqrt(inHandVariance)
	if oracle {
		spread = math.Sqrt(oracleVariance)
	}
	for i, p := range points {
		centre := &c[class(p)]
		points[i].X1 = centre.X1 + spread*rng.NormFloat64()
		points[i].X2 = centre.X2 + spread*rng.NormFloat64()
	}
}

// bayes returns the perpendicular bisector of the two centres.
func (c *clusters) bayes() Boundary {
	w1, w2 := c[0].X1-c[1].X1, c[0].X2-c[1].X2
	return Boundary{w1, w2, -(w1*(c[0].X1+c[1].X1) + w2*(c[0].X2+c[1].X2)) / 2}
}

// oracleAccuracy averages Φ(distance/σ) over the two centres.
func (c *clusters) oracleAccuracy(b Boundary) float64 {
	scale := math.Sqrt(2 * oracleVariance * (b[0]*b[0] + b[1]*b[1]))
	if scale == 0 {
		return 0.5 // every point gets the same label
	}
	return (math.Erfc(-b.Margin(c[0])/scale) + math.Erfc(-b.Margin(c[1])/scale)) / 4
}

// lines holds two parallel line segments, with their intercepts by class.
type lines struct {
	slope      float64
	intercepts [2]float64
}

func newLines(rng *rand.Rand) population {
	slope, intercept := uniform(rng, slopeRange), uniform(rng, interceptRange)
	side := uniform(rng, 1)
	gap := math.Copysign(lineDistance*math.Hypot(1, slope), side)
	return &lines{slope, [2]float64{intercept, intercept + gap}}
}

// at returns the point with first coordinate x1 on the line labelled y.
func (l *lines) at(x1, y float64) Point {
	p := Point{X1: x1, Y: y}
	p.X2 = l.slope*x1 + l.intercepts[class(p)]
	return p
}

func (l *lines) sample(rng *rand.Rand, points []Point, _ bool) {
	for i, p := range points {
		points[i] = l.at(uniform(rng, lineHalfWidth), p.Y)
	}
}

// bayes returns the line midway between the two: of all the boundaries that
// make no error, the one with the widest margin.
func (l *lines) bayes() Boundary {
	side := math.Copysign(1, l.intercepts[0]-l.intercepts[1])
	return Boundary{-side * l.slope, side, -side * (l.intercepts[0] + l.intercepts[1]) / 2}
}

// oracleAccuracy averages the share of each segment that lies on its own side.
func (l *lines) oracleAccuracy(b Boundary) float64 {
	total := 0.0
	for _, y := range [...]float64{+1, -1} {
		left, right := l.at(-lineHalfWidth, y), l.at(lineHalfWidth, y)
		switch {
		case b.labels(left) != b.labels(right):
			from, to := b.Margin(left), b.Margin(right)
			total += max(from, to) / math.Abs(from-to)
		case b.labels(left):
			total++
		}
	}
	return total / 2
}
