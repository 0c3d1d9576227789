//go:build libtorch

package cmd_test

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/files"
	"github.com/moot/moot/internal/npy"
	"github.com/moot/moot/modelzoo/dataset"
)

// writeFixtures invents every data file that an example names, and copies the shipped sweep files.
func writeFixtures(t *testing.T, folder string) {
	t.Helper()
	write := func(content []byte, names ...string) {
		for _, name := range names {
			check(t, files.Write(filepath.Join(folder, name), content))
		}
	}
	for _, set := range append(dataset.Names(), "photos", "runs/patch-data") {
		classes := []string{"4", "9"}
		if set == "fashion-mnist" {
			classes = []string{"Bag", "Coat"}
		}
		for i := range 40 {
			part := []string{"train", "test"}[i/32]
			write(encodePicture(t, i, ".png"), fmt.Sprintf("%s/%s/%s/%d.png", set, part, classes[i%2], i))
		}
	}
	for _, name := range []string{"new.jpg", "new/1.png", "one-more.jpg", "scans/1.png", "digit.png", "seven.jpg", "seven.png", "shirt.jpg", "shirt.png"} {
		write(encodePicture(t, 0, path.Ext(name)), name)
	}
	write(npy.Encode(infer.Zeros(infer.Float32, 2, 1, 28, 28)), "digits.npy")

	series, table := "@univariate true\n@classLabel true 0 1\n@data\n", "island,bill_length_mm,species\n"
	for i := range 20 {
		series += fmt.Sprintf("%s%d:%d\n", strings.Repeat(fmt.Sprintf("0,%d,", i%2), 8), i, i%2)
		table += fmt.Sprintf("%s,%d.5,%s\n", []string{"Biscoe", "Dream"}[i/10], 30+i%2*20+i%7, []string{"Adelie", "Gentoo"}[i%2])
	}
	write([]byte(series), "GunPoint_TRAIN.ts", "GunPoint_TEST.ts")
	write([]byte(table), "penguins.csv", "labelled-birds.csv", "iris.data")
	write(encodeWorkbook(t, table), "more-penguins.xlsx", "new-birds.xlsx")

	checkout := os.DirFS(repository)
	for _, pattern := range []string{"bench/reproduce/*.toml", "bench/reproduce/sweeps/*.toml"} {
		sweeps, err := fs.Glob(checkout, pattern)
		check(t, err)
		for _, name := range sweeps {
			content, err := fs.ReadFile(checkout, name)
			check(t, err)
			write(content, name)
		}
	}
}

// encodePicture draws picture i, which is bright above if i is even and below if it is odd.
func encodePicture(t *testing.T, i int, extension string) []byte {
	picture := image.NewGray(image.Rect(0, 0, 28, 28))
	half := len(picture.Pix) / 2
	for pixel := range half {
		picture.Pix[i%2*half+pixel] = byte(255 - i)
	}
	var file bytes.Buffer
	if extension == ".jpg" {
		check(t, jpeg.Encode(&file, picture, nil))
	} else {
		check(t, png.Encode(&file, picture))
	}
	return file.Bytes()
}

func encodeWorkbook(t *testing.T, csv string) []byte {
	book := excelize.NewFile()
	for i, line := range strings.Fields(csv) {
		cells := strings.Split(line, ",")
		check(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &cells))
	}
	file, err := book.WriteToBuffer()
	check(t, err)
	return file.Bytes()
}
