package infer_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

func TestMalformedModelsNameTheirFault(t *testing.T) {
	image := func(build func(n *testmodel.Net, x string) string) []byte { return chain(build, 1, 1, 4, 4) }
	node := func(n *testmodel.Net, in, out string) string {
		n.Nodes = append(n.Nodes, &onnx.Node{Op: "Neg", Inputs: []string{in}, Outputs: []string{out}})
		return out
	}
	constant := func(dims ...int64) []byte {
		return image(func(n *testmodel.Net, _ string) string {
			return n.Initializer(&onnx.Tensor{Type: onnx.Float32, Dims: dims, Data: make([]byte, 4)})
		})
	}
	whole := testmodel.Advocacy.Bytes()
	for words, file := range map[string][]byte{
		"empty":                     nil,
		"cut short":                 whole[:len(whole)/2],
		"Git LFS":                   []byte("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"),
		"cycle":                     image(func(n *testmodel.Net, _ string) string { return node(n, node(n, "b", "a"), "b") }),
		`its input "nowhere"`:       image(func(n *testmodel.Net, _ string) string { return n.Do("Neg", "nowhere") }),
		`output "nowhere"`:          image(func(*testmodel.Net, string) string { return "nowhere" }),
		`"x" is defined twice`:      image(func(n *testmodel.Net, x string) string { return node(n, x, x) }),
		"input 1 is missing":        image(func(n *testmodel.Net, x string) string { return n.Do("Add", x) }),
		"attribute axis is float32": image(func(n *testmodel.Net, x string) string { return n.Op("Softmax", attrs{"axis": 1.5}, x) }),
		"strides":                   image(func(n *testmodel.Net, x string) string { return n.Conv(x, 1, 1, attrs{"strides": []int{0, 1}}, 1, 1) }),
		"computed as int64":         image(func(n *testmodel.Net, x string) string { return n.Do("Shape", x) }),
		"impossible dimensions [":   constant(1<<40, 1<<40),
		"impossible dimensions [-3": constant(-3),
		"holds 4 bytes":             constant(1 << 34),
		`"x" has impossible`:        chain(func(_ *testmodel.Net, x string) string { return x }, 1<<40, 1<<40),
	} {
		_, err := infer.Parse(file)
		wantError(t, err, infer.ErrMalformed, words)
	}
}

func TestEveryPrefixIsRefused(t *testing.T) {
	file := chain(func(n *testmodel.Net, x string) string { return n.Dense(x, 2, 3) }, 1, 2)
	for length := range file {
		_, err := infer.Parse(file[:length])
		wantError(t, err, infer.ErrMalformed, "")
	}
}

