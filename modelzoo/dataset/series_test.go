package dataset

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/npy"
)

const tsHeader = "# Invented\n@problemName Toy\n@timeStamps false\n@classLabel true Up down\n@data\n"

func stored(set *Set) (values []trace) {
	for _, m := range set.members {
		values = append(values, m.example.(trace))
	}
	return values
}

func TestTSFiles(t *testing.T) {
	folder := writeFiles(t, t.TempDir(), map[string]string{
		"Toy_TRAIN.ts": tsHeader + "0,4:1,1:Up\n4,?,NaN,1:1,1,1,1:DOWN\n",
		"Toy_TEST.ts":  strings.ReplaceAll(tsHeader+"9,9,9:2,2,2:down\n", "\n", "\r\n"),
		"new.ts":       "@classLabel false\n@data\n9:2\n",
	})
	for _, path := range []string{"", "Toy", "Toy_TRAIN.ts", "Toy_TEST.ts"} {
		data := mustOpen(t, filepath.Join(folder, path), WithSize(4))
		if got := fmt.Sprint(data.Classes, data.Shape, stored(data.Train), data.Test.Labels()); got != "[Up down] [2 4] [[0 1 3 4 1 1 1 1] [4 3 2 1 1 1 1 1]] [1]" {
			t.Errorf("%q: got %s", path, got)
		}
	}
	data := mustOpen(t, folder, WithSize(4))
	if first := data.Preprocessing.Channels[0]; first.Mean != 2.25 || all(data.Test)[0] != (9-2.25)/first.Deviation || all(data.Test)[4] != 1 {
		t.Errorf("%+v gives %v", data.Preprocessing, all(data.Test))
	}
	inputs, err := OpenInputs(t.Context(), []string{filepath.Join(folder, "new.ts")}, modelOf(data))
	if err != nil || !slices.Equal(all(inputs), all(data.Test)) || !strings.HasSuffix(inputs.Name(0), "new.ts:1") {
		t.Errorf("prediction does not see what training saw: %v", err)
	}
	_, err = Open(t.Context(), writeFiles(t, folder, map[string]string{"Other_TRAIN.tsv": ""}))
	wantError(t, err, "several sets (Other, Toy)")
}

func TestTSVFiles(t *testing.T) {
	folder := writeFiles(t, t.TempDir(), map[string]string{
		"Toy_TRAIN.tsv": "1.0000000e+00\t0\t4\tNaN\tNaN\n-1\t1\t2\t3\t4\n\n", "Toy_TEST.tsv": "1\t0.5\t1\t2\t3\n", "bare.tsv": "0.5\t1\t2\t3\n",
	})
	data := mustOpen(t, folder, WithSize(4))
	if got := fmt.Sprint(data.Classes, stored(data.Train), data.Train.Labels()); got != "[-1 1] [[0 1 3 4] [1 2 3 4]] [1 0]" {
		t.Errorf("got %s", got)
	}
	inputs, err := OpenInputs(t.Context(), []string{filepath.Join(folder, "bare.tsv")}, modelOf(data))
	if err != nil || !slices.Equal(all(inputs), all(data.Test)) {
		t.Errorf("a file without labels reads differently: %v", err)
	}
}

func TestBadSeriesAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"a.ts", tsHeader + "1,x:Up\n", `line 6: a value is "x"`},
		{"a.ts", tsHeader + "1:2:Up\n1:Up\n", "line 7: this series has 1 channels"},
		{"a.ts", tsHeader + "1:2\n", "not one of the classes"},
		{"a.ts", tsHeader + "?:Up\n", "no values"},
		{"a.ts", tsHeader, "no series"},
		{"a.ts", "@timeStamps true\n", "time stamps"},
		{"a.tsv", "1 2 3\n", "separated by tabs"},
		{"a.tsv", "class,0,1\n1,2,3\n2,3,4\n", "looks like a header"},
		{"a.tsv", "label\t0\t1\t2\nwalk\t2\t3\t1\nrun\t3\t4\t1\n", "looks like a header"},
		{"a.tsv", "1\t5\t6\n2\t7\t8\n", "too few"},
		{"a.tsv", strings.Repeat("1\t5\t6\n2\t5\t6\n", 5), "all the same"},
		{"a.tsv", "caf\xe9\t5\t6\ntea\t7\t8\n", "not UTF-8"},
		{"a.tsv", "1.5\t2\n", "no class labels"},
	} {
		_, err := Open(t.Context(), filepath.Join(writeFiles(t, t.TempDir(), map[string]string{c[0]: c[1]}), c[0]))
		wantError(t, err, c[2])
	}
}

