package evidence

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/moot/moot/internal/metrics"
)

// A Report says how well the predicted class's maps point at what a second
// classifier, the referee, relies on.
type Report struct {
	Examples        int     `json:"examples"`
	RefereeAccuracy float64 `json:"referee_accuracy"`

	// Maps judges the predicted class's map. The rest are controls: the map of
	// another class, drawn at random; the input's own brightness; and noise.
	Maps       Scores  `json:"maps"`
	OtherClass *Scores `json:"other_class,omitempty"` // nil if the classes share one map
	Brightness Scores  `json:"brightness"`
	Random     Scores  `json:"random"`

	// RandomisedCorrelation is the mean absolute rank correlation of a map with the
	// same map after [Randomise]. Near 1, the maps owe nothing to training.
	RandomisedCorrelation float64 `json:"randomised_correlation"`
	// BrightnessCorrelation is the same measure between a map and the input's brightness.
	BrightnessCorrelation float64 `json:"brightness_correlation"`
}

// Scores judge one way of ranking the sites.
type Scores struct {
	Deletion  Curve   `json:"deletion"`  // a lower area is better
	Insertion Curve   `json:"insertion"` // a higher area is better
	Roughness float64 `json:"roughness"` // 0 smooth, 1 noise, 2 a checkerboard
}

// A Curve is the referee's mean probability of the predicted class as the share
// of sites deleted or inserted goes from 0 to 1 in equal steps.
type Curve struct {
	Points []float64 `json:"points"`
	Area   float64   `json:"area"`
	// Error is the standard error of the area's difference from the random maps'.
	Error float64 `json:"error"`

	areas []float64 // by example
}

// randomisations is the number of randomised nets, which take the examples in turn.
const randomisations = 4

// Measure judges the maps of net, whose ONNX file is given, on the test examples.
func Measure(ctx context.Context, net Net, file []byte, referee Classifier, test Examples) (*Report, error) {
	if !net.HasMaps() {
		return nil, ErrNoMaps
	}
	m := measurement{Report: Report{Examples: test.Len()}, net: net, referee: referee, rng: rand.New(rand.NewPCG(1, 0))}
	for seed := range randomisations {
		model, err := Randomise(file, uint64(seed))
		if err != nil {
			return nil, err
		}
		randomised := Net{model, net.Shape, net.Classes}
		for i := seed; i < test.Len(); i += randomisations {
			if err := m.add(ctx, randomised, test.Batch(nil, []int{i}), test.Label(i)); err != nil {
				return nil, err
			}
		}
	}
	for _, row := range m.Rows() {
		row.Deletion.finish(m.Random.Deletion)
		row.Insertion.finish(m.Random.Insertion)
	}
	return &m.Report, nil
}

type measurement struct {
	Report
	net     Net
	referee Classifier
	rng     *rand.Rand
}

// add counts one example towards the means.
func (m *measurement) add(ctx context.Context, randomised Net, x []float32, label int) error {
	e, err := m.net.Explain(ctx, x)
	if err != nil {
		return err
	}
	untrained, err := randomised.Explain(ctx, x)
	if err != nil {
		return err
	}
	verdict, err := m.referee(ctx, x)
	if err != nil {
		return err
	}
	share, class := 1/float64(m.Examples), e.Class()
	own, brightness := e.Map(class), e.Shape.Brightness(x)
	m.RefereeAccuracy += share * metrics.Accuracy(verdict, []int{label}, m.net.Classes)
	m.RandomisedCorrelation += share * math.Abs(rankCorrelation(own, untrained.Map(class)))
	m.BrightnessCorrelation += share * math.Abs(rankCorrelation(own, brightness))

	type candidate struct {
		scores *Scores
		sites  []float64
	}
	noise := make([]float64, len(own))
	for i := range noise {
		noise[i] = m.rng.Float64()
	}
	candidates := []candidate{{&m.Maps, own}, {&m.Brightness, brightness}, {&m.Random, noise}}
	if others := len(e.Maps) - 1; others > 0 {
		if m.OtherClass == nil {
			m.OtherClass = new(Scores)
		}
		candidates = append(candidates, candidate{m.OtherClass, e.Map(class + 1 + m.rng.IntN(others))})
	}
	for _, c := range candidates {
		deletion, insertion, err := trace(ctx, m.referee, e, ranking(m.rng, c.sites))
		if err != nil {
			return err
		}
		c.scores.Deletion.add(deletion, share)
		c.scores.Insertion.add(insertion, share)
		c.scores.Roughness += share * roughness(e.Shape, c.sites)
	}
	return nil
}

func (c *Curve) add(points []float64, share float64) {
	if c.Points == nil {
		c.Points = make([]float64, len(points))
	}
	floats.AddScaled(c.Points, share, points)
	c.areas = append(c.areas, area(points))
}

func (c *Curve) finish(random Curve) {
	c.Area = area(c.Points)
	if n := len(c.areas); n > 1 {
		differences := floats.SubTo(make([]float64, n), c.areas, random.areas)
		c.Error = stat.StdErr(stat.StdDev(differences, nil), float64(n))
	}
}

// A Row names one of a report's Scores.
type Row struct {
	Name string
	*Scores
}

// Rows lists the maps, then the controls.
func (r *Report) Rows() []Row {
	rows := []Row{{"predicted class's map", &r.Maps}}
	if r.OtherClass != nil {
		rows = append(rows, Row{"another class's map", r.OtherClass})
	}
	return append(rows, Row{"brightness", &r.Brightness}, Row{"random", &r.Random})
}

// String lays the report out as a table, with a final newline.
func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "evidence on %d examples, under a classifier that gets %.1f%% of them right\n", r.Examples, 100*r.RefereeAccuracy)
	const layout = "%-23s %-17s %-19s %s\n"
	fmt.Fprintf(&text, layout, "sites ranked by", "deletion (lower)", "insertion (higher)", "roughness")
	for _, row := range r.Rows() {
		fmt.Fprintf(&text, layout, row.Name, row.Deletion, row.Insertion, fmt.Sprintf("%.2f", row.Roughness))
	}
	fmt.Fprintf(&text, "rank correlation of the maps with those of randomised weights %.2f, with brightness %.2f\n",
		r.RandomisedCorrelation, r.BrightnessCorrelation)
	return text.String()
}

// String gives the area, and the standard error of its difference from random.
func (c Curve) String() string {
	if c.Error == 0 {
		return fmt.Sprintf("%.3f", c.Area)
	}
	return fmt.Sprintf("%.3f ±%.3f", c.Area, c.Error)
}
