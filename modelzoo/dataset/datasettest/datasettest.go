// Package datasettest writes small invented data sets for tests.
package datasettest

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/moot/moot/internal/files"
)

const (
	side = 28
	// Classes is the number of classes in the sets that WriteIDX writes.
	Classes = 3
)

// WriteIDX writes a folder of 28×28 IDX images and returns its path. Image i is
// of class i mod 3, shown by a bright band at one of three heights over noise,
// so a network learns it in a few steps.
func WriteIDX(t testing.TB, train, test int) string {
	t.Helper()
	folder := t.TempDir()
	noise := rand.New(rand.NewPCG(1, 2))
	write := func(part string, count int) {
		var images, labels []byte
		for i := range count {
			class := i % Classes
			labels = append(labels, byte(class))
			for pixel := range side * side {
				value := byte(noise.IntN(64))
				if pixel/side*Classes/side == class {
					value += 160
				}
				images = append(images, value)
			}
		}
		if err := WritePart(folder, part, side, images, labels); err != nil {
			t.Fatal(err)
		}
	}
	write("train", train)
	write("t10k", test)
	return folder
}

// WritePart writes square images and their labels as MNIST's pair of files for a part: train or t10k.
func WritePart(folder, part string, side int, pixels, labels []byte) error {
	return errors.Join(
		files.Write(filepath.Join(folder, part+"-images-idx3-ubyte"), append(idxHeader(len(labels), side, side), pixels...)),
		files.Write(filepath.Join(folder, part+"-labels-idx1-ubyte"), append(idxHeader(len(labels)), labels...)))
}

func idxHeader(shape ...int) []byte {
	header := []byte{0, 0, 0x08, byte(len(shape))}
	for _, length := range shape {
		header = binary.BigEndian.AppendUint32(header, uint32(length))
	}
	return header
}
