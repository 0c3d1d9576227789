package report

import (
	"bytes"
	"html/template"
	"image/color"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/runfolder"
)

// A chart is an SVG picture, with a legend that the page sets as text.
type chart struct {
	Title  string
	Image  template.URL
	Legend []line
}

// A line's Style indexes lineColours, and the classes of the same colours in page.css.
type line struct {
	Name   string
	Style  int
	points plotter.XYs
}

const (
	blue = iota
	orange
	green
	grey
)

var lineColours = [...]color.RGBA{
	blue: {0x00, 0x72, 0xb2, 0xff}, orange: {0xd5, 0x5e, 0x00, 0xff}, green: {0x00, 0x9e, 0x73, 0xff}, grey: {0x99, 0x99, 0x99, 0xff},
}

// mostDots is the most points that a line marks one by one.
const mostDots = 20

// drawChart leaves out lines without points. adjust sets up the axes once their ranges are known.
func drawChart(name, across string, lines []line, adjust func(*plot.Plot)) (chart, error) {
	c, p := chart{Title: name}, plot.New()
	p.X.Label.Text = across
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 0xe4}
	p.Add(grid)
	for _, l := range lines {
		if len(l.points) == 0 {
			continue
		}
		stroke, dots, err := plotter.NewLinePoints(l.points)
		if err != nil {
			return chart{}, err
		}
		stroke.Color, stroke.Width = lineColours[l.Style], 1.5
		dots.GlyphStyle = draw.GlyphStyle{Color: stroke.Color, Radius: 2, Shape: draw.CircleGlyph{}}
		p.Add(stroke)
		if len(l.points) <= mostDots && l.Style != grey {
			p.Add(dots)
		}
		c.Legend = append(c.Legend, l)
	}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font.Variant, axis.Tick.Label.Font.Variant = "Sans", "Sans"
		axis.Label.TextStyle.Font.Size, axis.Tick.Label.Font.Size = 10, 9
	}
	adjust(p)

	canvas := vgsvg.New(3.6*vg.Inch, 2.5*vg.Inch)
	p.Draw(draw.Crop(draw.New(canvas), 2, -6, 2, -4))
	var file bytes.Buffer
	_, err := canvas.WriteTo(&file)
	c.Image = dataURL("image/svg+xml", file.Bytes())
	return c, err
}

// trainingCurves draws a chart for each metric.
func trainingCurves(history []runfolder.Epoch) ([]chart, error) {
	byMetric := map[string][]line{}
	for _, epoch := range history {
		for i, values := range []map[string]float64{epoch.Train, epoch.Validation} {
			for metric, value := range values {
				if byMetric[metric] == nil {
					byMetric[metric] = []line{{Name: "training", Style: blue}, {Name: "validation", Style: orange}}
				}
				l := &byMetric[metric][i]
				l.points = append(l.points, plotter.XY{X: float64(epoch.Epoch), Y: value})
			}
		}
	}
	var charts []chart
	for _, metric := range slices.Sorted(maps.Keys(byMetric)) {
		c, err := drawChart(title(metric), "epoch", byMetric[metric], func(p *plot.Plot) { p.X.Tick.Marker = plot.TickerFunc(wholeTicks) })
		if err != nil {
			return nil, err
		}
		charts = append(charts, c)
	}
	return charts, nil
}

// wholeTicks marks up to six multiples of 1, 2, 5, 10, 20 and so on.
func wholeTicks(from, to float64) []plot.Tick {
	step := 1.0
	for i := 0; to-from >= 6*step; i++ {
		step *= [...]float64{2, 2.5, 2}[i%3]
	}
	var ticks []plot.Tick
	for value := math.Ceil(from/step) * step; value <= to; value += step {
		ticks = append(ticks, plot.Tick{Value: value, Label: strconv.Itoa(int(value))})
	}
	return ticks
}

func unitSquare(p *plot.Plot) { p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1, 0, 1 }

// evidenceCurves draws deletion and insertion.
func evidenceCurves(r *evidence.Report) ([]chart, error) {
	styles := map[*evidence.Scores]int{&r.Maps: blue, r.OtherClass: orange, &r.Brightness: green, &r.Random: grey}
	toLine := func(row evidence.Row, curve evidence.Curve) line {
		l := line{Name: row.Name, Style: styles[row.Scores]}
		for i, y := range curve.Points {
			l.points = append(l.points, plotter.XY{X: float64(i) / float64(len(curve.Points)-1), Y: y})
		}
		return l
	}
	var deletions, insertions []line
	for _, row := range r.Rows() {
		deletions, insertions = append(deletions, toLine(row, row.Deletion)), append(insertions, toLine(row, row.Insertion))
	}
	deletion, err := drawChart("deletion: lower is better", "share deleted", deletions, unitSquare)
	if err != nil {
		return nil, err
	}
	insertion, err := drawChart("insertion: higher is better", "share inserted", insertions, unitSquare)
	return []chart{deletion, insertion}, err
}
