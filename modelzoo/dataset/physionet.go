package dataset

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moot/moot/internal/preprocess"
)

var physioNetEntry = regexp.MustCompile(`^(set-[ab]|Outcomes-[ab]\.txt)$`)

var physioNetChart = func() chart {
	c := chart{
		{name: "Age", descriptor: true},
		{name: "Gender", descriptor: true},
		{name: "Height", descriptor: true},
		{name: "ICUType", descriptor: true, categories: []string{"1", "2", "3", "4"}},
	}
	for name := range strings.FieldsSeq(`ALP ALT AST Albumin BUN Bilirubin Cholesterol Creatinine DiasABP FiO2 GCS
		Glucose HCO3 HCT HR K Lactate MAP MechVent Mg NIDiasABP NIMAP NISysABP Na PaCO2 PaO2 Platelets RespRate
		SaO2 SysABP Temp TroponinI TroponinT Urine WBC Weight pH`) {
		c = append(c, variable{name: name})
	}
	for i := range c {
		c[i].initial = unknown
	}
	return c
}()

// possible bounds the variables that suffer from slipped decimal points, wrong
// units and unplugged sensors. A value outside counts as not measured, as does
// any negative one: the files write -1 for unknown.
var possible = map[string]struct{ least, most float32 }{
	"Height": {100, 250}, "Weight": {20, 400}, "Temp": {25, 45}, "pH": {6.5, 8}, "HR": {1, 300},
	"DiasABP": {1, 250}, "MAP": {1, 300}, "SysABP": {1, 350},
	"NIDiasABP": {1, 250}, "NIMAP": {1, 300}, "NISysABP": {1, 350},
	"K": {1, 12}, "PaCO2": {5, 200}, "PaO2": {10, 800}, "WBC": {0, 1000},
}

// readPhysioNet reads the PhysioNet/CinC Challenge 2012: set A to train on, set B to test.
func readPhysioNet(ctx context.Context, folder string, want request) (*source, error) {
	src := &source{classes: mortalityClasses(), spec: physioNetChart.spec(), fit: fitPhysioNet}
	for i, set := range []**Set{&src.train, &src.test} {
		letter := "ab"[i : i+1]
		list := stayList{
			path: filepath.Join(folder, "Outcomes-"+letter+".txt"), nameColumn: "RecordID", labelColumn: "In-hospital_death",
			folder: filepath.Join(folder, "set-"+letter), suffix: ".txt",
		}
		if !exists(list.folder) || want.testOnly && letter == "a" && exists(filepath.Join(folder, "set-b")) {
			continue
		}
		var err error
		if *set, err = list.read(ctx, physioNetChart, readPhysioNetStay); err != nil {
			return nil, err
		}
	}
	return src, nil
}

func readPhysioNetStay(path string) (*stay, error) {
	var measurements []measurement
	latest := 0.0
	err := readRecords(path, []string{"Time", "Parameter", "Value"}, func(cells []string) error {
		name, text := cells[1], cells[2]
		if name == "" || name == "RecordID" || text == "" {
			return nil
		}
		hours, err := parseClock(cells[0])
		if err != nil {
			return err
		}
		if hours < latest {
			return fmt.Errorf("the time falls to %s; rows must be in time order", cells[0])
		}
		latest = hours
		variable := physioNetChart.index(name)
		if variable < 0 {
			return fmt.Errorf("%q is not a parameter of PhysioNet 2012", name)
		}
		if strings.HasPrefix(text, "-1") && physioNetChart[variable].descriptor {
			return nil
		}
		value, err := physioNetChart[variable].parse(text)
		bounds, bounded := possible[name]
		hour, within := hourOf(hours)
		if within && value >= bounds.least && (!bounded || value <= bounds.most) {
			measurements = append(measurements, measurement{uint8(variable), hour, value})
		}
		return err
	})
	return newStay(physioNetChart, measurements), err
}

// parseClock reads HH:MM as hours.
func parseClock(text string) (float64, error) {
	hourText, minuteText, _ := strings.Cut(text, ":")
	hours, hourErr := strconv.ParseUint(hourText, 10, 16)
	minutes, minuteErr := strconv.ParseUint(minuteText, 10, 8)
	if hourErr != nil || minuteErr != nil || minutes >= 60 {
		return 0, fmt.Errorf("the time %q is not HH:MM", text)
	}
	return float64(hours) + float64(minutes)/60, nil
}

// fitPhysioNet maps each variable to normal scores. Laboratory values have tails
// a hundred deviations long, which standardising would leave in place.
func fitPhysioNet(train *Set) []preprocess.Channel {
	var values []float32
	return physioNetChart.fitNumbers(func(variable int, channel *preprocess.Channel) {
		values = values[:0]
		for _, m := range train.members {
			for _, measured := range m.example.(*stay).of(variable) {
				values = append(values, measured.value)
			}
		}
		channel.From, channel.To = normalScores(values)
	})
}

// normalScores returns the knots of a curve that takes the values to a standard
// normal distribution cut off at ±3. Equal values share their middle rank.
func normalScores(values []float32) (from, to []float32) {
	slices.Sort(values)
	n := float64(len(values))
	if n == 0 {
		return []float32{0}, []float32{0} // never seen in training, so never heeded
	}
	if values[0] == values[len(values)-1] {
		return []float32{values[0]}, []float32{1} // only its presence informs
	}
	for z := -3.0; z <= 3; z += 0.5 {
		from = append(from, values[int(n*math.Erfc(-z/math.Sqrt2)/2)])
	}
	from = slices.Compact(from)
	for _, knot := range from {
		first, _ := slices.BinarySearch(values, knot)
		after, _ := slices.BinarySearch(values, math.Nextafter32(knot, float32(math.Inf(1))))
		z := math.Sqrt2 * math.Erfinv(float64(first+after)/n-1)
		to = append(to, float32(math.Round(min(max(z, -3), 3)*1000)/1000))
	}
	return from, to
}