func TestEverythingUnsupportedIsListedAtOnce(t *testing.T) {
	_, err := infer.Parse(chain(func(n *testmodel.Net, x string) string {
		n.Input("words", 8, 1)
		n.Initializer(&onnx.Tensor{Type: 10, Data: make([]byte, 2)})
		n.Do("Sigmoid", n.Ints(1))
		y := n.Op("Relu", attrs{"colour": 1}, n.Do("Levitate", n.Do("Levitate", x)))
		n.Nodes = append(n.Nodes, &onnx.Node{Op: "Resize", Domain: "com.example", Inputs: []string{y}, Outputs: []string{"z"}})
		return n.Op("Conv", attrs{"moot.min": 0.0}, "z", n.Weights(1, 1, 1, 1))
	}, 1))
	want := []string{
		"Conv with attribute moot.min", "Relu with attribute colour", "Sigmoid with input 0 of type int64",
		"constant of type float16", "input of type string", "operator Levitate", "operator com.example.Resize",
	}
	got, ok := errors.AsType[*infer.UnsupportedError](err)
	if !ok || !slices.Equal(got.Features, want) || !errors.Is(err, errors.ErrUnsupported) || errors.Is(err, infer.ErrMalformed) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestOpsetOutOfRange(t *testing.T) {
	for _, opset := range []int64{6, 99} {
		_, err := infer.Parse(chain(func(n *testmodel.Net, x string) string { n.Opset = opset; return n.Do("Neg", x) }, 1))
		wantError(t, err, errors.ErrUnsupported, "opset")
	}
}

func TestOddButValidModels(t *testing.T) {
	n := testmodel.New()
	x := n.Input("x", onnx.Float32, -1) // as some exporters write a free axis
	bias := n.Input(n.Scalar(10), onnx.Float32)
	y := n.Op("Concat", attrs{"axis": 0}, n.Do("Add", x, bias, ""), n.Weights(1, 0))
	slices.Reverse(n.Nodes)
	file := n.Bytes(y)
	m := mustParse(t, file)
	clear(file)
	if got := m.Inputs(); len(got) != 1 || got[0].String() != "x: float32[?]" {
		t.Errorf("inputs are %v", got)
	}
	if got := mustRun(t, m, infer.NewTensor([]float32{1, 2}, 2))[0]; !slices.Equal(got.Float32s(), []float32{11, 12}) {
		t.Errorf("got %v", got)
	}
	if got := mustRun(t, m, noise(0))[0]; !slices.Equal(got.Shape(), []int{0}) {
		t.Errorf("got %v for an empty input", got)
	}
}

func nested(depth int) []byte {
	return chain(func(n *testmodel.Net, x string) string {
		yes := build.Const(n.Graph, []bool{true})
		plain := &onnx.Graph{Outputs: []onnx.ValueInfo{{Name: x}}}
		then := plain
		for range depth - 1 {
			g := build.New("inner")
			g.Output("y", g.Op("If", attrs{"then_branch": then, "else_branch": plain}, yes), onnx.Float32)
			then = &g.Graph
		}
		return n.Op("If", attrs{"then_branch": then, "else_branch": plain}, yes)
	}, 1)
}

// Load computes on the weights where they lie in the file's bytes, at any alignment. Parse must leave its argument alone.
func TestLoadAndParseAgree(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.onnx")
	for _, model := range testmodel.Models {
		file, x := model.Bytes(), noise(model.Shape(2)...)
		want := mustRun(t, mustParse(t, file), x)
		if !slices.Equal(file, model.Bytes()) {
			t.Errorf("%s: Parse changed the file", model.Name)
		}
		mustWrite(t, path, file)
		m, err := infer.Load(path)
		if err != nil || !sameTensors(mustRun(t, m, x), want) {
			t.Errorf("%s: Load differs from Parse; error %v", model.Name, err)
		}
	}
}

func TestLoadLimits(t *testing.T) {
	file := nested(3)
	path := filepath.Join(t.TempDir(), "model.onnx")
	mustWrite(t, path, file)
	m, err := infer.Load(path, infer.WithMaxNesting(3), infer.WithMaxModelSize(len(file)))
	if err != nil || !sameTensors(mustRun(t, m, noise(1)), []infer.Tensor{noise(1)}) {
		t.Fatalf("at the limits: %v", err)
	}
	_, err = infer.Load(path, infer.WithMaxModelSize(len(file)-1))
	wantError(t, err, infer.ErrLimit, "WithMaxModelSize")
	_, err = infer.Parse(file, infer.WithMaxModelSize(len(file)-1))
	wantError(t, err, infer.ErrLimit, "WithMaxModelSize")
	_, err = infer.Parse(file, infer.WithMaxNesting(2))
	wantError(t, err, infer.ErrLimit, "WithMaxNesting")
	_, err = infer.Parse(nested(infer.DefaultMaxNesting + 1))
	wantError(t, err, infer.ErrLimit, "WithMaxNesting")
	_, err = infer.Load(path + ".missing")
	wantError(t, err, fs.ErrNotExist, "model.onnx.missing")

	shared := chain(func(n *testmodel.Net, x string) string {
		weights := n.Weights(1, 100, 100)
		for range 100 {
			x = n.Do("MatMul", x, weights)
		}
		return x
	}, 1, 100)
	_, err = infer.Parse(shared, infer.WithMaxModelSize(1<<20), infer.WithMaxMemory(1<<20))
	wantError(t, err, infer.ErrLimit, "once for each use")
}

func mustWrite(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestExternalData(t *testing.T) {
	outer := t.TempDir()
	folder, secret := filepath.Join(outer, "model"), filepath.Join(outer, "outside.bin")
	data := onnx.NewTensor("", []float32{9, 10, 20}, 3).Data
	mustWrite(t, filepath.Join(folder, "sub", "weights.bin"), data)
	mustWrite(t, secret, data)
	file := func(where map[string]string) []byte {
		return chain(func(n *testmodel.Net, x string) string {
			return n.Do("Add", x, n.Initializer(&onnx.Tensor{Type: onnx.Float32, Dims: []int64{2}, External: where}))
		}, 2)
	}
	load := func(location, offset string, options ...infer.Option) (*infer.Model, error) {
		path := filepath.Join(folder, "model.onnx")
		mustWrite(t, path, file(map[string]string{"location": location, "offset": offset, "length": "8"}))
		return infer.Load(path, options...)
	}

	m, err := load("sub/weights.bin", "4")
	if err != nil {
		t.Fatal(err)
	}
	if got := mustRun(t, m, infer.NewTensor([]float32{1, 2}, 2))[0]; !slices.Equal(got.Float32s(), []float32{11, 22}) {
		t.Errorf("got %v", got)
	}
	size := len(file(map[string]string{"location": "sub/weights.bin", "offset": "4", "length": "8"}))
	_, err = load("sub/weights.bin", "4", infer.WithMaxModelSize(size+7))
	wantError(t, err, infer.ErrLimit, "WithMaxModelSize")

	for _, c := range []struct{ location, offset, words string }{
		{"../outside.bin", "0", "not inside"},
		{secret, "0", "not inside"},
		{"sub", "0", "not a regular file"},
		{"sub/weights.bin", "8", "cut short"},
		{"sub/weights.bin", "-4", "impossible offset"},
	} {
		_, err := load(c.location, c.offset)
		wantError(t, err, infer.ErrMalformed, c.words)
	}
	_, err = load("absent.bin", "0")
	wantError(t, err, fs.ErrNotExist, "absent.bin")
	if os.Symlink("../outside.bin", filepath.Join(folder, "link.bin")) == nil {
		if _, err := load("link.bin", "0"); err == nil {
			t.Error("followed a link out of the folder")
		}
	}
	_, err = infer.Parse(file(map[string]string{"location": "sub/weights.bin"}))
	wantError(t, err, errors.ErrUnsupported, "use Load")
}

func TestSummaryAndProfile(t *testing.T) {
	m := mustParse(t, chain(func(n *testmodel.Net, x string) string {
		return n.Pool("MaxPool", n.Do("Relu", n.Conv(x, 2, 4, nil, 1, 1)), 3, 3)
	}, 1, 2, 6, 6))
	s := m.Summary()
	if s.Opset != build.Opset || s.Parameters != 12 || len(s.Operators) != 3 || len(s.Declined) != 1 || s.Declined[0].Pass != "fuse epilogue" {
		t.Errorf("summary is %+v", s)
	}
	p, err := m.Profile(t.Context(), inputs{"x": noise(1, 2, 6, 6)}, 3)
	if err != nil || len(p.Steps) < 2 || p.Steps[0].Op != "Conv+Relu" || p.Steps[0].FLOPs != 2*2*4*36 {
		t.Errorf("profile is %+v, %v", p, err)
	}
}
