// Package conformance runs ONNX's own test cases through the public API. They come with the onnx
// Python package, in onnx/backend/test/data/node; name that folder in MOOT_ONNX_TESTS.
package conformance

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/kernel"
	"github.com/moot/moot/internal/onnx"
)

const leastPasses = 900

// The tolerances of ONNX's test runner.
const (
	relativeTolerance = 1e-3
	absoluteTolerance = 1e-7
)

// TestNodeCases demands that each case gives the right answer or is refused as unsupported at load.
func TestNodeCases(t *testing.T) {
	root := os.Getenv("MOOT_ONNX_TESTS")
	if root == "" {
		t.Skip("MOOT_ONNX_TESTS does not name ONNX's node tests")
	}
	files, err := filepath.Glob(filepath.Join(root, "*", "model.onnx"))
	if err != nil {
		t.Fatal(err)
	}
	passed, refused := 0, 0
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		model, err := infer.Load(file)
		mayRefuse := err != nil
		if err == nil {
			err = check(t, file, model)
		}
		switch {
		case err == nil:
			passed++
		case mayRefuse && errors.Is(err, errors.ErrUnsupported):
			refused++
		default:
			t.Errorf("%s: %v", name, err)
		}
	}
	t.Logf("%d cases: %d passed, %d refused, %d failed", len(files), passed, refused, len(files)-passed-refused)
	if passed < leastPasses {
		t.Errorf("%d cases passed, want at least %d", passed, leastPasses)
	}
}

func check(t *testing.T, path string, model *infer.Model) error {
	sets, err := filepath.Glob(filepath.Join(filepath.Dir(path), "test_data_set_*"))
	if err != nil || len(sets) == 0 {
		t.Fatalf("%s has no data: %v", path, err)
	}
	for _, set := range sets {
		c := testCase{t, read(t, path, onnx.Decode), readTensors(t, set, "input"), readTensors(t, set, "output")}
		if err := c.check(model); err != nil {
			return err
		}
	}
	return nil
}

type testCase struct {
	t            *testing.T
	file         *onnx.Model
	inputs, want []*onnx.Tensor
}

// check runs a case twice, and on every kernel set, for the same bits each time. It then turns the
// inputs into initializers, as real models have them: all but the first, and then all.
func (c testCase) check(model *infer.Model) error {
	first, err := c.run(model)
	if err != nil {
		return err
	}
	second, err := c.run(model)
	if err != nil || second != first {
		return errors.Join(errors.New("the second run differs"), err)
	}
	for _, name := range kernel.Names()[1:] {
		restore := kernel.Use(name)
		other, err := c.runWithInputs(len(c.inputs))
		restore()
		if err != nil || other != first {
			return errors.Join(fmt.Errorf("the %s kernels differ", name), err)
		}
	}
	for kept := range min(len(c.inputs), 2) {
		if _, err := c.runWithInputs(kept); err != nil {
			return fmt.Errorf("with initializers from input %d on: %s", kept, err.Error()) // Not a refusal.
		}
	}
	return nil
}

// runWithInputs loads the model with only its first few inputs left as such, and runs it.
func (c testCase) runWithInputs(kept int) (string, error) {
	file, g := *c.file, *c.file.Graph
	file.Graph, g.Inputs, g.Initializers = &g, g.Inputs[:kept], slices.Clone(g.Initializers)
	for i, x := range c.inputs[kept:] {
		x.Name = c.file.Graph.Inputs[kept+i].Name
		g.Initializers = append(g.Initializers, x)
	}
	model, err := infer.Parse(onnx.Encode(&file))
	if err != nil {
		return "", err
	}
	return c.run(model)
}

// run compares the model's outputs with the expected ones, and returns them as exact text.
func (c testCase) run(model *infer.Model) (string, error) {
	inputs := map[string]infer.Tensor{}
	for i, info := range model.Inputs() {
		inputs[info.Name] = convert(c.t, c.inputs[i])
	}
	outputs, err := model.Run(c.t.Context(), inputs)
	if err != nil {
		return "", err
	}
	text := ""
	for i, info := range model.Outputs() {
		if err := compare(outputs[info.Name], convert(c.t, c.want[i])); err != nil {
			return "", fmt.Errorf("output %s: %w", info.Name, err)
		}
		text += fmt.Sprint(outputs[info.Name].Data())
	}
	return text, nil
}

func compare(got, want infer.Tensor) error {
	if got.Type() != want.Type() || !slices.Equal(got.Shape(), want.Shape()) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	gotData, wantData := reflect.ValueOf(got.Data()), reflect.ValueOf(want.Data())
	for i := range wantData.Len() {
		g, w := gotData.Index(i), wantData.Index(i)
		if !g.Equal(w) && (!g.CanFloat() || !near(g.Float(), w.Float())) {
			return fmt.Errorf("element %d is %v, want %v", i, g, w)
		}
	}
	return nil
}

func near(got, want float64) bool {
	if math.IsNaN(want) {
		return math.IsNaN(got)
	}
	return !math.IsInf(want, 0) && math.Abs(got-want) <= absoluteTolerance+relativeTolerance*math.Abs(want)
}

func read[T any](t *testing.T, path string, decode func([]byte) (T, error)) T {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	value, err := decode(data)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return value
}

func readTensors(t *testing.T, folder, stem string) (tensors []*onnx.Tensor) {
	for {
		path := filepath.Join(folder, fmt.Sprintf("%s_%d.pb", stem, len(tensors)))
		if _, err := os.Stat(path); err != nil {
			return tensors
		}
		tensors = append(tensors, read(t, path, onnx.DecodeTensor))
	}
}

func convert(t *testing.T, x *onnx.Tensor) infer.Tensor {
	return map[onnx.DataType]func(*testing.T, *onnx.Tensor) infer.Tensor{
		onnx.Float32: typed[float32], onnx.Float64: typed[float64], onnx.Int64: typed[int64], onnx.Int32: typed[int32],
		onnx.Int8: typed[int8], onnx.Uint8: typed[uint8], onnx.Bool: typed[bool],
	}[x.Type](t, x)
}

func typed[T infer.Element](t *testing.T, x *onnx.Tensor) infer.Tensor {
	values, err := onnx.Values[T](x)
	if err != nil {
		t.Fatal(err)
	}
	shape := make([]int, len(x.Dims))
	for i, n := range x.Dims {
		shape[i] = int(n)
	}
	return infer.NewTensor(values, shape...)
}
