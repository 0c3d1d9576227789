package onnxgo

import (
	"context"
	"fmt"
	"slices"
	"sync"

	onnxgo "github.com/owulveryck/onnx-go"
	"github.com/owulveryck/onnx-go/backend/x/gorgonnx"
	"gorgonia.org/tensor"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/basic"
	"github.com/moot/moot/internal/onnx"
)

// Gorgonia is a model on onnx-go's own backend. It shares no arithmetic with
// moot's engine, which makes it a check on that, and it is far slower.
// Concurrent calls take turns.
type Gorgonia struct {
	file    []byte // rewritten for Gorgonia
	inputs  []onnx.ValueInfo
	outputs []onnx.ValueInfo

	mu      sync.Mutex
	batch   int // Gorgonia's first call fixes it; 0 before that
	backend *gorgonnx.Graph
	model   *onnxgo.Model
}

// ParseGorgonia checks a model, and rewrites what Gorgonia lacks or gets wrong.
// It takes the operators of moot's advocacy nets and paper generators, and refuses others.
func ParseGorgonia(data []byte) (*Gorgonia, error) {
	file, err := check(data, nil)
	if err != nil {
		return nil, err
	}
	if file, err = basic.Lower(file); err != nil {
		return nil, err
	}
	for _, v := range slices.Concat(file.Graph.Inputs, file.Graph.Outputs) {
		if !hasPlaceholder(v) {
			return nil, fmt.Errorf("onnx-go cannot allocate the shape declared for %q", v.Name)
		}
	}
	return &Gorgonia{file: onnx.Encode(file), inputs: file.Graph.Inputs, outputs: file.Graph.Outputs}, nil
}

// Run has the contract of [infer.Model.Run], except that it looks at ctx only as it starts.
func (g *Gorgonia) Run(ctx context.Context, inputs map[string]infer.Tensor) (outputs map[string]infer.Tensor, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer func() {
		if reason := recover(); reason != nil {
			outputs, err = nil, fmt.Errorf("gorgonia: %v", reason)
		}
		if err != nil {
			g.batch = 0
		}
	}()
	if err := g.setInputs(inputs); err != nil {
		return nil, err
	}
	if err := g.backend.Run(); err != nil {
		return nil, fmt.Errorf("gorgonia: %w", err)
	}
	results, err := g.model.GetOutputTensors()
	if err != nil {
		return nil, err
	}
	outputs = map[string]infer.Tensor{}
	for i, result := range results {
		if outputs[g.outputs[i].Name], err = fromGorgonia(result.Clone().(tensor.Tensor)); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

func (g *Gorgonia) setInputs(inputs map[string]infer.Tensor) error {
	for i, info := range g.inputs {
		x := inputs[info.Name]
		shape := x.Shape()
		fits := func(n int, d onnx.Dim) bool { return n > 0 && (d.Size < 0 || d.Size == int64(n)) }
		if x.Float32s() == nil || !slices.EqualFunc(shape, info.Shape, fits) || len(x.Float32s()) != tensor.Shape(shape).TotalSize() {
			return fmt.Errorf("%w: %q is missing, or has the wrong type, shape or length", infer.ErrInput, info.Name)
		}
		if i == 0 && shape[0] != g.batch {
			g.batch, g.backend = shape[0], gorgonnx.NewGraph()
			g.model = onnxgo.NewModel(g.backend)
			if err := g.model.UnmarshalBinary(g.file); err != nil {
				return fmt.Errorf("onnx-go: %w", err)
			}
		}
		// Gorgonia may write to its inputs.
		if err := g.model.SetInput(i, toGorgonia(infer.NewTensor(slices.Clone(x.Float32s()), shape...))); err != nil {
			return err
		}
	}
	return nil
}
