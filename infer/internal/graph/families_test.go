package graph_test

import (
	"slices"
	"testing"

	"github.com/moot/moot/infer/internal/graph"
	"github.com/moot/moot/infer/internal/ops"
)

func TestFamiliesNameRealOperators(t *testing.T) {
	for _, family := range graph.Families {
		for op := range family {
			if !slices.Contains(ops.Names(), op) {
				t.Errorf("%s is not an operator", op)
			}
		}
	}
}
