package imagefile

import (
	"bytes"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Pillow wrote the files in testdata. Once upright, each shows the same four grey quarters.
func TestEveryFileComesOutUpright(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.*")
	if len(paths) != 12 {
		t.Fatalf("found %v", paths)
	}
	for _, path := range paths {
		picture, err := Read(path)
		if err != nil || picture.Bounds() != image.Rect(0, 0, 32, 16) {
			t.Errorf("%s: %v, or the wrong size", path, err)
			continue
		}
		for quarter, want := range []int{0, 255, 85, 170} {
			got := int(color.GrayModel.Convert(picture.At(8+16*(quarter%2), 4+8*(quarter/2))).(color.Gray).Y)
			if max(got-want, want-got) > 3 {
				t.Errorf("%s: quarter %d has the level %d, want %d", path, quarter, got, want)
			}
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                                   "empty",
		"<html>":                             "not a PNG",
		"\x89PNG\r\n\x1a\n":                  "cannot decode",
		"GIF89a\xff\xff\xff\xff\x00\x00\x00": "65535×65535",
	} {
		if _, err := Decode(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzOrientation(f *testing.F) {
	for _, extension := range []string{"jpg", "png", "tiff", "webp"} {
		content, _ := os.ReadFile("testdata/orientation6." + extension)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_, format, _ := image.DecodeConfig(bytes.NewReader(content))
		if got := orientation(content, format); got < 1 || got > 8 {
			t.Errorf("got %d", got)
		}
	})
}
