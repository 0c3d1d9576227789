package tablegen

import "math"

// Curve is one feature: a piecewise-linear function of one column, with mean 0 and variance 1 over
// the table, or roughly so in a column of very few cells.
type Curve struct {
	Column int
	// Knots rise strictly, and Heights holds the curve's value at each. Beyond the outer knots the
	// curve is level, unless it is Unbounded.
	Knots, Heights []float32
	Unbounded      bool
	// Missing is the value for a missing cell.
	Missing float32

	shape    shape
	distinct int     // values in the column
	kurtosis float64 // of the feature
}

type shape int

const (
	straight  shape = iota // the value itself
	twoValued              // the same, for a column with only two values
	rank                   // the share of the column below the value
	bowl                   // quadratic in the rank
	wave                   // cubic in the rank
	absent                 // whether the cell is missing
	shapes
)

const (
	// reach is where a straight curve levels off, in standard deviations, so that one wild cell
	// cannot decide a prediction.
	reach = 4
	// A rank curve has a knot at the mean of each of rankBins equal bins of the sorted column. A bin
	// holds at least blend cells, so no knot gives away a single one.
	rankBins = 8
	// The mean and deviation of fewer cells than fewCells come close to naming them, so they are
	// rounded to a grid about as coarse as the deviation.
	fewCells = 2 * blend
)

// At returns the feature's value for a cell.
func (c *Curve) At(cell float32) float32 {
	if isMissing(cell) {
		return c.Missing
	}
	last := len(c.Knots) - 1
	if !c.Unbounded {
		cell = min(max(cell, c.Knots[0]), c.Knots[last])
	}
	k := 0
	for _, knot := range c.Knots[1:last] {
		if cell > knot {
			k++
		}
	}
	along := (cell - c.Knots[k]) / (c.Knots[k+1] - c.Knots[k])
	return c.Heights[k] + float32(along*(c.Heights[k+1]-c.Heights[k]))
}

// line returns the column's straight curve, or nothing if the column is constant.
func (c column) line(unbounded bool) []Curve {
	if c.distinct < 2 {
		return nil
	}
	mean, variance := meanOf(c.sorted), 0.0
	for _, cell := range c.sorted {
		offset := float64(cell) - mean
		variance += float64(offset * offset)
	}
	deviation := math.Sqrt(variance / float64(len(c.sorted)))
	few := len(c.sorted) < fewCells
	if few {
		_, exponent := math.Frexp(deviation)
		deviation = math.Ldexp(1, exponent)
		mean = float64(math.Round(mean/deviation) * deviation)
	}
	curve := Curve{
		Knots:     []float32{float32(mean - float64(reach*deviation)), float32(mean + float64(reach*deviation))},
		Heights:   []float32{-reach, reach},
		Unbounded: unbounded,
	}
	if curve.Knots[0] == curve.Knots[1] { // The deviation is below float32's resolution.
		curve.Knots = []float32{c.sorted[0], c.sorted[len(c.sorted)-1]}
	}
	if c.distinct == 2 {
		curve.shape = twoValued
	}
	curves := c.standardised(curve)
	if few { // Standardising put the exact moments back.
		copy(curve.Heights, []float32{-reach, reach})
	}
	return curves
}

// bends returns up to limit curves of the column's rank. They ignore skew and outliers, and let a
// weighted sum of features rise and fall along the column.
func (c column) bends(limit int) []Curve {
	knots, ranks := c.rankKnots()
	var curves []Curve
	for _, bend := range []struct {
		shape  shape
		useful bool
		height func(r float32) float32
	}{
		{rank, c.distinct > 3 && len(knots) > 1, func(r float32) float32 { return r }},
		{bowl, c.distinct > 2 && len(knots) > 2, func(r float32) float32 { return r * r }},
		{wave, c.distinct > 4 && len(knots) > 3, func(r float32) float32 { return r * (float32(r*r) - 0.6) }},
	} {
		if !bend.useful || len(curves) == limit {
			continue
		}
		curve := Curve{Knots: knots, Heights: make([]float32, len(knots)), shape: bend.shape}
		for k, r := range ranks {
			curve.Heights[k] = bend.height(r)
		}
		curves = append(curves, c.standardised(curve)...)
	}
	return curves
}

// rankKnots returns the mean and the rank, from -1 to 1, of each bin. Bins of one value merge.
func (c column) rankKnots() (knots, ranks []float32) {
	cells := len(c.sorted)
	bins := min(rankBins, cells/blend)
	from := 0 // The first bin of the current knot.
	for bin := range bins {
		knot := float32(meanOf(c.sorted[bin*cells/bins : (bin+1)*cells/bins]))
		if bin == 0 || knot > knots[len(knots)-1] {
			knots, ranks, from = append(knots, knot), append(ranks, 0), bin
		}
		ranks[len(ranks)-1] = float32(from+bin+1)/float32(bins) - 1
	}
	return knots, ranks
}

// absence returns the curve that tells missing cells from the others, if the column has both.
func (c column) absence() []Curve {
	if c.missing == 0 || len(c.sorted) == 0 {
		return nil
	}
	odds := float64(c.missing) / float64(len(c.sorted))
	present := -float32(math.Sqrt(odds))
	return []Curve{{
		Column: c.index, Knots: []float32{0, 1}, Heights: []float32{present, present}, Missing: -1 / present,
		shape: absent, distinct: 2, kurtosis: odds + 1/odds - 1,
	}}
}

// standardised shifts and scales a curve to mean 0 and variance 1, with missing cells at the mean.
// It returns nothing if the curve is level over the column.
func (c column) standardised(curve Curve) []Curve {
	values := c.spare
	for i, cell := range c.sorted {
		values[i] = curve.At(cell)
	}
	mean := meanOf(values)
	var squares, fourths float64
	for _, value := range values {
		offset := float64(value) - mean
		square := float64(offset * offset)
		squares += square
		fourths += float64(square * square)
	}
	rows := float64(len(c.sorted) + c.missing)
	deviation := math.Sqrt(squares / rows)
	if !(deviation > 1e-4) {
		return nil
	}
	for k, height := range curve.Heights {
		curve.Heights[k] = float32((float64(height) - mean) / deviation)
	}
	curve.Column, curve.distinct, curve.kurtosis = c.index, c.distinct, rows*fourths/(squares*squares)
	return []Curve{curve}
}

func meanOf(values []float32) float64 {
	sum := 0.0
	for _, value := range values {
		sum += float64(value)
	}
	return sum / float64(len(values))
}
