package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/brewer"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// mistakes counts the test examples of one class that were taken for another.
func mistakes(class, takenFor int) measure {
	return func(r *run) float64 { return float64(r.test.Confusion[class][takenFor]) }
}

// confusionFigure is the paper's figure 2: Multi-Attention's mean mistakes less Advocacy's.
func (s *study) confusionFigure() ([]byte, error) {
	var panels []*plot.Plot
	for _, c := range []column{mnist, fashion} {
		endToEnd, competing := s.table1.where(c.set, multi.set), s.table1.where(c.set, advocacy.set)
		if len(endToEnd.sample(accuracy).values) == 0 || len(competing.sample(accuracy).values) == 0 {
			return nil, nil
		}
		classes := endToEnd[slices.IndexFunc(endToEnd, func(r *run) bool { return r.Test != nil })].test.Classes
		difference := mat.NewDense(len(classes), len(classes), nil)
		difference.Apply(func(class, takenFor int, _ float64) float64 {
			if class == takenFor {
				return 0
			}
			return endToEnd.sample(mistakes(class, takenFor)).mean() - competing.sample(mistakes(class, takenFor)).mean()
		}, difference)
		reach := max(mat.Max(difference), -mat.Min(difference), 1)
		p, err := heatMap(difference, classes, "%.1f", -reach, reach)
		if err != nil {
			return nil, err
		}
		p.Title.Text, p.X.Label.Text, p.Y.Label.Text = c.name, "taken for", "true class"
		if len(classes[0]) > 1 {
			p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
		}
		panels = append(panels, p)
	}
	return sideBySide(5.4*vg.Inch, 5*vg.Inch, panels...)
}

// capacityFigure is the paper's figure 4a, with both methods on one scale.
func (s *study) capacityFigure() ([]byte, error) {
	compared := []method{advocacy, multi}
	var means []float64
	for _, m := range compared {
		for _, a := range blockCounts {
			for _, j := range blockCounts {
				means = append(means, mnist.score(s.capacity, m, blocks(a, j)).mean())
			}
		}
	}
	if slices.ContainsFunc(means, math.IsNaN) {
		return nil, nil
	}
	var panels []*plot.Plot
	side := len(blockCounts)
	for i, m := range compared {
		p, err := heatMap(mat.NewDense(side, side, means[i*side*side:][:side*side]), blockCounts, "%.2f", slices.Min(means), slices.Max(means))
		if err != nil {
			return nil, err
		}
		p.Title.Text, p.X.Label.Text, p.Y.Label.Text = m.name, "Judge blocks", "advocate blocks"
		panels = append(panels, p)
	}
	return sideBySide(3*vg.Inch, 2.8*vg.Inch, panels...)
}

func (s *study) algorithm1Figure() ([]byte, error) {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = "epoch", "validation accuracy, %"
	p.Add(plotter.NewGrid())
	var lines []any
	for _, m := range []method{advocacy, multi} {
		rs := s.algorithm1.where(m.set)
		if len(rs) == 0 {
			return nil, nil
		}
		var points plotter.XYs
		for _, e := range rs[0].Epochs {
			points = append(points, plotter.XY{X: float64(e.Epoch), Y: validationAt(e.Epoch)(rs[0])})
		}
		lines = append(lines, m.name, points)
	}
	if err := plotutil.AddLinePoints(p, lines...); err != nil {
		return nil, err
	}
	return sideBySide(6*vg.Inch, 3.2*vg.Inch, p)
}

// heatMap shades a square matrix from red at low to blue at high, and writes in the values that are not 0.
func heatMap(values *mat.Dense, names []string, format string, low, high float64) (*plot.Plot, error) {
	shades, err := brewer.GetPalette(brewer.TypeDiverging, "RdBu", 11)
	if err != nil {
		return nil, err
	}
	heat := plotter.NewHeatMap(grid{values}, shades)
	pale := 0.3 * (high - low) // spares the darkest shades, on which black cannot be read
	heat.Min, heat.Max = low-pale, high+pale

	var cells plotter.XYLabels
	for row := range names {
		for column := range names {
			if value := values.At(row, column); value != 0 {
				cells.XYs = append(cells.XYs, plotter.XY{X: float64(column), Y: float64(row)})
				cells.Labels = append(cells.Labels, fmt.Sprintf(format, value))
			}
		}
	}
	labels, err := plotter.NewLabels(cells)
	if err != nil {
		return nil, err
	}
	for i := range labels.TextStyle {
		labels.TextStyle[i].XAlign, labels.TextStyle[i].YAlign = draw.XCenter, draw.YCenter
	}
	p := plot.New()
	p.Add(heat, labels)
	p.NominalX(names...)
	p.NominalY(names...)
	p.Y.Scale = plot.InvertedScale{Normalizer: p.Y.Scale}
	return p, nil
}

// grid is a matrix as a plotter.GridXYZ.
type grid struct{ values *mat.Dense }

func (g grid) Dims() (columns, rows int) { rows, columns = g.values.Dims(); return columns, rows }
func (g grid) Z(column, row int) float64 { return g.values.At(row, column) }
func (grid) X(column int) float64        { return float64(column) }
func (grid) Y(row int) float64           { return float64(row) }

func sideBySide(width, height vg.Length, panels ...*plot.Plot) ([]byte, error) {
	const pad = 10
	sheet := vgimg.New(vg.Length(len(panels))*width, height)
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: 2 * pad, PadLeft: pad, PadRight: pad, PadTop: pad, PadBottom: pad}
	for i, p := range panels {
		p.Draw(tiles.At(draw.New(sheet), i, 0))
	}
	return encode(sheet)
}
