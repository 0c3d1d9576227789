package testmodel

import (
	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/plan"
	"github.com/moot/moot/internal/onnx"
)

// Graph returns the checked graph of a file that must be sound, with no pass applied.
func Graph(file []byte) *graph.Graph {
	m, err := onnx.Decode(file)
	if err != nil {
		panic(err)
	}
	decoder := graph.Decoder{MaxNesting: onnx.MaxNesting}
	g, err := decoder.Decode(m)
	if err == nil {
		err = plan.Check(g, &decoder.Unsupported)
	}
	if err == nil && decoder.Unsupported.Features != nil {
		err = &decoder.Unsupported
	}
	if err != nil {
		panic(err)
	}
	return g
}
