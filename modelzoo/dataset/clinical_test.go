package dataset

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mimicStay writes an invented stay from rows of "hours|variable|value".
func mimicStay(rows ...string) string {
	header := []string{"Hours"}
	for _, v := range mimicChart {
		header = append(header, v.name)
	}
	text := strings.Join(header, ",") + "\n"
	for _, row := range rows {
		fields, cells := strings.Split(row, "|"), make([]string, len(header))
		cells[0], cells[slices.Index(header, fields[1])] = fields[0], fields[2]
		text += strings.Join(cells, ",") + "\n"
	}
	return text
}

// hours writes runs of equal values: a count, a value, a count, a value…
func hours(runs ...float32) (values []float32) {
	for run := range slices.Chunk(runs, 2) {
		values = append(values, slices.Repeat(run[1:], int(run[0]))...)
	}
	return values
}

func wantChannels(t *testing.T, values []float32, want map[int][]float32) {
	t.Helper()
	for channel, want := range want {
		if got := values[channel*stayHours:][:stayHours]; !slices.Equal(got, want) {
			t.Errorf("channel %d is %v, want %v", channel, got, want)
		}
	}
}

func TestMIMICStayFollowsTheBenchmark(t *testing.T) {
	folder := writeFiles(t, t.TempDir(), map[string]string{"stay": mimicStay(
		"0.0|Heart Rate|80", "1.0|Heart Rate|90", "2.5|Heart Rate|100",
		"10.2|Glascow coma scale eye opening|To Pain", "10.7|Glascow coma scale eye opening|None",
		"20|Glascow coma scale total|3.0", "47.5|Capillary refill rate|1", "48.0|Glucose|150", "48.1|Glucose|999",
	)})
	stay, err := readMIMICStay(filepath.Join(folder, "stay"))
	if err != nil {
		t.Fatal(err)
	}
	values := slices.Repeat([]float32{-1}, 76*stayHours)
	stay.expand(values)
	wantChannels(t, values, map[int][]float32{
		50: hours(2, 90, 46, 100), 67: hours(1, 1, 1, 0, 1, 1, 45, 0),
		49: hours(47, 128, 1, 150), 66: hours(47, 0, 1, 1),
		4: hours(48, 0), 7: hours(10, 1, 38, 0), 8: hours(10, 0, 38, 1), 62: hours(10, 0, 1, 1, 37, 0),
		28: hours(19, 1, 29, 0), 30: hours(19, 0, 29, 1), 0: hours(47, 1, 1, 0), 1: hours(47, 0, 1, 1),
		21: hours(48, 1), 43: hours(48, 1), 58: hours(48, 7.4), 75: hours(48, 0),
	})
	if channels := mimicChart.spec().Channels; len(channels) != 76 || channels[24].Name != "Glascow coma scale total->11" || channels[75].Name != "mask->pH" {
		t.Errorf("the channels are %v", channels)
	}
}

func mimicFiles() map[string]string {
	return map[string]string{
		"train/listfile.csv":              "stay,y_true\n2_episode1_timeseries.csv,1\n1_episode1_timeseries.csv,0\n3_episode1_timeseries.csv,0\n",
		"train/1_episode1_timeseries.csv": mimicStay("0|Heart Rate|60"),
		"train/2_episode1_timeseries.csv": mimicStay("0|Heart Rate|100"),
		"train/3_episode1_timeseries.csv": mimicStay("0|Heart Rate|500"),
		"test/listfile.csv":               "\ufeffstay,y_true\r\n4_episode1_timeseries.csv,1\r\n",
		"test/4_episode1_timeseries.csv":  mimicStay("0|Heart Rate|120", "1|pH|7"),
		"train_listfile.csv":              "stay,y_true\n1_episode1_timeseries.csv,0\n2_episode1_timeseries.csv,1\n",
		"val_listfile.csv":                "stay,y_true\n3_episode1_timeseries.csv,0\n",
	}
}

