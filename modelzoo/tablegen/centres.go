package tablegen

import (
	"math"
	"slices"
)

const (
	// blend is the least number of distinct rows that a centre averages, with equal weights.
	blend = 4
	// minCentreRows is the least number of distinct rows that get centres. With fewer, a centre is so
	// near the mean of the whole table that the difference would outline the rows left out.
	minCentreRows = 4 * blend
	// Neighbours are sought among poolPerCentre times as many rows as there are centres.
	poolPerCentre = 3
)

// centreCount grows with the square root of a part's rows, from what a small table can afford in a few
// milliseconds. Many parts share a budget, which bounds the size of the classifier. With the table's
// mean, the least and the greatest count fill whole vectors.
func centreCount(rows, parts int) int {
	const least, greatest, budget = 127, 383, 2560
	return max(min(int(5.5*math.Sqrt(float64(rows))), greatest, budget/parts), least)
}

// centres returns the points, [centres, features], that the classifier's kernels measure distances
// to. The first is the table's mean. Each of up to count others is the mean of a chosen row and its neighbours.
// features holds the given rows of t, which are in o's order.
func centres(t Table, o order, rows []int, curves []Curve, features Matrix, count int) Matrix {
	out := Matrix{Rows: 1, Columns: features.Columns, Values: make([]float32, features.Columns)}
	groups := candidateGroups(t, o, rows)
	pool := takeGroups(groups, poolPerCentre*count)
	if len(pool) < minCentreRows {
		return out
	}
	grid := newGrid(curves, features)
	poolPoints := grid.points(pool)
	distances := make([]int32, len(pool))
	for _, anchor := range takeGroups(groups, count) {
		radius := measure(distances, grid.points([]int{anchor}), poolPoints)
		centre := make([]float32, features.Columns)
		members := float32(0)
		for i, distance := range distances {
			if distance <= radius {
				members++
				for p, value := range features.Row(pool[i]) {
					centre[p] += value
				}
			}
		}
		for p := range centre {
			centre[p] /= members
		}
		out.Values = append(out.Values, centre...)
		out.Rows++
	}
	return out
}

// candidateGroups returns the positions in rows of the distinct rows, grouped by hash. The groups
// come in an order that is as good as random, but favours rare classes.
func candidateGroups(t Table, o order, rows []int) [][]int {
	counts := t.classCounts()
	var groups [][]int
	var keys []float64
	for position, row := range rows {
		last := len(groups) - 1
		key := float64(scramble(o.rowHash[row])) * math.Sqrt(float64(counts[t.Labels[row]]))
		if position == 0 || o.rowHash[row] != o.rowHash[rows[position-1]] {
			groups, keys = append(groups, []int{position}), append(keys, key)
			continue
		}
		keys[last] = min(keys[last], key)
		if o.compareCells(t, row, rows[position-1]) != 0 {
			groups[last] = append(groups[last], position)
		}
	}
	shuffled, ranking := make([][]int, len(groups)), indices(len(groups))
	sortBy(ranking, keys)
	for i, group := range ranking {
		shuffled[i] = groups[group]
	}
	return shuffled
}

// takeGroups returns the members of the first whole groups that fit within limit.
func takeGroups(groups [][]int, limit int) []int {
	var taken []int
	for _, group := range groups {
		if len(taken)+len(group) <= limit {
			taken = append(taken, group...)
		}
	}
	return taken
}

// grid places rows on integer coordinates, one per column. Distances are then exact, so ties do not
// depend on the order of the columns.
type grid struct {
	features Matrix
	axes     []int // the features that serve as coordinates
}

func newGrid(curves []Curve, features Matrix) grid {
	g := grid{features: features}
	for p, curve := range curves {
		hasRank := p+1 < len(curves) && curves[p+1].shape == rank
		if curve.shape == rank || curve.shape == twoValued || curve.shape == straight && !hasRank {
			g.axes = append(g.axes, p)
		}
	}
	return g
}

func (g grid) points(rows []int) []int32 {
	const steps, bound = 64, 2 // MaxColumns·(2·steps·bound)² fits in an int32.
	points := make([]int32, 0, len(rows)*len(g.axes))
	for _, row := range rows {
		values := g.features.Row(row)
		for _, p := range g.axes {
			points = append(points, int32(steps*min(max(values[p], -bound), bound)))
		}
	}
	return points
}

// measure fills distances with the squared distance from point to each of points, and returns the
// radius that holds blend of them.
func measure(distances, point, points []int32) (radius int32) {
	nearest := slices.Repeat([]int32{math.MaxInt32}, blend)
	for i := range distances {
		var distance int32
		for axis, coordinate := range points[i*len(point):][:len(point)] {
			offset := coordinate - point[axis]
			distance += offset * offset
		}
		distances[i] = distance
		if distance < nearest[blend-1] {
			nearest[blend-1] = distance
			slices.Sort(nearest)
		}
	}
	return nearest[blend-1]
}
