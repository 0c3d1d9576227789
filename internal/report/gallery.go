package report

import (
	"bytes"
	"context"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"path/filepath"
	"slices"

	"github.com/moot/moot/internal/evidence"
	"github.com/moot/moot/internal/evidence/tile"
	"github.com/moot/moot/modelzoo/dataset"
)

// gallerySize is the most examples in each gallery.
const gallerySize = 12

// An exhibit is a test example: plain, then under the maps of two classes.
type exhibit struct {
	Name, Truth string
	Input       template.URL
	Classes     []exhibitClass
}

type exhibitClass struct {
	Role, Name  string
	Probability float64
	Map         template.URL // empty without advocates
}

// worstMistakes returns the wrong answers from the most confident down.
func worstMistakes(verdicts []verdict) []int {
	confidences := make([]float64, len(verdicts))
	for i, v := range verdicts {
		confidences[i] = v.confidence
	}
	return slices.DeleteFunc(evidence.Descending(confidences), func(i int) bool { return verdicts[i].right() })
}

// firstSuccesses returns each class's first right answer, which is typical where its best would flatter.
func firstSuccesses(verdicts []verdict, classes int) []int {
	var examples []int
	for class := range classes {
		if i := slices.IndexFunc(verdicts, func(v verdict) bool { return v.right() && v.truth == class }); i >= 0 {
			examples = append(examples, i)
		}
	}
	return examples
}

type gallery struct {
	net    evidence.Net
	wanted dataset.Model
	test   *dataset.Set
}

func (g gallery) exhibits(ctx context.Context, examples []int) ([]exhibit, error) {
	var exhibits []exhibit
	for _, i := range examples[:min(len(examples), gallerySize)] {
		e, err := g.net.Explain(ctx, g.test.Range(nil, i, i+1))
		if err != nil {
			return nil, err
		}
		exhibits = append(exhibits, g.exhibit(i, e))
	}
	return exhibits, nil
}

// exhibit sets the predicted class beside the true one or, if they are the same, the runner-up.
func (g gallery) exhibit(i int, e evidence.Explanation) exhibit {
	painter := tile.NewPainter(e, g.wanted.Preprocessing.ChannelNames())
	show := func(role string, class int) exhibitClass {
		shown := exhibitClass{Role: role, Name: g.wanted.Classes[class], Probability: float64(e.Probabilities[class])}
		if len(e.Maps) > 0 {
			shown.Map = pngURL(painter.Map(class))
		}
		return shown
	}
	truth := g.test.Label(i)
	role, rival := "true", truth
	if e.Class() == truth {
		role, rival = "runner-up", e.Ranked()[1]
	}
	name := fmt.Sprint("test example ", i+1)
	if path := g.test.Name(i); path != "" {
		name = filepath.Base(path)
	}
	return exhibit{name, g.wanted.Classes[truth], pngURL(painter.Input()), []exhibitClass{show("predicted", e.Class()), show(role, rival)}}
}

func pngURL(picture *image.RGBA) template.URL {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a tile is never empty, and a buffer takes every write
	return dataURL("image/png", file.Bytes())
}
