package onnxgo_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	onnxgo "github.com/owulveryck/onnx-go"
	"gorgonia.org/tensor"

	"github.com/moot/moot/export"
	"github.com/moot/moot/infer"
	moot "github.com/moot/moot/infer/onnxgo"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/modelzoo/advocacy"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/nn"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func untrained(c advocacy.Config) []byte {
	return must(export.Untrained("advocacy", c, must(advocacy.New(c)).Params()))
}

func randomInputs(model *infer.Model, batch int, seed uint64) map[string]infer.Tensor {
	info := model.Inputs()[0]
	shape := []int{batch}
	for _, d := range info.Shape[1:] {
		shape = append(shape, d.Size)
	}
	x, random := infer.Zeros(infer.Float32, shape...), rand.New(rand.NewPCG(seed, 0))
	for i := range x.Float32s() {
		x.Float32s()[i] = random.Float32()
	}
	return map[string]infer.Tensor{info.Name: x}
}

func networks() map[string][]byte {
	with := func(c advocacy.Config, change func(*advocacy.Config)) []byte {
		change(&c)
		return untrained(c)
	}
	small, series := advocacy.Paper(2, 1, 16, 16), advocacy.Paper(3, 2, 21)
	residual := func(c *advocacy.Config) { c.AdvocateBlocks, c.JudgeBlocks = 2, 2 }
	generatorOf := func(a generator.Architecture) []byte {
		c := generator.Config{Architecture: a, Width: 8}
		return must(export.Untrained(generator.Family, c, must(generator.New(c)).Params()))
	}
	return map[string][]byte{
		"paper generator":   generatorOf(generator.Paper),
		"set generator":     generatorOf(generator.Set),
		"paper":             untrained(advocacy.Paper(10, 1, 28, 28)),
		"colour, odd sides": untrained(advocacy.Paper(3, 3, 18, 15)),
		"series":            untrained(series),
		"short series":      untrained(advocacy.Paper(2, 1, 5)),
		"residual":          with(small, residual),
		"residual series":   with(series, residual),
		"separate, ReLU":    with(small, func(c *advocacy.Config) { c.SeparateEncoders, c.Maps = true, nn.ReLU }),
		"one advocate":      with(small, func(c *advocacy.Config) { c.Advocates = 1 }),
		"Judge alone":       with(small, func(c *advocacy.Config) { c.Advocates = 0 }),
	}
}

func TestEnginesAgreeOverRepeatedCalls(t *testing.T) {
	for name, file := range networks() {
		t.Run(name, func(t *testing.T) {
			native, decoded, gorgonia := must(infer.Parse(file)), must(moot.Parse(file)), must(moot.ParseGorgonia(file))
			for call, batch := range []int{1, 1, 1, 3, 3} {
				inputs := randomInputs(native, batch, uint64(call))
				want := must(native.Run(t.Context(), inputs))
				if gap := evaluate.Difference(must(decoded.Run(t.Context(), inputs)), want); gap != 0 {
					t.Errorf("call %d: through onnx-go the outputs differ by %g", call, gap)
				}
				got, err := gorgonia.Run(t.Context(), inputs)
				if gap := evaluate.Difference(got, want); gap > evaluate.Tolerance {
					t.Errorf("call %d: Gorgonia differs by %g (%v)", call, gap, err)
				}
			}
		})
	}
}

// awkward computes x·x + w, with everything that trips onnx-go's decoder.
func awkward() *build.Graph {
	g := build.New("awkward")
	w := g.Input("w", onnx.Float32, 1) // a weight listed before the input
	g.Initializer(onnx.NewTensor(w, []float32{10}, 1))
	x := g.Input("x", onnx.Float32, "batch", "")
	limit := g.Op("Constant", build.Attrs{"value": onnx.NewTensor("", []float32{100})})
	square := g.Op("Clip", nil, g.Op("Mul", nil, x, x), "", limit)
	g.Declared = []onnx.ValueInfo{{Name: square, Type: onnx.Float32, Shape: []onnx.Dim{{Size: 1 << 40}}}}
	g.Output("y", g.Op("Add", nil, square, w), onnx.Float32, "batch", "")
	return g
}

func ExampleNewBackend() {
	data := onnx.Encode(awkward().Model())

	backend, err := moot.NewBackend(data) // was: backend := gorgonnx.NewGraph()
	if err != nil {
		panic(err)
	}
	model := onnxgo.NewModel(backend)
	if err := model.UnmarshalBinary(data); err != nil {
		panic(err)
	}
	for _, x := range [][]float32{{1, 2}, {3, 4, 50}} {
		if err := errors.Join(model.SetInput(0, tensor.New(tensor.WithShape(1, len(x)), tensor.WithBacking(x))), backend.Run()); err != nil {
			panic(err)
		}
		fmt.Println(must(model.GetOutputTensors())[0].Data())
	}
	// Output:
	// [11 14]
	// [19 26 110]
}

func TestBackendReadsATransposedInput(t *testing.T) {
	data := onnx.Encode(awkward().Model())
	backend := must(moot.NewBackend(data))
	model := onnxgo.NewModel(backend)
	x := tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float32{1, 2, 3, 4}))
	if err := errors.Join(model.UnmarshalBinary(data), x.T(), model.SetInput(0, x), backend.Run()); err != nil {
		t.Fatal(err)
	}
	if got := must(model.GetOutputTensors())[0].Data().([]float32); !slices.Equal(got, []float32{11, 19, 14, 26}) {
		t.Errorf("got %v", got)
	}
}

func TestRefusals(t *testing.T) {
	data := onnx.Encode(awkward().Model())
	with := func(constant *onnx.Tensor) error {
		g := awkward()
		g.Initializer(constant)
		_, err := moot.Parse(onnx.Encode(g.Model()))
		return err
	}
	second := func(_ any, err error) error { return err }
	unset := must(moot.NewBackend(data))
	gorgonia := must(moot.ParseGorgonia(untrained(advocacy.Paper(2, 1, 5))))
	for want, err := range map[string]error{
		"cut short":        second(moot.Parse(data[:len(data)/2])),
		"empty constants":  with(onnx.NewTensor("", []float32{}, 0)),
		"bool constants":   with(onnx.NewTensor("", []bool{true}, 1)),
		"same bytes":       onnxgo.NewModel(must(moot.NewBackend(data))).UnmarshalBinary(untrained(advocacy.Paper(2, 1, 5))),
		"before Run":       must(moot.NewBackend(data)).Run(),
		"has not been set": errors.Join(onnxgo.NewModel(unset).UnmarshalBinary(data), unset.Run()),
		"cannot rewrite":   second(moot.ParseGorgonia(data)),
		"wrong type, shape or length": second(gorgonia.Run(t.Context(),
			map[string]infer.Tensor{"x": infer.Zeros(infer.Float32, 1, 1, 6)})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
