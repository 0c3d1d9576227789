package infer_test

import (
	"context"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/ops"
	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/infer/internal/testmodel"
	"github.com/moot/moot/internal/onnx"
)

// survive loads and runs any bytes. Every outcome is fine but a panic, whether or not it was caught.
func survive(t *testing.T, file []byte, shape []int) {
	m, err := infer.Parse(file, infer.WithMaxMemory(4<<20), infer.WithThreads(1))
	if err == nil {
		in := inputs{}
		for _, info := range m.Inputs() {
			in[info.Name] = zerosFor(info, shape)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = m.Run(ctx, in)
	}
	if errors.Is(err, infer.ErrInternal) {
		t.Error(err)
	}
}

// zerosFor returns an input of the declared shape if that is small, with free axes from shape or else 2.
func zerosFor(info infer.TensorInfo, shape []int) infer.Tensor {
	var sizes []int
	for i, d := range info.Shape {
		switch {
		case d.Size >= 0:
			sizes = append(sizes, d.Size)
		case i < len(shape):
			sizes = append(sizes, shape[i])
		default:
			sizes = append(sizes, 2)
		}
	}
	if count, ok := tensor.CheckedCount(sizes); !ok || count > 1<<16 {
		return infer.Tensor{}
	}
	return infer.Zeros(info.Type, sizes...)
}

func FuzzParse(f *testing.F) {
	f.Add(nested(2))
	for seed := range uint64(40) {
		if file, _ := testmodel.Random(seed); len(file) < 3000 {
			f.Add(file)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) { survive(t, file, []int{2, 1, 6, 6}) })
}

func FuzzPlan(f *testing.F) {
	f.Add(uint64(1), uint64(1))
	f.Fuzz(surviveDamage)
}

func TestDamagedGraphsNeverPanic(t *testing.T) {
	for seed := range *damagedGraphs {
		surviveDamage(t, seed, seed)
	}
}

var damagedGraphs = flag.Uint64("damaged", 1500, "the number of damaged graphs to try")

// surviveDamage spoils the graph of a valid model, which reaches the passes and planners far more often than spoilt bytes do.
func surviveDamage(t *testing.T, seed, damageSeed uint64) {
	file, example := testmodel.Random(seed)
	if seed%4 == 0 {
		model := testmodel.Models[seed/4%uint64(len(testmodel.Models))]
		file, example = model.Bytes(), model.Example
	}
	m, err := onnx.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(damageSeed, seed))
	for range 1 + r.IntN(2) {
		damage(r, m)
	}
	survive(t, onnx.Encode(m), append([]int{r.IntN(4)}, example...))
}

func damage(r *rand.Rand, m *onnx.Model) {
	g := m.Graph
	if len(g.Nodes) == 0 || len(g.Initializers) == 0 {
		return
	}
	awkward := []int64{0, 1, -1, 2, 3, -5, 7, 1 << 20, 1 << 31, 1 << 40, math.MaxInt64, math.MinInt64}
	number := func() int64 { return awkward[r.IntN(len(awkward))] }
	numbers := func(count int) (list []int64) {
		for range count {
			list = append(list, max(number(), 0)%(1+r.Int64N(4)))
		}
		if count > 0 && r.IntN(2) == 0 {
			list[r.IntN(count)] = number()
		}
		return list
	}
	at := r.IntN(len(g.Nodes))
	n, constant := g.Nodes[at], g.Initializers[r.IntN(len(g.Initializers))]
	switch r.IntN(9) {
	case 0:
		n.Op = ops.Names()[r.IntN(len(ops.Names()))]
	case 1:
		n.Inputs[r.IntN(len(n.Inputs))] = []string{"", "x", constant.Name, g.Nodes[r.IntN(at+1)].Outputs[0]}[r.IntN(4)]
	case 2:
		n.Outputs = [][]string{{"", n.Outputs[0]}, append(n.Outputs, ""), append(n.Outputs, "extra")}[r.IntN(3)]
	case 3:
		m.Opsets[""] = 7 + r.Int64N(21)
	case 4:
		list := numbers(r.IntN(9))
		*constant = *onnx.NewTensor(constant.Name, list, len(list))
	case 5:
		var shape []int
		for range r.IntN(6) {
			shape = append(shape, r.IntN(4))
		}
		*constant = *onnx.NewTensor(constant.Name, testmodel.Noise(1, shape...), shape...)
	case 6:
		g.Inputs[0].Shape = [][]onnx.Dim{nil, {}, g.Inputs[0].Shape[:len(g.Inputs[0].Shape)/2]}[r.IntN(3)]
	default:
		if len(n.Attributes) == 0 {
			return
		}
		switch a := &n.Attributes[r.IntN(len(n.Attributes))]; v := a.Value.(type) {
		case int64:
			a.Value = number()
		case []int64:
			a.Value = numbers(max(len(v)+[]int{0, 0, 0, 1, -1}[r.IntN(5)], 0))
		}
	}
}
