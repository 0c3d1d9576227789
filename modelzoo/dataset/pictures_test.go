package dataset

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pngOf draws a square of ink in the middle of the paper.
func pngOf(width, height int, paper, ink color.Color) string {
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(paper), image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(width/4, height/4, width*3/4, height*3/4), image.NewUniform(ink), image.Point{}, draw.Src)
	var file strings.Builder
	_ = png.Encode(&file, picture)
	return file.String()
}

func greyPNG(level int) string { return pngOf(20, 20, color.White, color.Gray{uint8(level)}) }

func TestPictureFolders(t *testing.T) {
	folder := writeFiles(t, t.TempDir(), map[string]string{
		"Train/10/a.PNG": pngOf(128, 32, color.White, color.Black), "Train/9/deep/b.jpg": pngOf(256, 64, color.White, color.Black),
		"Train/9/c.png": pngOf(128, 32, color.Transparent, color.Black), "valid/9/d.png": greyPNG(0), "test/10/e.png": greyPNG(0),
		"Train/9/._c.png": "", "Train/9/Thumbs.db": "", "Train/.cache/f.png": "", "Train/empty/notes.txt": "", "README.md": "",
	})
	_ = os.Symlink("..", filepath.Join(folder, "Train", "9", "deep", "loop"))
	data := mustOpen(t, folder)
	if got := fmt.Sprint(data.Classes, data.Shape, data.Train.Labels(), data.Validation.Labels(), data.Test.Labels()); got != "[9 10] [1 24 96] [1 0 0] [0] [1]" {
		t.Errorf("got %s", got)
	}
	if !slices.Equal(data.Train.Range(nil, 0, 1), data.Train.Range(nil, 1, 2)) {
		t.Error("ink on nothing does not look like ink on the others' paper")
	}
	if got := mustOpen(t, folder, WithSize(8)).Shape; !slices.Equal(got, []int{1, 4, 16}) {
		t.Errorf("at size 8 the shape is %v", got)
	}
	inputs, err := OpenInputs(t.Context(), []string{filepath.Join(folder, "test")}, modelOf(data))
	if err != nil || !slices.Equal(all(inputs), all(data.Test)) || inputs.Name(0) != data.Test.Name(0) {
		t.Errorf("prediction does not see what training saw: %v", err)
	}
	for _, path := range []string{folder, filepath.Join(folder, "test")} {
		if test := mustOpenTest(t, path, modelOf(data)); !slices.Equal(all(test), all(data.Test)) || test.Label(0) != 1 {
			t.Errorf("evaluation on %s does not see what training saw", path)
		}
	}

	writeFiles(t, folder, map[string]string{"Train/9/cut.png": greyPNG(0)[:50], "test/10/phone.HEIC": "ftypheic"})
	_, err = Open(t.Context(), folder)
	wantError(t, err, "cut.png: cannot decode", "phone.HEIC: not a PNG")
}

func TestColourAndAClassCalledTrain(t *testing.T) {
	files := map[string]string{}
	for i := range 6 {
		files[fmt.Sprintf("%s/%d.png", []string{"car", "train"}[i%2], i)] = pngOf(20, 20, color.Transparent, color.RGBA{uint8(20 * i), 0, 0, 255})
	}
	data := mustOpen(t, writeFiles(t, t.TempDir(), files))
	if got := fmt.Sprint(data.Classes, data.Shape, data.Preprocessing.Background); got != "[car train] [3 20 20] [255 255 255]" {
		t.Errorf("got %s", got)
	}
}

func TestDataWithoutATestSet(t *testing.T) {
	files, renamed, fresh := map[string]string{}, map[string]string{}, map[string]string{}
	for i := range 60 {
		files[fmt.Sprintf("c%d/%d.png", i%2, i)] = greyPNG(i % 30) // every picture has a copy
		renamed[fmt.Sprintf("c%d/%d.png", i%2, 100-i)] = greyPNG(i % 30)
		fresh[fmt.Sprintf("c%d/%d.png", i%2, i)] = greyPNG(100 + i)
	}
	folder := writeFiles(t, t.TempDir(), files)
	data := mustOpen(t, folder)
	if labels := slices.Sorted(slices.Values(data.Test.Labels())); !slices.Equal(labels, []int{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}) {
		t.Errorf("the test labels are %v", labels)
	}
	for _, m := range data.Test.members {
		if slices.ContainsFunc(data.Train.members, func(other member) bool { return slices.Equal(other.content(), m.content()) }) {
			t.Errorf("%s has a copy in the training set", m.name)
		}
	}
	model := modelOf(data)
	if test := mustOpenTest(t, writeFiles(t, t.TempDir(), renamed), model); !slices.Equal(all(test), all(data.Test)) {
		t.Error("evaluation did not find the held-out pictures again")
	}
	if train, err := OpenTrain(t.Context(), folder, model); err != nil || !slices.Equal(all(train), all(data.Train)) {
		t.Errorf("the training pictures were not found again: %v", err)
	}
	if n := mustOpenTest(t, writeFiles(t, t.TempDir(), fresh), model).Len(); n != 60 {
		t.Errorf("%d of 60 unseen pictures are scored", n)
	}
	_, err := OpenTest(t.Context(), writeFiles(t, folder, map[string]string{"c0/new.png": greyPNG(200)}), model)
	wantError(t, err, "has changed since")
}

func TestFoldersAsArchivesUnpack(t *testing.T) {
	for _, c := range []struct{ train, test string }{
		{"seg_train", "seg_test"}, {"training_set/training_set", "test_set/test_set"}, {"photos/train", "photos/test"},
		{"TrainImages", "ValidImages"}, {"train2017", "val2017"}, {"train", "eval"},
	} {
		folder := writeFiles(t, t.TempDir(), map[string]string{
			c.train + "/cat/1.png": greyPNG(1), c.train + "/dog/no-extension": greyPNG(2), c.train + "/dog/README": "BMX",
			c.test + "/dog/3.png": greyPNG(3),
		})
		data := mustOpen(t, folder)
		if got := fmt.Sprint(data.Classes, data.Train.Labels(), mustOpenTest(t, folder, modelOf(data)).Labels()); got != "[cat dog] [0 1] [1]" {
			t.Errorf("%v: got %s", c, got)
		}
		oneClass := writeFiles(t, t.TempDir(), map[string]string{"dog/indoors/4.png": greyPNG(4)})
		if label := mustOpenTest(t, oneClass, modelOf(data)).Label(0); label != 1 {
			t.Errorf("a lone class with folders of its own has the label %d", label)
		}
	}

	files := map[string]string{}
	for i, name := range []string{"freight_train/old", "freight_train/new", "test_tube/full", "test_tube/empty"} {
		files["set/"+name+"/1.png"] = greyPNG(i)
	}
	if got := fmt.Sprint(mustOpen(t, writeFiles(t, t.TempDir(), files)).Classes); got != "[freight_train test_tube]" {
		t.Errorf("got %s", got)
	}
	_, err := Open(t.Context(), writeFiles(t, t.TempDir(), map[string]string{"train/a/1.png": greyPNG(0), "test/2.png": greyPNG(0)}))
	wantError(t, err, "test has no folders of pictures", "train alone")
}
