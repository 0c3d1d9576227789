// Package figure draws generated boundaries over their tasks, as the generator
// paper's figure 3 does. It is apart so that only its users link gonum/plot.
package figure

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	raster "image/draw"
	"image/png"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/moot/moot/modelzoo/generator"
)

// A Series is one classifier's boundaries, one for each task.
type Series struct {
	Name       string
	Boundaries []generator.Boundary
}

// MaxSeries is the number of line styles that can be told apart.
const MaxSeries = len(seriesStyles)

const (
	columns    = 3
	panelSide  = 3.6 * vg.Inch
	textSize   = 9
	legendLine = 13 * vg.Inch / 72
	// oracleDrawn of the 19,000 oracle points show their spread without hiding the lines.
	oracleDrawn = 3000
)

// The first two styles are the paper's: thick for supervised, dotted for REINFORCE.
var (
	seriesStyles = [...]draw.LineStyle{
		{Color: color.Black, Width: 2},
		{Color: color.Black, Width: 2, Dashes: []vg.Length{2, 2.5}},
		{Color: color.RGBA{R: 0xb0, G: 0x30, B: 0x90, A: 0xff}, Width: 1.5, Dashes: []vg.Length{7, 3}},
		{Color: color.RGBA{R: 0xc0, G: 0x20, B: 0x20, A: 0xff}, Width: 1.5, Dashes: []vg.Length{7, 2, 2, 2}},
	}
	svmStyle   = draw.LineStyle{Color: color.Gray{Y: 0x80}, Width: 1}
	bayesStyle = draw.LineStyle{Color: color.RGBA{G: 0x9e, B: 0x73, A: 0xff}, Width: 1}

	// Colours by label.
	inHandColours = map[float64]color.Color{+1: color.RGBA{R: 0xd5, G: 0x5e, A: 0xff}, -1: color.RGBA{G: 0x72, B: 0xb2, A: 0xff}}
	oracleColours = map[float64]color.Color{+1: color.RGBA{R: 0xf8, G: 0xd0, B: 0xa0, A: 0xff}, -1: color.RGBA{R: 0xb0, G: 0xd8, B: 0xf0, A: 0xff}}
)

// PNG draws a panel for each task: the oracle set in pale colours, the in-hand set
// in strong ones, and the boundaries of every series, the SVM and the Bayes
// classifier. Each legend gives their accuracies on that oracle set.
func PNG(tasks []generator.Task, series []Series) ([]byte, error) {
	if len(tasks) == 0 || len(series) > MaxSeries {
		return nil, fmt.Errorf("a figure takes at least one task and at most %d generators, not %d and %d", MaxSeries, len(tasks), len(series))
	}
	var sheet *image.RGBA
	for i, task := range tasks {
		p, err := newPanel(task)
		if err != nil {
			return nil, err
		}
		for j, s := range series {
			p.addBoundary(s.Name, s.Boundaries[i], seriesStyles[j])
		}
		p.addBoundary("linear SVM", generator.FitSVM(task.InHand), svmStyle)
		p.addBoundary("Bayes", task.Bayes(), bayesStyle)

		tile := p.image(vg.Length(len(series)+2) * legendLine)
		size := tile.Bounds().Size()
		if sheet == nil {
			sheet = image.NewRGBA(image.Rect(0, 0, min(columns, len(tasks))*size.X, (len(tasks)+columns-1)/columns*size.Y))
			raster.Draw(sheet, sheet.Rect, image.White, image.Point{}, raster.Src)
		}
		raster.Draw(sheet, tile.Bounds().Add(image.Pt(i%columns*size.X, i/columns*size.Y)), tile, image.Point{}, raster.Src)
	}
	var file bytes.Buffer
	err := png.Encode(&file, sheet)
	return file.Bytes(), err
}

// A panel shows one task on axes of equal scale, with its legend underneath.
type panel struct {
	plot   *plot.Plot
	legend plot.Legend
	oracle []generator.Point
}

