package generator

import "gonum.org/v1/gonum/mat"

// FitSVM returns the linear support vector machine of the points: the θ that
// minimises ½‖θ‖² + Σ max(0, 1 − y·θᵀx)², which is scikit-learn's default
// LinearSVC. The points are centred first, so that the penalty on the intercept
// does not pull the boundary towards the origin.
func FitSVM(points []Point) Boundary {
	var mean1, mean2 float64
	for _, p := range points {
		mean1 += p.X1 / float64(len(points))
		mean2 += p.X2 / float64(len(points))
	}
	centred := make(svmProblem, len(points))
	for i, p := range points {
		centred[i] = Point{p.X1 - mean1, p.X2 - mean2, p.Y}
	}
	b := centred.minimise()
	b[2] -= b[0]*mean1 + b[1]*mean2
	return b
}

type svmProblem []Point

// minimise runs Newton's method, halving each step until it lowers the cost.
// The cost is piecewise quadratic, so a step lands on the minimum as soon as the
// set of support vectors is right, and the next one finds nothing lower.
func (s svmProblem) minimise() Boundary {
	const shortestStep = 1.0 / 1024
	var b Boundary
	cost := s.cost(b)
	for improved := true; improved; {
		improved = false
		target := s.newtonTarget(b)
		for step := 1.0; step >= shortestStep && !improved && target != b; step /= 2 {
			var next Boundary
			for i := range next {
				next[i] = (1-step)*b[i] + step*target[i]
			}
			if nextCost := s.cost(next); nextCost < cost {
				b, cost, improved = next, nextCost, true
			}
		}
	}
	return b
}

func (s svmProblem) cost(b Boundary) float64 {
	cost := (b[0]*b[0] + b[1]*b[1] + b[2]*b[2]) / 2
	for _, p := range s {
		if slack := 1 - b.Margin(p); slack > 0 {
			cost += slack * slack
		}
	}
	return cost
}

// newtonTarget minimises the cost with the support vectors held at those of b,
// which is the ridge regression (½I + XᵀX)θ = Xᵀy over them.
func (s svmProblem) newtonTarget(b Boundary) Boundary {
	gram := []float64{0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.5}
	var moments, target Boundary
	for _, p := range s {
		if b.Margin(p) >= 1 {
			continue
		}
		x := [BoundarySize]float64{p.X1, p.X2, 1}
		for i := range x {
			moments[i] += x[i] * p.Y
			for j := i; j < BoundarySize; j++ {
				gram[i*BoundarySize+j] += x[i] * x[j]
			}
		}
	}
	var factors mat.Cholesky
	if !factors.Factorize(mat.NewSymDense(BoundarySize, gram)) ||
		factors.SolveVecTo(mat.NewVecDense(BoundarySize, target[:]), mat.NewVecDense(BoundarySize, moments[:])) != nil {
		return b // the points are too far apart for float64
	}
	return target
}