func TestMIMICIsNormalisedByItsTrainingStays(t *testing.T) {
	data := mustOpen(t, writeFiles(t, t.TempDir(), mimicFiles()))
	deviation := float32(20 * math.Sqrt(96.0/95))
	if rate := data.Preprocessing.Channels[50]; rate.Mean != 80 || rate.Deviation != deviation || data.Validation.Len() != 1 {
		t.Errorf("heart rate has %+v", rate)
	}
	normal := float32(7.4)
	wantChannels(t, all(data.Test), map[int][]float32{50: hours(48, 40/deviation), 58: hours(48, 7-normal), 7: hours(48, 1)})

	// Other training stays beside the same test stay must change nothing for the model.
	files := mimicFiles()
	files["train/2_episode1_timeseries.csv"] = mimicStay("0|Heart Rate|200")
	other := writeFiles(t, t.TempDir(), files)
	inputs, err := OpenInputs(t.Context(), []string{filepath.Join(other, "test")}, modelOf(data))
	if err != nil || !slices.Equal(all(inputs), all(data.Test)) || !slices.Equal(all(mustOpenTest(t, other, modelOf(data))), all(data.Test)) {
		t.Errorf("the model's normalisation was not applied: %v", err)
	}
}

func TestBadMIMICIsNamed(t *testing.T) {
	const stay, list = "test/4_episode1_timeseries.csv", "test/listfile.csv"
	for _, c := range [][3]string{
		{stay, mimicStay("0|Heart Rate|fast"), `line 2: Heart Rate is "fast"`},
		{stay, mimicStay("0|Glascow coma scale total|16"), "not one of"},
		{stay, mimicStay("2|pH|7", "1|pH|7"), "line 3: the time falls"},
		{stay, "Hours;pH\n", "comma-separated header"},
		{list, "stay,y_true\n4_episode1_timeseries.csv,yes\n", "not 0 or 1"},
		{list, "stay,y_true\n../train/1_episode1_timeseries.csv,1\n", "not the name of a file"},
	} {
		files := mimicFiles()
		files[c[0]] = c[1]
		_, err := Open(t.Context(), writeFiles(t, t.TempDir(), files))
		wantError(t, err, filepath.FromSlash(c[0]), c[2])
	}
}

func TestPhysioNet(t *testing.T) {
	const outcomes = "RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death\n"
	const admission = "Time,Parameter,Value\n00:00,RecordID,1\n00:00,Height,-1\n00:00,ICUType,3\n"
	data := mustOpen(t, writeFiles(t, t.TempDir(), map[string]string{
		"Outcomes-a.txt": outcomes + "1,6,1,5,-1,0\n2,6,1,5,3,1\n",
		"Outcomes-b.txt": outcomes + "3,6,1,5,3,1\n",
		"set-a/1.txt":    admission + "00:10,pH,7.2\n01:10,pH,735\n02:00,MechVent,1\n",
		"set-a/2.txt":    admission + "00:10,pH,7.4\n",
		"set-b/3.txt":    admission + "01:00,,5\n01:01,pH,7.4e+00\n02:30,pH,94\n03:30,MechVent,1\n05:00,Temp,-17.8\n48:00,pH,6.9\n",
	}))
	channel := map[string]int{}
	for i, c := range data.Preprocessing.Channels {
		channel[c.Name] = i
	}
	const quartile = 0.674 // of the standard normal distribution
	wantChannels(t, all(data.Test), map[int][]float32{
		channel["pH"]: hours(1, 0, 46, quartile, 1, -quartile), channel["mask->pH"]: hours(1, 0, 1, 1, 45, 0, 1, 1),
		channel["MechVent"]: hours(3, 0, 45, 1), channel["mask->Temp"]: hours(48, 0), channel["Height"]: hours(48, 0),
		channel["ICUType->3"]: hours(48, 1), channel["ICUType->1"]: hours(48, 0),
	})
	if !slices.Equal(data.Shape, []int{81, 48}) || !slices.Equal(data.Train.Labels(), []int{0, 1}) {
		t.Errorf("the shape is %v and the labels %v", data.Shape, data.Train.Labels())
	}
}

func TestThePublishedPhysioNet(t *testing.T) {
	folder := os.Getenv("MOOT_PHYSIONET")
	if folder == "" {
		t.Skip("set MOOT_PHYSIONET to the folder of sets A and B")
	}
	data := mustOpen(t, folder)
	for deaths, set := range map[int]*Set{554: data.Train, 568: data.Test} {
		values, died := all(set), len(slices.DeleteFunc(set.Labels(), func(label int) bool { return label == 0 }))
		if set.Len() != 4000 || died != deaths || slices.Min(values) != -3 || slices.Max(values) != 3 {
			t.Errorf("%d stays, %d deaths, values from %v to %v", set.Len(), died, slices.Min(values), slices.Max(values))
		}
	}
}