func FuzzSeries(f *testing.F) {
	f.Add(tsHeader + "0,4:1,?:Up\n")
	f.Add("1\t2\tNaN\n0.5\t3\n")
	f.Fuzz(func(t *testing.T, content string) {
		var ts, tsv seriesParser
		for parser, parse := range map[*seriesParser]func(string) error{&ts: ts.tsLine, &tsv: tsv.tsvLine} {
			if parser.read(strings.NewReader(content), parse) != nil {
				continue
			}
			if err := new(source).loadSeries([3]recordings{{series: parser.series}}, request{}); err != nil {
				t.Errorf("series that parsed do not load: %v", err)
			}
		}
	})
}

func writeNPZ(t *testing.T, arrays map[string]infer.Tensor) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	for _, key := range slices.Sorted(maps.Keys(arrays)) {
		w, _ := archive.Create(key + ".npy")
		file := npy.Encode(arrays[key])
		if key == "labels" { // as text of one letter
			file = bytes.Replace(file, []byte("<i4"), []byte("<U1"), 1)
		}
		_, _ = w.Write(file)
	}
	_ = archive.Close()
	return filepath.Join(writeFiles(t, t.TempDir(), map[string]string{"a.npz": content.String()}), "a.npz")
}

func TestNPZLayoutsAgree(t *testing.T) {
	const n, area = 2, 16 * 16
	first, last, unit := make([]uint8, n*3*area), make([]uint8, n*3*area), make([]float32, n*3*area)
	for i := range first {
		example, channel, pixel := i/(3*area), i/area%3, i%area
		first[i] = uint8(i*7 + channel*50)
		unit[i], last[(example*area+pixel)*3+channel] = float32(first[i])/255, first[i]
	}
	for _, c := range []struct {
		names [4]string
		x, y  infer.Tensor
	}{
		{[4]string{"x_train", "y_train", "X_test", "y_test"}, infer.NewTensor(last, n, 16, 16, 3), infer.NewTensor([]int64{1, 0}, n)},
		{[4]string{"train_images", "train_labels", "val_images", "val_labels"}, infer.NewTensor(first, n, 3, 16, 16), infer.NewTensor([]uint8{1, 0}, n, 1)},
		{[4]string{"trainX", "trainY", "testX", "testY"}, infer.NewTensor(unit, n, 3, 16, 16), infer.NewTensor([]float32{0, 1, 1, 0}, n, 2)},
	} {
		path := writeNPZ(t, map[string]infer.Tensor{c.names[0]: c.x, c.names[1]: c.y, c.names[2]: c.x, c.names[3]: c.y})
		data := mustOpen(t, path)
		inputs, err := OpenInputs(t.Context(), []string{path}, modelOf(data))
		if err != nil || !slices.Equal(all(data.Train), unit) || !slices.Equal(all(inputs), unit) || !slices.Equal(data.Test.Labels(), []int{1, 0}) {
			t.Errorf("%v %v is misread: %v", c.names, c.x.Shape(), err)
		}
	}
}

func TestNPZLabelsMayBeText(t *testing.T) {
	path := writeNPZ(t, map[string]infer.Tensor{
		"x": infer.NewTensor([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 0}, 5, 2), "labels": infer.NewTensor([]rune("bébéb"), 5),
	})
	data := mustOpen(t, path)
	if got := fmt.Sprint(data.Classes, mustOpenTest(t, path, modelOf(data)).Labels()); got != "[b é] [0]" {
		t.Errorf("got %s", got)
	}
}

