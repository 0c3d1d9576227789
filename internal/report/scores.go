package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
)

const (
	widestMatrix    = 50
	confusionsShown = 20
	calibrationBins = 10
)

// A classRow is a class's scores and its row of the confusion matrix. A share of
// no examples is NaN.
type classRow struct {
	Name                  string
	Examples              int
	Precision, Recall, F1 float64
	Cells                 []cell
}

type cell struct {
	Count int
	Right bool
	// Shade is the root of the cell's share of its row, so that small counts show.
	Shade float64
}

func classRows(matrix [][]int, names []string) []classRow {
	rows := make([]classRow, len(names))
	for class, counts := range matrix {
		examples, predictions := 0, 0
		for other := range matrix {
			examples += counts[other]
			predictions += matrix[other][class]
		}
		right := float64(counts[class])
		rows[class] = classRow{
			Name: names[class], Examples: examples,
			Precision: right / float64(predictions), Recall: right / float64(examples), F1: 2 * right / float64(examples+predictions),
		}
		for other, count := range counts {
			shade := math.Sqrt(float64(count) / float64(max(examples, 1)))
			rows[class].Cells = append(rows[class].Cells, cell{count, other == class, shade})
		}
	}
	return rows
}

type confusion struct {
	Truth, Predicted string
	Count            int
}

func commonestConfusions(matrix [][]int, names []string) []confusion {
	var all []confusion
	for truth, counts := range matrix {
		for predicted, count := range counts {
			if count > 0 && predicted != truth {
				all = append(all, confusion{names[truth], names[predicted], count})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b confusion) int { return cmp.Compare(b.Count, a.Count) })
	return all[:min(len(all), confusionsShown)]
}

type calibration struct {
	Bins []bin // those that hold an example
	// Error is the expected calibration error: the gap between confidence and
	// accuracy, averaged over the bins by their examples.
	Error float64
	Chart chart
}

type bin struct {
	From, To             int // percentages
	Examples             int
	Confidence, Accuracy float64
}

func calibrate(verdicts []verdict) (c calibration, err error) {
	var sums [calibrationBins]bin
	for _, v := range verdicts {
		b := &sums[min(max(int(v.confidence*calibrationBins), 0), calibrationBins-1)]
		b.Examples++
		b.Confidence += v.confidence
		if v.right() {
			b.Accuracy++
		}
	}
	measured := line{Name: "this model", Style: blue}
	for i, sum := range sums {
		if n := float64(sum.Examples); n > 0 {
			b := bin{100 * i / calibrationBins, 100 * (i + 1) / calibrationBins, sum.Examples, sum.Confidence / n, sum.Accuracy / n}
			c.Bins = append(c.Bins, b)
			c.Error += math.Abs(sum.Confidence-sum.Accuracy) / float64(len(verdicts))
			measured.points = append(measured.points, plotter.XY{X: b.Confidence, Y: b.Accuracy})
		}
	}
	ideal := line{"calibrated", grey, plotter.XYs{{X: 0, Y: 0}, {X: 1, Y: 1}}}
	c.Chart, err = drawChart("accuracy by confidence", "confidence", []line{ideal, measured}, unitSquare)
	return c, err
}
