package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moot/moot/internal/preprocess"
)

func isMIMIC(folder string) bool {
	lists := []string{"train/listfile.csv", "test/listfile.csv", "train_listfile.csv", "test_listfile.csv"}
	return slices.ContainsFunc(lists, func(list string) bool { return exists(filepath.Join(folder, list)) })
}

// mimicChart holds the 17 variables of the MIMIC-III benchmark (Harutyunyan et
// al., 2019), in its channel order and spelling, each with its normal value.
var mimicChart = chart{
	categorical("Capillary refill rate", "0.0", "0.0|1.0"),
	{name: "Diastolic blood pressure", initial: 59},
	{name: "Fraction inspired oxygen", initial: 0.21},
	categorical("Glascow coma scale eye opening", "4 Spontaneously",
		"To Pain|3 To speech|1 No Response|4 Spontaneously|None|To Speech|Spontaneously|2 To pain"),
	categorical("Glascow coma scale motor response", "6 Obeys Commands",
		"1 No Response|3 Abnorm flexion|Abnormal extension|No response|4 Flex-withdraws|Localizes Pain|"+
			"Flex-withdraws|Obeys Commands|Abnormal Flexion|6 Obeys Commands|5 Localizes Pain|2 Abnorm extensn"),
	categorical("Glascow coma scale total", "15", "11|10|13|12|15|14|3|5|4|7|6|9|8"),
	categorical("Glascow coma scale verbal response", "5 Oriented",
		"1 No Response|No Response|Confused|Inappropriate Words|Oriented|No Response-ETT|5 Oriented|"+
			"Incomprehensible sounds|1.0 ET/Trach|4 Confused|2 Incomp sounds|3 Inapprop words"),
	{name: "Glucose", initial: 128},
	{name: "Heart Rate", initial: 86},
	{name: "Height", initial: 170},
	{name: "Mean blood pressure", initial: 77},
	{name: "Oxygen saturation", initial: 98},
	{name: "Respiratory rate", initial: 19},
	{name: "Systolic blood pressure", initial: 118},
	{name: "Temperature", initial: 36.6},
	{name: "Weight", initial: 81},
	{name: "pH", initial: 7.4},
}

func categorical(name, normal, list string) variable {
	categories := strings.Split(list, "|")
	return variable{name: name, categories: categories, initial: float32(slices.Index(categories, normal))}
}

// parse reads a number, or a category by its exact text or, for 15.0 and the
// like, its value.
func (v variable) parse(text string) (float32, error) {
	if v.categories == nil {
		return parseMeasurement(v.name, text)
	}
	if i := slices.Index(v.categories, text); i >= 0 {
		return float32(i), nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		for i, category := range v.categories {
			if value, err := strconv.ParseFloat(category, 64); err == nil && value == number {
				return float32(i), nil
			}
		}
	}
	return 0, fmt.Errorf("%s is %q, which is not one of %q", v.name, text, v.categories)
}

func readMIMIC(ctx context.Context, folder string, _ request) (*source, error) {
	src := &source{classes: mortalityClasses(), spec: mimicChart.spec(), fit: fitMIMIC}
	trainList := "train/listfile.csv"
	if exists(filepath.Join(folder, "val_listfile.csv")) {
		trainList = "train_listfile.csv"
		if !exists(filepath.Join(folder, trainList)) {
			return nil, errors.New("val_listfile.csv needs train_listfile.csv beside it, to say which stays are left for training")
		}
	}
	for _, part := range []struct {
		set   **Set
		stays string
		lists []string
	}{
		{&src.train, "train", []string{trainList, "train_listfile.csv"}},
		{&src.validation, "train", []string{"val_listfile.csv"}},
		{&src.test, "test", []string{"test/listfile.csv", "test_listfile.csv"}},
	} {
		found := slices.IndexFunc(part.lists, func(list string) bool { return exists(filepath.Join(folder, list)) })
		if found < 0 {
			continue
		}
		list := stayList{
			path: filepath.Join(folder, part.lists[found]), nameColumn: "stay", labelColumn: "y_true",
			folder: filepath.Join(folder, part.stays),
		}
		var err error
		if *part.set, err = list.read(ctx, mimicChart, readMIMICStay); err != nil {
			return nil, err
		}
	}
	return src, nil
}

func readMIMICStay(path string) (*stay, error) {
	columns := []string{"Hours"}
	for _, v := range mimicChart {
		columns = append(columns, v.name)
	}
	var measurements []measurement
	latest := math.Inf(-1)
	err := readRecords(path, columns, func(cells []string) error {
		hours, err := strconv.ParseFloat(cells[0], 64)
		if err != nil || math.IsNaN(hours) {
			return fmt.Errorf("the time %q is not a number of hours", cells[0])
		}
		if hours < latest-hourTolerance {
			return fmt.Errorf("the time falls from %v to %v hours; rows must be in time order", latest, hours)
		}
		latest = hours
		hour, within := hourOf(hours)
		for i, cell := range cells[1:] {
			if cell == "" || !within {
				continue
			}
			value, err := mimicChart[i].parse(cell)
			if err != nil {
				return err
			}
			measurements = append(measurements, measurement{uint8(i), hour, value})
		}
		return nil
	})
	return newStay(mimicChart, measurements), err
}

// fitMIMIC standardises as the benchmark does: over every hour, after imputation.
func fitMIMIC(train *Set) []preprocess.Channel {
	return mimicChart.fitNumbers(func(variable int, channel *preprocess.Channel) {
		var stats moments
		for _, m := range train.members {
			values := m.example.(*stay).hourly(variable)
			stats.add(values[:])
		}
		stats.set(channel)
	})
}