func TestNPZLevelsTravelWithTheModel(t *testing.T) {
	archive := func(level float32) string {
		x, y := infer.NewTensor(slices.Repeat([]float32{0, level}, 256), 2, 16, 16), infer.NewTensor([]int32{0, 1}, 2)
		return writeNPZ(t, map[string]infer.Tensor{"x_train": x, "y_train": y, "x_test": x, "y_test": y})
	}
	data := mustOpen(t, archive(5))
	if bright, dim := all(data.Test)[1], all(mustOpenTest(t, archive(1), modelOf(data)))[1]; bright != 1 || dim != 0.2 {
		t.Errorf("the levels 5 and 1 became %v and %v", bright, dim)
	}
	_, err := OpenTest(t.Context(), archive(-2), modelOf(mustOpen(t, archive(200))))
	wantError(t, err, "from -2 to 0")
}

func TestAnArraysNameSettlesWhatItHolds(t *testing.T) {
	for _, c := range []struct {
		name        string
		sides, want []int
	}{
		{"x", []int{16, 16}, []int{1, 16, 16}},
		{"series", []int{16, 16}, []int{16, 16}},
		{"x", []int{24, 30}, []int{24, 30}},
		{"series", []int{24, 30}, []int{24, 30}},
		{"Sequences", []int{24, 30}, []int{30, 24}},
		{"pictures", []int{24, 30}, []int{1, 24, 30}},
	} {
		values := make([]float32, 2*c.sides[0]*c.sides[1])
		for i := range values {
			values[i] = float32(i%7 - 3)
		}
		x, y := infer.NewTensor(values, 2, c.sides[0], c.sides[1]), infer.NewTensor([]int64{0, 1}, 2)
		path := writeNPZ(t, map[string]infer.Tensor{"train_" + c.name: x, "y_train": y, "test_" + c.name: x, "y_test": y})
		data := mustOpen(t, path)
		if !slices.Equal(data.Shape, c.want) {
			t.Errorf("%s %v has examples of shape %v, want %v", c.name, c.sides, data.Shape, c.want)
		}
		if _, err := OpenTest(t.Context(), path, Model{data.Classes, data.Shape, data.Preprocessing}); err != nil {
			t.Errorf("%s %v: %v", c.name, c.sides, err)
		}
	}
}

func TestNPZSeriesAndFaults(t *testing.T) {
	x, y := infer.NewTensor([]float64{1, -1, 2, -2, 3, -3, 4, 0, 5, 0, 6, 0}, 2, 3, 2), infer.NewTensor([]int32{0, 1}, 2)
	data := mustOpen(t, writeNPZ(t, map[string]infer.Tensor{"x_train": x, "y_train": y, "x_test": x, "y_test": y}), WithSize(3))
	if got := fmt.Sprint(stored(data.Train)); got != "[[1 2 3 -1 -2 -3] [4 5 6 0 0 0]]" {
		t.Errorf("got %s", got)
	}
	oneStep := writeNPZ(t, map[string]infer.Tensor{"arr_0": infer.NewTensor([]float32{7, 8, 7, 8}, 2, 1, 2), "arr_1": y})
	if got := fmt.Sprint(stored(mustOpenTest(t, oneStep, modelOf(data)))[0]); got != "[7 7 7 8 8 8]" {
		t.Errorf("a series with fewer steps than the model has channels became %s", got)
	}
	for want, arrays := range map[string]map[string]infer.Tensor{
		"example 1 has 2 labels":   {"x": x, "y": infer.NewTensor([]uint8{1, 1, 0, 1}, 2, 2)},
		"for each of 2 examples":   {"x": x, "y": infer.NewTensor([]float32{0.5, 1}, 2)},
		"no array of labels":       {"x": x},
		`its arrays are ["a" "b"]`: {"a": x, "b": y},
		"is not pictures":          {"x": infer.Zeros(infer.Uint8, 2, 8, 8, 8), "y": y},
	} {
		_, err := Open(t.Context(), writeNPZ(t, arrays))
		wantError(t, err, want)
	}
}
