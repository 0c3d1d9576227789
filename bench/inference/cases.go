//go:build cgo && unix

package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/moot/moot/export"
	"github.com/moot/moot/infer"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/generator"
)

// benchCase is one row of the table.
type benchCase struct {
	name                    string
	file                    []byte
	batch, threads, callers int
	sizes                   []int // of the open axes after the batch, in order
	gorgonia                bool
}

func (c benchCase) String() string {
	text := fmt.Sprintf("%s, batch %d, threads %d", c.name, c.batch, c.threads)
	if c.callers > 1 {
		text += fmt.Sprintf(", callers %d", c.callers)
	}
	return text
}

func single(name string, file []byte) benchCase {
	return benchCase{name: name, file: file, batch: 1, threads: 1, callers: 1}
}

// everyLoad returns c at both batch sizes and thread counts, and with two callers on a thread each.
func everyLoad(c benchCase) (cases []benchCase) {
	for _, load := range [][3]int{{1, 1, 1}, {1, 2, 1}, {1, 1, 2}, {64, 1, 1}, {64, 2, 1}, {64, 1, 2}} {
		c.batch, c.threads, c.callers = load[0], load[1], load[2]
		c.gorgonia = len(cases) == 0
		cases = append(cases, c)
	}
	return cases
}

func untrained(c advocacy.Config) ([]byte, error) {
	net, err := advocacy.New(c)
	if err != nil {
		return nil, err
	}
	return export.Untrained("advocacy", c, net.Params())
}

func ownCases(exported string) ([]benchCase, error) {
	paper := advocacy.Paper(10, 1, 28, 28)
	file, err := untrained(paper)
	if exported != "" {
		file, err = os.ReadFile(exported)
	}
	if err != nil {
		return nil, err
	}
	cases := everyLoad(single("advocacy", file))

	judge := advocacy.Paper(10, 10, 28, 28) // as inside the advocacy net, it reads ten channels
	judge.Advocates = 0
	residual := paper
	residual.AdvocateBlocks, residual.JudgeBlocks = 2, 2
	for _, variant := range []struct {
		name   string
		config advocacy.Config
	}{
		{"Judge alone", judge},
		{"advocacy 2 classes", advocacy.Paper(2, 1, 28, 28)},
		{"advocacy 26 classes", advocacy.Paper(26, 1, 28, 28)},
		{"advocacy 7 classes 3×50×62", advocacy.Paper(7, 3, 50, 62)},
		{"advocacy residual", residual},
		{"advocacy 2 classes 76×48 series", advocacy.Paper(2, 76, 48)},
		{"advocacy 5 classes 1×300 series", advocacy.Paper(5, 1, 300)},
	} {
		if file, err = untrained(variant.config); err != nil {
			return nil, err
		}
		cases = append(cases, single(variant.name, file))
	}
	generators, err := generatorCases()
	return append(cases, generators...), err
}

func generatorCases() (cases []benchCase, err error) {
	for _, config := range []generator.Config{{Architecture: generator.Paper, Width: 128}, {Architecture: generator.Set, Width: 128}} {
		net, err := generator.New(config)
		if err != nil {
			return nil, err
		}
		file, err := export.Untrained(generator.Family, config, net.Params())
		if err != nil {
			return nil, err
		}
		c := single(string(config.Architecture)+" generator", file)
		c.gorgonia = true
		many := single(c.name, file)
		many.batch = 64
		cases = append(cases, c, many)
	}
	return cases, nil
}

// usualSizes gives the open axes of some public models the sizes that their makers use, by file name.
var usualSizes = map[string][]int{
	"ppocr_cls":  {48, 192},
	"silero_vad": {576},
	"yunet":      {320, 320},
}

func outsideCases(folder string) (cases []benchCase, err error) {
	if folder == "" {
		return nil, nil
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.onnx"))
	if err != nil || len(paths) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s holds no .onnx file", folder))
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		c := single(strings.TrimSuffix(filepath.Base(path), ".onnx"), file)
		if _, err := infer.Parse(file); errors.Is(err, errors.ErrUnsupported) {
			log.Printf("skipping %s: %v", c.name, err)
			continue
		}
		for prefix, sizes := range usualSizes {
			if strings.HasPrefix(c.name, prefix) {
				c.sizes = sizes
			}
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// inputs returns seeded inputs: floats in 0–1, and 16000 for an integer scalar, which is a sample rate.
// An open axis is the batch if it comes first or is so named; any other is 64 unless c sizes it.
func (c benchCase) inputs(model *infer.Model) map[string]infer.Tensor {
	random := rand.New(rand.NewPCG(3, 4))
	inputs, sizes := map[string]infer.Tensor{}, c.sizes
	for _, info := range model.Inputs() {
		var shape []int
		for axis, d := range info.Shape {
			switch {
			case d.Size >= 0:
				shape = append(shape, d.Size)
			case axis == 0 || d.Name == "batch":
				shape = append(shape, c.batch)
			case len(sizes) > 0:
				shape, sizes = append(shape, sizes[0]), sizes[1:]
			default:
				shape = append(shape, 64)
			}
		}
		t := infer.Zeros(info.Type, shape...)
		for i := range t.Float32s() {
			t.Float32s()[i] = random.Float32()
		}
		if info.Type == infer.Int64 && len(shape) == 0 {
			t.Int64s()[0] = 16000
		}
		inputs[info.Name] = t
	}
	return inputs
}
