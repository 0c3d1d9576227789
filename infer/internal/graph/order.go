package graph

import "fmt"

// Sort orders g's nodes so that each comes after those whose outputs it reads,
// moving as few as it can. It fails on a cycle.
func (g *Graph) Sort() error {
	producer := make(map[*Value]int, len(g.Nodes))
	for i, n := range g.Nodes {
		for _, v := range n.Out {
			producer[v] = i
		}
	}
	const (
		unseen = iota
		waiting
		placed
	)
	state := make([]uint8, len(g.Nodes))
	sorted := make([]*Node, 0, len(g.Nodes))
	// The search keeps its own stack, since a file may hold a chain of any length.
	var stack []int
	var cycle *Value
	push := func(v *Value) {
		if i, ok := producer[v]; ok && state[i] == unseen {
			stack = append(stack, i)
		} else if ok && state[i] == waiting {
			cycle = v
		}
	}
	for first := range g.Nodes {
		for stack = append(stack, first); len(stack) > 0; {
			i := stack[len(stack)-1]
			if state[i] == unseen {
				state[i] = waiting
				if g.Nodes[i].Reads(push); cycle != nil {
					return fmt.Errorf("its graph has a cycle through %q", cycle.Name)
				}
				continue
			}
			if state[i] == waiting {
				state[i], sorted = placed, append(sorted, g.Nodes[i])
			}
			stack = stack[:len(stack)-1]
		}
	}
	g.Nodes = sorted
	return nil
}

// Verify checks that each value is defined once, and before it is read.
func (g *Graph) Verify() error { return g.verify(make(map[*Value]bool, len(g.Nodes))) }

func (g *Graph) verify(defined map[*Value]bool) error {
	undefined := func(values []*Value) error {
		for _, v := range values {
			if v != nil && v.Const == nil && !defined[v] {
				return fmt.Errorf("%q is read before it is defined", v.Name)
			}
		}
		return nil
	}
	for _, v := range g.Inputs {
		defined[v] = true
	}
	for _, n := range g.Nodes {
		if err := undefined(n.In); err != nil {
			return fmt.Errorf("%s: %w", n.Label(), err)
		}
		for _, sub := range n.Subgraphs() {
			if err := sub.verify(defined); err != nil {
				return err
			}
		}
		for _, v := range n.Out {
			if v != nil && (defined[v] || v.Const != nil) {
				return fmt.Errorf("%s: %q is defined twice", n.Label(), v.Name)
			}
			defined[v] = true
		}
	}
	return undefined(g.Outputs)
}
