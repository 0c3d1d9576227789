package generator

// BoundarySize is the number of parameters in a [Boundary].
const BoundarySize = 3

// A Point is a labelled example. Y is +1 or −1.
type Point struct{ X1, X2, Y float64 }

// A Boundary (w1, w2, b) gives the label +1 to points where w1·x1 + w2·x2 + b
// is positive and −1 to the rest.
type Boundary [BoundarySize]float64

// BoundaryAt returns row i of a generator's [batch, 3] output.
func BoundaryAt(output []float32, i int) Boundary {
	row := output[i*BoundarySize:]
	return Boundary{float64(row[0]), float64(row[1]), float64(row[2])}
}

// Margin returns y·θᵀx, which is positive when p is on its own side.
func (b Boundary) Margin(p Point) float64 {
	return p.Y * (b[0]*p.X1 + b[1]*p.X2 + b[2])
}

// Accuracy returns the share of points that b labels correctly.
func (b Boundary) Accuracy(points []Point) float64 {
	correct := 0
	for _, p := range points {
		if b.labels(p) {
			correct++
		}
	}
	return float64(correct) / float64(len(points))
}

// labels reports whether b gives p its true label.
func (b Boundary) labels(p Point) bool {
	margin := b.Margin(p)
	return margin > 0 || margin == 0 && p.Y < 0
}
