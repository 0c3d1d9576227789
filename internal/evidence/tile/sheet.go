package tile

import (
	"fmt"
	"image"
	"image/draw"
	"math"

	"github.com/moot/moot/internal/evidence"
)

// maxMaps bounds the size of a sheet.
const maxMaps = 100

// Sheet shows the input, then each class's map over it, with the class's name and
// probability, from the most probable down.
func Sheet(e evidence.Explanation, labels, channelNames []string) image.Image {
	painter := NewPainter(e, channelNames)

	panels := []panel{{"input", painter.Input()}}
	if shown := len(painter.Channels); shown > 0 && shown < e.Shape[0] {
		panels[0].caption = fmt.Sprintf("input: the %d channels of %d with most evidence", shown, e.Shape[0])
	}
	for _, class := range e.Ranked()[:min(len(e.Maps), maxMaps)] {
		panels = append(panels, panel{fmt.Sprintf("%.1f%% · %s", 100*e.Probabilities[class], labels[class]), painter.Map(class)})
	}
	var note string
	switch {
	case len(e.Maps) == 1:
		note = "one map serves every class"
	case len(e.Maps) > maxMaps:
		note = fmt.Sprintf("the %d most probable of %d classes", maxMaps, len(e.Maps))
	}
	return layOut(panels, painter, note)
}

type panel struct {
	caption string
	tile    *image.RGBA
}

// Lengths in pixels.
const (
	gap        = 14
	lineHeight = 22
	leastCell  = 168 // leaves room for a caption over a narrow image
	usualWidth = 1100
	scaleWidth = 120
)

// layOut sets the panels in rows, above the colour scale and a note.
func layOut(panels []panel, painter *Painter, note string) image.Image {
	size := panels[0].tile.Rect.Size()
	cell := image.Pt(max(size.X, leastCell)+gap, lineHeight+size.Y+gap)
	columns := min(len(panels), max(usualWidth/cell.X, int(math.Ceil(math.Sqrt(float64(len(panels)))))))
	rows := (len(panels) + columns - 1) / columns
	sheet := image.NewRGBA(image.Rect(0, 0, gap+columns*cell.X, gap+rows*cell.Y+2*lineHeight))
	fill(sheet, sheet.Rect, image.White)
	caption := func(at image.Point, width int, text string) {
		write(sheet, captionType, image.Rect(0, 0, width, lineHeight).Add(at), text)
	}
	for i, p := range panels {
		at := image.Pt(gap+i%columns*cell.X, gap+i/columns*cell.Y)
		caption(at, cell.X-gap, p.caption)
		draw.Draw(sheet, p.tile.Rect.Add(at).Add(image.Pt(0, lineHeight)), p.tile, image.Point{}, draw.Src)
	}

	at := image.Pt(gap, gap+rows*cell.Y)
	for x := range scaleWidth {
		fill(sheet, image.Rect(x, 3, x+1, 16).Add(at), painter.shade(float64(x)/(scaleWidth-1)))
	}
	caption(at.Add(image.Pt(scaleWidth+gap, 0)), sheet.Rect.Dx(), fmt.Sprintf("map values from 0 to %.2g", painter.Top))
	caption(at.Add(image.Pt(0, lineHeight)), sheet.Rect.Dx(), note)
	return sheet
}