func newPanel(task generator.Task) (*panel, error) {
	p := &panel{plot: plot.New(), legend: plot.NewLegend(), oracle: task.Oracle()}
	p.legend.Left, p.legend.XOffs = true, 20
	p.legend.TextStyle.Font.Size = textSize
	p.legend.Padding = legendLine - textSize - 2
	if err := p.addPoints(p.oracle[:oracleDrawn], oracleColours, 1.6); err != nil {
		return nil, err
	}
	if err := p.addPoints(task.InHand, inHandColours, 0.8); err != nil {
		return nil, err
	}
	x, y := &p.plot.X, &p.plot.Y
	side := max(x.Max-x.Min, y.Max-y.Min)
	for _, axis := range []*plot.Axis{x, y} {
		centre := (axis.Min + axis.Max) / 2
		axis.Min, axis.Max = centre-side/2, centre+side/2
		axis.Tick.Marker = plot.TickerFunc(everyFive)
	}
	return p, nil
}

// image draws on a canvas of its own, because every mark takes time in proportion to its canvas's height.
func (p *panel) image(legendHeight vg.Length) image.Image {
	const pad = 8
	canvas := vgimg.New(panelSide, panelSide+legendHeight)
	tile := draw.Crop(draw.New(canvas), pad, -pad, pad, -pad)
	p.plot.Draw(draw.Crop(tile, 0, 0, legendHeight, 0))
	p.legend.Draw(tile)
	return canvas.Image()
}

func everyFive(from, to float64) []plot.Tick {
	var ticks []plot.Tick
	for value := 5 * int(math.Ceil(from/5)); float64(value) <= to; value += 5 {
		ticks = append(ticks, plot.Tick{Value: float64(value), Label: fmt.Sprint(value)})
	}
	return ticks
}

func (p *panel) addPoints(points []generator.Point, colours map[float64]color.Color, radius vg.Length) error {
	xys := make(plotter.XYs, len(points))
	for i, point := range points {
		xys[i] = plotter.XY{X: point.X1, Y: point.X2}
	}
	scatter, err := plotter.NewScatter(xys)
	if err != nil {
		return err
	}
	scatter.GlyphStyleFunc = func(i int) draw.GlyphStyle {
		return draw.GlyphStyle{Color: colours[points[i].Y], Radius: radius, Shape: draw.CircleGlyph{}}
	}
	p.plot.Add(scatter)
	return nil
}

func (p *panel) addBoundary(name string, b generator.Boundary, style draw.LineStyle) {
	p.plot.Add(line{b, style})
	p.legend.Add(fmt.Sprintf(" %.1f%%  %s", 100*b.Accuracy(p.oracle), name), &plotter.Line{LineStyle: style})
}

// A line plots a boundary of any direction, and leaves the axes' ranges alone.
type line struct {
	boundary generator.Boundary
	style    draw.LineStyle
}

// Plot implements [plot.Plotter].
func (l line) Plot(c draw.Canvas, p *plot.Plot) {
	norm := math.Hypot(l.boundary[0], l.boundary[1])
	if norm == 0 {
		return // the whole plane has one label
	}
	n1, n2 := l.boundary[0]/norm, l.boundary[1]/norm
	centre := generator.Point{X1: (p.X.Min + p.X.Max) / 2, X2: (p.Y.Min + p.Y.Max) / 2, Y: 1}
	distance := l.boundary.Margin(centre) / norm
	toX, toY := p.Transforms(&c)
	at := func(along float64) vg.Point {
		return vg.Point{X: toX(centre.X1 - distance*n1 - along*n2), Y: toY(centre.X2 - distance*n2 + along*n1)}
	}
	reach := p.X.Max - p.X.Min
	c.StrokeLines(l.style, c.ClipLinesXY([]vg.Point{at(-reach), at(reach)})...)
}
