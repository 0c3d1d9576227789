package dataset

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/moot/moot/internal/preprocess"
)

const (
	stayHours     = 48   // a stay is seen for this long, one step an hour
	hourTolerance = 1e-6 // the MIMIC benchmark's
)

// mortalityClasses are the labels as both clinical sources write them: 1 is a death in hospital.
func mortalityClasses() []string { return []string{"0", "1"} }

// unknown is the value of a variable that has not been measured yet.
var unknown = float32(math.NaN())

// variable is something measured during a stay.
type variable struct {
	name string
	// categories, if any, get a 0-or-1 channel each, and a value is an index into them.
	categories []string
	// initial is the value before the first measurement.
	initial float32
	// descriptor marks a fact recorded once, at admission, which needs no mask.
	descriptor bool
}

func (v variable) width() int { return max(1, len(v.categories)) }

// chart lists a source's variables. Its channels are every variable's values,
// then a mask for each that is 1 in the hours when it was measured.
type chart []variable

func (c chart) index(name string) int {
	return slices.IndexFunc(c, func(v variable) bool { return v.name == name })
}

func (c chart) spec() preprocess.Spec {
	var values, masks []preprocess.Channel
	for _, v := range c {
		if v.categories == nil {
			values = append(values, preprocess.Channel{Name: v.name})
		}
		for _, category := range v.categories {
			values = append(values, preprocess.Channel{Name: v.name + "->" + category})
		}
		if !v.descriptor {
			masks = append(masks, preprocess.Channel{Name: "mask->" + v.name})
		}
	}
	return preprocess.Spec{Kind: preprocess.Series, Channels: append(values, masks...)}
}

// fitNumbers returns the chart's channels, having let fit set the normalisation of
// each variable that is a number.
func (c chart) fitNumbers(fit func(variable int, channel *preprocess.Channel)) []preprocess.Channel {
	spec, channel := c.spec(), 0
	for i, v := range c {
		if v.categories == nil {
			fit(i, &spec.Channels[channel])
		}
		channel += v.width()
	}
	return spec.Channels
}

type measurement struct {
	variable, hour uint8
	value          float32
}

// stay is one patient's time in intensive care. It keeps only what was
// measured, a tenth or less of the values that it expands to.
type stay struct {
	chart        chart
	measurements []measurement // by variable, then hour; one at most for each pair
}

// hourOf returns the step of a time since admission: step h covers (h, h+1],
// and step 0 also holds 0. It reports false for a time outside the stay.
func hourOf(hours float64) (uint8, bool) {
	if !(hours >= -hourTolerance && hours <= stayHours+hourTolerance) {
		return 0, false
	}
	return uint8(min(max(hours-hourTolerance, 0), stayHours-1)), true
}

// newStay takes measurements in time order, and keeps each hour's last.
func newStay(c chart, measurements []measurement) *stay {
	slot := func(a, b measurement) int {
		return cmp.Or(cmp.Compare(a.variable, b.variable), cmp.Compare(a.hour, b.hour))
	}
	slices.Reverse(measurements)
	slices.SortStableFunc(measurements, slot)
	measurements = slices.CompactFunc(measurements, func(a, b measurement) bool { return slot(a, b) == 0 })
	return &stay{c, slices.Clone(measurements)}
}

// of returns the measurements of one variable.
func (s *stay) of(variable int) []measurement {
	start := func(variable int) int {
		at, _ := slices.BinarySearchFunc(s.measurements, variable, func(m measurement, v int) int { return int(m.variable) - v })
		return at
	}
	return s.measurements[start(variable):start(variable+1)]
}

// hourly returns a variable's value in each hour: the latest measured by then.
func (s *stay) hourly(variable int) (values [stayHours]float32) {
	value, pending := s.chart[variable].initial, s.of(variable)
	for hour := range values {
		if len(pending) > 0 && int(pending[0].hour) == hour {
			value, pending = pending[0].value, pending[1:]
		}
		values[hour] = value
	}
	return values
}

func (s *stay) expand(dst []float32) {
	clear(dst)
	for i, v := range s.chart {
		for hour, value := range s.hourly(i) {
			if v.categories == nil {
				dst[hour] = value
			} else if value >= 0 { // not unknown
				dst[int(value)*stayHours+hour] = 1
			}
		}
		dst = dst[v.width()*stayHours:]
	}
	for i, v := range s.chart {
		if v.descriptor {
			continue
		}
		for _, m := range s.of(i) {
			dst[m.hour] = 1
		}
		dst = dst[stayHours:]
	}
}

func (s *stay) content() []byte {
	var content []byte
	for _, m := range s.measurements {
		content = binary.LittleEndian.AppendUint32(append(content, m.variable, m.hour), math.Float32bits(m.value))
	}
	return content
}
