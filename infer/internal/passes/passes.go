// Package passes rewrites a graph into one that computes the same outputs faster.
package passes

import "github.com/moot/moot/infer/internal/graph"

// Declined is a fusion that almost applied.
type Declined struct{ Pass, Node, Reason string }

// Run simplifies a checked graph.
func Run(*graph.Graph, int) ([]Declined, error) { return nil, nil }
