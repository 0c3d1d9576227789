package graph

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// String gives the axis's size, or its name, or "?".
func (d Dim) String() string {
	switch {
	case d.Size >= 0:
		return strconv.Itoa(d.Size)
	case d.Name != "":
		return d.Name
	default:
		return "?"
	}
}

// String prints the graph one node to a line, as in "v1 = Conv(v0, float32[8 1 3 3]) group=1".
func (g *Graph) String() string {
	p := printer{names: map[*Value]string{}}
	p.graph(g, "")
	return p.String()
}

type printer struct {
	strings.Builder
	names map[*Value]string
}

func (p *printer) graph(g *Graph, indent string) {
	if len(g.Inputs) > 0 {
		fmt.Fprintf(p, "%sinput %s\n", indent, p.list(g.Inputs))
	}
	for _, n := range g.Nodes {
		fmt.Fprintf(p, "%s%s = %s(%s)", indent, p.list(n.Out), n.Op, p.list(n.In))
		for _, name := range slices.Sorted(maps.Keys(n.Attrs)) {
			if _, ok := n.Attrs[name].(*Graph); !ok {
				fmt.Fprintf(p, " %s=%v", name, n.Attrs[name])
			}
		}
		p.WriteByte('\n')
		for _, sub := range n.Subgraphs() {
			p.graph(sub, indent+"  ")
		}
	}
	fmt.Fprintf(p, "%sreturn %s\n", indent, p.list(g.Outputs))
}

func (p *printer) list(values []*Value) string {
	words := make([]string, len(values))
	for i, v := range values {
		switch {
		case v == nil:
			words[i] = "_"
		case v.Const != nil:
			words[i] = v.Const.String()
		default:
			if p.names[v] == "" {
				p.names[v] = "v" + strconv.Itoa(len(p.names))
			}
			words[i] = p.names[v]
		}
	}
	return strings.Join(words, ", ")
}
