//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/npy"
)

// The shipped mnist model's input and classes.
const side, digits = 28, 10

// write streams a file, because Linux starts a child's peak memory at its parent's.
func write(path string, content func(w io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	return errors.Join(content(w), w.Flush(), file.Close())
}

// band is a picture of noise with a bright band, whose height shows the class.
type band struct {
	side, class, classes int
	noise                *rand.Rand
}

func (b band) ColorModel() color.Model { return color.GrayModel }
func (b band) Bounds() image.Rectangle { return image.Rect(0, 0, b.side, b.side) }

func (b band) At(_, y int) color.Color {
	level := uint8(b.noise.IntN(32))
	if y*b.classes/b.side == b.class {
		level += 160
	}
	return color.Gray{level}
}

func (b band) write(path string) error {
	return write(path, func(w io.Writer) error { return jpeg.Encode(w, b, nil) })
}

// writeFolders writes count training pictures, and as many for testing.
func writeFolders(folder string, count, classes int) error {
	noise := rand.New(rand.NewPCG(1, 2))
	for _, part := range []string{"train", "test"} {
		for i := range count {
			picture := band{side, i % classes, classes, noise}
			if err := picture.write(fmt.Sprintf("%s/pictures/%s/%d/%d.jpg", folder, part, picture.class, i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func writePictures(folder string, count int) error { return writeFolders(folder, count, digits) }

func writeClasses(folder string, classes int) error { return writeFolders(folder, 100, classes) }

func writePhoto(folder string, megapixels int) error {
	picture := band{int(1000 * math.Sqrt(float64(megapixels))), 0, digits, rand.New(rand.NewPCG(1, 2))}
	return picture.write(filepath.Join(folder, "photo.jpg"))
}

func writeBatch(folder string, count int) error {
	return os.WriteFile(filepath.Join(folder, "x.npy"), npy.Encode(infer.Zeros(infer.Float32, count, 1, side, side)), 0o644)
}

// writeTable writes 20 columns of numbers, one of categories, and two classes that no line separates.
func writeTable(folder string, rows int) error {
	rng := rand.New(rand.NewPCG(1, 2))
	return write(filepath.Join(folder, "table.csv"), func(w io.Writer) error {
		var x [20]float64
		for j := range x {
			fmt.Fprintf(w, "x%d,", j)
		}
		fmt.Fprintln(w, "town,class")
		for range rows {
			for j := range x {
				x[j] = rng.NormFloat64()
				fmt.Fprintf(w, "%.4f,", x[j])
			}
			fmt.Fprintf(w, "town %d,%t\n", rng.IntN(8), x[0]*x[1]+x[2] > 0)
		}
		return nil
	})
}

func writeSweep(folder string, cells int) error {
	if err := writeFolders(folder, 100, 3); err != nil {
		return err
	}
	return write(filepath.Join(folder, "sweep.toml"), func(w io.Writer) error {
		fmt.Fprintln(w, "data = 'pictures'\nepochs = 1")
		for seed := range cells {
			fmt.Fprintf(w, "[[grid]]\nseed = %d\n", seed)
		}
		return nil
	})
}
