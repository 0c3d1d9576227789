package export

import (
	"fmt"
	"slices"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/nn"
)

// recorder implements [nn.Layers] by adding ONNX nodes to a graph.
type recorder struct {
	graph   *build.Graph
	weights runfolder.Tensors
	added   map[string]bool
	err     error // the first parameter that the weights lack
}

// value is the recorder's [nn.Tensor].
type value struct {
	name string
	rank int
}

func newRecorder(name string, weights runfolder.Tensors) *recorder {
	return &recorder{graph: build.New(name), weights: weights, added: map[string]bool{}}
}

// input declares a float32 input with a symbolic batch, given one example's shape.
func (r *recorder) input(name string, shape ...int) nn.Tensor {
	return value{r.graph.Input(name, onnx.Float32, batched(shape)...), len(shape) + 1}
}

// output is the counterpart of input.
func (r *recorder) output(name string, x nn.Tensor, shape ...int) {
	r.graph.Output(name, x.(value).name, onnx.Float32, batched(shape)...)
}

func batched(shape []int) []any {
	axes := []any{"batch"}
	for _, n := range shape {
		axes = append(axes, n)
	}
	return axes
}

// param adds p's weights as an initializer, once, and returns its name.
func (r *recorder) param(p nn.Param) string {
	weight, ok := r.weights[p.Name]
	if (!ok || !slices.Equal(weight.Shape, p.Shape)) && r.err == nil {
		r.err = fmt.Errorf("the run has no weights %s of shape %v", p.Name, p.Shape)
	}
	if !r.added[p.Name] {
		r.added[p.Name] = true
		r.graph.Initializer(onnx.NewTensor(p.Name, weight.Data, weight.Shape...))
	}
	return p.Name
}

func (r *recorder) params(layer nn.Layer) (names []string) {
	for _, p := range layer.Params() {
		names = append(names, r.param(p))
	}
	return names
}

// op records a node whose output has the rank of its first input, x.
func (r *recorder) op(op string, attrs build.Attrs, x nn.Tensor, others ...string) value {
	in := x.(value)
	return value{r.graph.Op(op, attrs, append([]string{in.name}, others...)...), in.rank}
}

func repeat(n, times int) []int { return slices.Repeat([]int{n}, times) }

func (r *recorder) Conv(x nn.Tensor, c nn.Conv) nn.Tensor {
	op := "Conv"
	if c.Transposed {
		op = "ConvTranspose"
	}
	return r.op(op, build.Attrs{
		"kernel_shape": repeat(c.Kernel, c.Dims),
		"strides":      repeat(c.Stride, c.Dims),
		"pads":         repeat(c.Pad, 2*c.Dims),
	}, x, r.params(c)...)
}

func (r *recorder) BatchNorm(x nn.Tensor, b nn.BatchNorm) nn.Tensor {
	return r.op("BatchNormalization", build.Attrs{"epsilon": nn.BatchNormEpsilon}, x, r.params(b)...)
}

func (r *recorder) Linear(x nn.Tensor, d nn.Linear) nn.Tensor {
	if x.(value).rank == 2 {
		return r.op("Gemm", build.Attrs{"transB": 1}, x, r.params(d)...)
	}
	weight := r.graph.Op("Transpose", build.Attrs{"perm": []int{1, 0}}, r.param(d.Weight()))
	return r.op("Add", nil, r.op("MatMul", nil, x, weight), r.param(d.Bias()))
}

func (r *recorder) MaxPool(x nn.Tensor, p nn.MaxPool) nn.Tensor {
	return r.op("MaxPool", build.Attrs{"kernel_shape": repeat(2, p.Dims), "strides": repeat(2, p.Dims)}, x)
}

func (r *recorder) Dropout(x nn.Tensor, _ nn.Dropout) nn.Tensor { return x }

var activations = map[nn.Activation]string{nn.ReLU: "Relu", nn.Sigmoid: "Sigmoid", nn.Softplus: "Softplus"}

func (r *recorder) Activate(x nn.Tensor, f nn.Activation) nn.Tensor {
	if f == nn.Softmax {
		return r.op("Softmax", build.Attrs{"axis": x.(value).rank - 1}, x)
	}
	op, known := activations[f]
	if !known {
		panic(fmt.Sprintf("no operator for the activation %q", f))
	}
	return r.op(op, nil, x)
}

func (r *recorder) Reshape(x nn.Tensor, shape ...int) nn.Tensor {
	const keepBatch = 0
	y := r.op("Reshape", nil, x, r.graph.Ints(append([]int{keepBatch}, shape...)...))
	return value{y.name, len(shape) + 1}
}

func (r *recorder) Pad(x nn.Tensor, after ...int) nn.Tensor {
	pads := append(repeat(0, 2*x.(value).rank-len(after)), after...) // every axis's start, then every axis's end
	return r.op("Pad", nil, x, r.graph.Ints(pads...))
}

func (r *recorder) Crop(x nn.Tensor, sides ...int) nn.Tensor {
	axes := make([]int, len(sides))
	for i := range axes {
		axes[i] = i + 2
	}
	return r.op("Slice", nil, x, r.graph.Ints(repeat(0, len(sides))...), r.graph.Ints(sides...), r.graph.Ints(axes...))
}

func (r *recorder) Concat(xs ...nn.Tensor) nn.Tensor {
	var others []string
	for _, x := range xs[1:] {
		others = append(others, x.(value).name)
	}
	return r.op("Concat", build.Attrs{"axis": 1}, xs[0], others...)
}

func (r *recorder) Mean(x nn.Tensor, axis int) nn.Tensor {
	y := r.op("ReduceMean", build.Attrs{"axes": []int{axis}, "keepdims": 0}, x)
	return value{y.name, y.rank - 1}
}

func (r *recorder) Add(a, b nn.Tensor) nn.Tensor { return r.op("Add", nil, a, b.(value).name) }
func (r *recorder) Mul(a, b nn.Tensor) nn.Tensor { return r.op("Mul", nil, a, b.(value).name) }
