package main

import (
	"bytes"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/evidence/tile"
	"github.com/moot/moot/modelzoo/dataset"
)

const (
	mapsEnding = ".maps.json"
	// shirt is the class of the example in the paper's figure 3.
	shirt = 6
	// mapExamples test images stand behind each measure of a run's maps.
	mapExamples = 500
)

// mapMethods are those whose maps are compared.
var mapMethods = []method{multi, honest, advocacy, grounded}

// mapsResult describes the maps of one Fashion-MNIST run.
type mapsResult struct {
	Mean float64 `json:"mean"` // of every value of every map
	// These are of the predicted class's map, as `moot eval --evidence` gives them.
	Roughness float64 `json:"roughness"`
	Deletion  float64 `json:"deletion"`
	Insertion float64 `json:"insertion"`
	// Shirt is kept for seed 1 alone.
	Shirt *shirtMaps `json:"shirt,omitempty"`
}

// shirtMaps holds the first shirt of the test set and its maps, in 255ths of their highest value.
type shirtMaps struct {
	Shape evidence.Shape `json:"shape"`
	Input []byte         `json:"input"`
	Maps  []byte         `json:"maps"`
}

func (m measurer) maps(s *study) error {
	var rs runs
	for _, method := range mapMethods {
		rs = append(rs, s.table1.where(fashion.set, method.set)...)
	}
	return m.recordEach(rs, mapsEnding, func(r *run, model []byte) (any, error) {
		net, err := evaluate.ParseNet(model)
		if err != nil {
			return nil, err
		}
		data := evaluate.Data{Source: r.Cell["data"], Limit: mapExamples}
		test, err := dataset.OpenTest(m.ctx, data.Source, net.Model)
		if err != nil {
			return nil, err
		}
		report, err := net.Evidence(m.ctx, test, data, nil)
		if err != nil {
			return nil, err
		}
		result := &mapsResult{Roughness: report.Maps.Roughness, Deletion: report.Maps.Deletion.Area, Insertion: report.Maps.Insertion.Area}
		return result, m.addMapValues(result, r, net.Maps, test)
	})
}

func (m measurer) addMapValues(result *mapsResult, r *run, net evidence.Net, test *dataset.Set) error {
	some := test.Sample(mapExamples, 0)
	for i := range some.Len() {
		e, err := net.Explain(m.ctx, some.Range(nil, i, i+1))
		if err != nil {
			return err
		}
		result.Mean += stat.Mean(slices.Concat(e.Maps...), nil) / float64(some.Len())
	}
	if r.Cell["seed"] != "1" {
		return nil
	}
	e, err := net.Explain(m.ctx, test.Batch(nil, []int{slices.Index(test.Labels(), shirt)}))
	result.Shirt = &shirtMaps{e.Shape, toBytes(e.Input), toBytes(slices.Concat(e.Maps...))}
	return err
}

func toBytes[T float32 | float64](values []T) []byte {
	top := max(float64(slices.Max(values)), math.SmallestNonzeroFloat64)
	levels := make([]byte, len(values))
	for i, value := range values {
		levels[i] = byte(math.Round(255 * float64(value) / top))
	}
	return levels
}

func fromBytes(levels []byte) []float32 {
	values := make([]float32, len(levels))
	for i, level := range levels {
		values[i] = float32(level) / 255
	}
	return values
}

// ofMaps is a measure of a run's maps.
func ofMaps(read func(*mapsResult) float64) measure {
	return func(r *run) float64 {
		if r.maps == nil {
			return math.NaN()
		}
		return read(r.maps)
	}
}

var (
	meanMap   = ofMaps(func(m *mapsResult) float64 { return m.Mean })
	roughness = ofMaps(func(m *mapsResult) float64 { return m.Roughness })
	deletion  = ofMaps(func(m *mapsResult) float64 { return m.Deletion })
	insertion = ofMaps(func(m *mapsResult) float64 { return m.Insertion })
)

func (s *study) mapsTable() *table {
	t := newTable(1, "Method", "Mean map value", "Roughness", "Deletion", "Insertion")
	for _, m := range mapMethods {
		rs := s.table1.where(fashion.set, m.set)
		t.add(m.name, rs.sample(meanMap), rs.sample(roughness), rs.sample(deletion), rs.sample(insertion))
	}
	return t
}

// evidenceFigure is the paper's figure 3: a row for each method, with the shirt and then each advocate's map over it.
func (s *study) evidenceFigure() ([]byte, error) {
	const side, gap, line = 84, 4, 18 // in points, of which each is two pixels
	type row struct {
		name  string
		tiles []image.Image
	}
	var rows []row
	headings := []string{"input"}
	for _, m := range mapMethods {
		for _, r := range s.table1.where(fashion.set, m.set) {
			if r.maps == nil || r.maps.Shirt == nil {
				continue
			}
			shirt := r.maps.Shirt
			painter := tile.NewPainter(evidence.NewExplanation(shirt.Shape, fromBytes(shirt.Input), nil, fromBytes(shirt.Maps)), nil)
			tiles := []image.Image{painter.Input()}
			for class := range r.test.Classes {
				tiles = append(tiles, painter.Map(class))
			}
			rows, headings = append(rows, row{m.name, tiles}), append(headings[:1], r.test.Classes...)
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}

	height := vg.Length(len(rows)*(side+line+gap) + line + gap)
	sheet := vgimg.NewWith(vgimg.UseWH(vg.Length(gap+len(headings)*(side+gap)), height), vgimg.UseDPI(144))
	canvas, style := draw.New(sheet), plot.New().Title.TextStyle
	style.XAlign = draw.XLeft
	left := func(column int) vg.Length { return vg.Length(gap + column*(side+gap)) }
	for column, heading := range headings {
		canvas.FillText(style, vg.Point{X: left(column), Y: line}, heading)
	}
	for i, r := range rows {
		top := height - vg.Length(gap+i*(side+line+gap))
		canvas.FillText(style, vg.Point{X: gap, Y: top}, r.name)
		for column, picture := range r.tiles {
			corner := vg.Point{X: left(column), Y: top - line - side}
			canvas.DrawImage(vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: side, Y: side})}, picture)
		}
	}
	return encode(sheet)
}

func encode(sheet *vgimg.Canvas) ([]byte, error) {
	var file bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: sheet}.WriteTo(&file)
	return file.Bytes(), err
}
