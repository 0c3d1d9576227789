package onnxgo

import (
	"fmt"
	"slices"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/onnx"
)

// check decodes a model that infer accepts and that onnx-go can decode without a panic.
func check(data []byte, options []infer.Option) (*onnx.Model, error) {
	if _, err := infer.Parse(data, options...); err != nil {
		return nil, err
	}
	file, err := onnx.Decode(data)
	if err != nil {
		return nil, err
	}
	var beyond []string
	note := func(feature string) {
		if feature = "onnx-go cannot decode " + feature + " (infer.Load can)"; !slices.Contains(beyond, feature) {
			beyond = append(beyond, feature)
		}
	}
	tensors := slices.Clone(file.Graph.Initializers)
	for _, n := range file.Graph.Nodes {
		for _, a := range n.Attributes {
			switch value := a.Value.(type) {
			case *onnx.Tensor:
				tensors = append(tensors, value)
			case *onnx.Graph:
				note("subgraphs")
			}
		}
	}
	for _, t := range tensors {
		switch {
		case !slices.Contains([]onnx.DataType{onnx.Float32, onnx.Float64, onnx.Int32, onnx.Int64}, t.Type):
			note(t.Type.String() + " constants")
		case t.Check() != nil:
			return nil, fmt.Errorf("%w: the data of tensor %q does not fit its shape", infer.ErrMalformed, t.Name)
		case len(t.Data) == 0:
			note("empty constants")
		}
	}
	if beyond != nil {
		return nil, &infer.UnsupportedError{Features: beyond}
	}
	return file, nil
}

// maxPlaceholder bounds the elements of a zero tensor that onnx-go makes for an input or output.
const maxPlaceholder = 1 << 24

// hasPlaceholder reports whether onnx-go may allocate v's declared shape. It
// panics on a size of -1, and would try to allocate whatever a file asks for.
func hasPlaceholder(v onnx.ValueInfo) bool {
	count := int64(1)
	for _, d := range v.Shape {
		if d.Name != "" {
			continue // onnx-go leaves symbolic axes out
		}
		if d.Size <= 0 || d.Size > maxPlaceholder/count {
			return false
		}
		count *= d.Size
	}
	return v.Shape != nil
}
