package graph

import (
	"fmt"
	"strings"

	"github.com/moot/moot/infer/internal/tensor"
	"github.com/moot/moot/internal/onnx"
)

// OldestOpset is the first operator set with today's broadcasting.
const OldestOpset = 7

// InternalPrefix starts the name of an attribute or step that the engine may write but a file may not.
const InternalPrefix = "moot."

// A Decoder turns a decoded file into a Graph.
type Decoder struct {
	MaxNesting int
	// OwnsFile lets the graph keep, and passes change, the bytes that the model was decoded from.
	// Touching fresh memory is most of the time of a first load.
	OwnsFile bool
	// External returns the bytes of a tensor that is stored outside the file.
	External func(t *onnx.Tensor) ([]byte, error)
	// Unsupported collects what the file format allows but a Graph cannot hold.
	Unsupported UnsupportedError

	opset int
}

// A scope gives the values that a graph's nodes may name.
type scope struct {
	values map[string]*Value
	outer  *scope
	depth  int
}

func (s *scope) find(name string) *Value {
	for ; s != nil; s = s.outer {
		if v := s.values[name]; v != nil {
			return v
		}
	}
	return nil
}

func (s *scope) define(v *Value) error {
	if s.values[v.Name] != nil {
		return fmt.Errorf("%q is defined twice", v.Name)
	}
	s.values[v.Name] = v
	return nil
}

// Decode returns m's graph, which shares no memory with m unless d.OwnsFile.
func (d *Decoder) Decode(m *onnx.Model) (*Graph, error) {
	d.opset = LatestOpset
	if opset, ok := m.Opsets[""]; ok && opset >= OldestOpset && opset <= LatestOpset {
		d.opset = int(opset)
	} else if ok {
		d.Unsupported.Add(fmt.Sprintf("opset %d (supported: %d to %d)", opset, OldestOpset, LatestOpset))
	} else if usesStandardDomain(m.Graph) {
		return nil, fmt.Errorf("it names no version of the standard operator set")
	}
	if len(m.Graph.Outputs) == 0 {
		return nil, fmt.Errorf("its graph has no outputs")
	}
	return d.graph(m.Graph, &scope{depth: -1})
}

func usesStandardDomain(g *onnx.Graph) bool {
	for _, n := range g.Nodes {
		if n.Domain == "" {
			return true
		}
	}
	return false
}

func (d *Decoder) graph(from *onnx.Graph, outer *scope) (*Graph, error) {
	s := &scope{make(map[string]*Value, len(from.Nodes)+len(from.Initializers)), outer, outer.depth + 1}
	if s.depth > d.MaxNesting {
		return nil, fmt.Errorf("%w: graphs nest more than %d deep (see WithMaxNesting)", ErrLimit, d.MaxNesting)
	}
	if from.HasSparse {
		// The names that they define are unknown, so the rest of the graph cannot be read.
		d.Unsupported.Add("sparse initializers")
		return nil, &d.Unsupported
	}
	g := &Graph{}
	if err := d.sources(g, from, s); err != nil {
		return nil, err
	}
	// Every output is defined before any input is looked up, since nodes may come in any order.
	for _, n := range from.Nodes {
		node, err := d.declare(n, s)
		if err != nil {
			return nil, err
		}
		g.Nodes = append(g.Nodes, node)
	}
	for i, n := range from.Nodes {
		if err := d.connect(g.Nodes[i], n, s); err != nil {
			return nil, fmt.Errorf("%s: %w", g.Nodes[i].Label(), err)
		}
	}
	for _, info := range from.Outputs {
		v := s.find(info.Name)
		if v == nil {
			return nil, fmt.Errorf("nothing computes output %q", info.Name)
		}
		d.checkType("output", info)
		g.Outputs = append(g.Outputs, v)
	}
	return g, g.Sort()
}

// sources defines the initializers and inputs. An input that has an initializer is a constant.
func (d *Decoder) sources(g *Graph, from *onnx.Graph, s *scope) error {
	for _, initializer := range from.Initializers {
		t, err := d.tensor(initializer)
		if err != nil {
			return err
		}
		v := &Value{Name: initializer.Name}
		if t.Type.Size() > 0 {
			v = NewConst(initializer.Name, t)
		}
		if err := s.define(v); err != nil {
			return err
		}
	}
	initialized := make(map[string]bool, len(from.Initializers))
	for _, initializer := range from.Initializers {
		initialized[initializer.Name] = true
	}
	for _, info := range from.Inputs {
		if initialized[info.Name] {
			continue
		}
		v := &Value{Name: info.Name, Dims: Dims(info)}
		if d.checkType("input", info) {
			v.Type = info.Type
		}
		if v.Type == tensor.Undefined && info.Type == tensor.Undefined && info.Container == "" && s.depth == 0 {
			return fmt.Errorf("input %q has no type", info.Name)
		}
		if _, ok := tensor.CheckedCount(SmallestShape(v.Dims)); !ok {
			return fmt.Errorf("input %q has impossible dimensions %v", info.Name, v.Dims)
		}
		if err := s.define(v); err != nil {
			return err
		}
		g.Inputs = append(g.Inputs, v)
	}
	return nil
}

// Dims returns a declared shape, or nil if the rank is unknown.
func Dims(info onnx.ValueInfo) []Dim {
	if info.Shape == nil {
		return nil
	}
	dims := make([]Dim, len(info.Shape))
	for i, d := range info.Shape {
		dims[i] = Dim{max(int(d.Size), -1), d.Name}
	}
	return dims
}

// SmallestShape returns dims with 1 for each free axis.
func SmallestShape(dims []Dim) []int {
	shape := make([]int, len(dims))
	for i, d := range dims {
		if shape[i] = d.Size; d.Size < 0 {
			shape[i] = 1
		}
	}
	return shape
}

func (d *Decoder) checkType(role string, info onnx.ValueInfo) bool {
	switch {
	case info.Container != "":
		d.Unsupported.Add(fmt.Sprintf("%s of type %s", role, info.Container))
	case info.Type != tensor.Undefined && info.Type.Size() == 0:
		d.Unsupported.Add(fmt.Sprintf("%s of type %v", role, info.Type))
	default:
		return true
	}
	return false
}

func (d *Decoder) declare(n *onnx.Node, s *scope) (*Node, error) {
	node := &Node{Op: n.Op, Name: n.Name, Opset: d.opset, Out: make([]*Value, len(n.Outputs))}
	if n.Domain != "" {
		node.Op = n.Domain + "." + n.Op
	}
	for i, name := range n.Outputs {
		if name == "" {
			continue
		}
		if node.Name == "" {
			node.Name = name
		}
		node.Out[i] = &Value{Name: name}
		if err := s.define(node.Out[i]); err != nil {
			return nil, err
		}
	}
	if len(n.Outputs) == 0 {
		return nil, fmt.Errorf("%s has no outputs", node.Label())
	}
	return node, nil
}

func (d *Decoder) connect(node *Node, n *onnx.Node, s *scope) error {
	names := n.Inputs
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	node.In = make([]*Value, len(names))
	for i, name := range names {
		if name == "" {
			continue
		}
		if node.In[i] = s.find(name); node.In[i] == nil {
			return fmt.Errorf("nothing computes its input %q", name)
		}
	}
	if len(n.Attributes) > 0 {
		node.Attrs = make(Attrs, len(n.Attributes))
	}
	for _, a := range n.Attributes {
		if a.Value == nil || strings.HasPrefix(a.Name, InternalPrefix) {
			d.Unsupported.Add(fmt.Sprintf("%s with attribute %s", node.Op, a.Name))
			continue
		}
		if node.Attrs[a.Name] != nil {
			return fmt.Errorf("attribute %s is given twice", a.Name)
		}
		value, err := d.attribute(a.Value, s)
		if err != nil {
			return err
		}
		node.Attrs[a.Name] = value
	}
	return nil
}

func (d *Decoder) attribute(value any, s *scope) (any, error) {
	switch v := value.(type) {
	case int64:
		return int(v), nil
	case []int64:
		return tensor.Of(v, len(v)).Ints(), nil
	case *onnx.Tensor:
		return d.tensor(v)
	case *onnx.Graph:
		return d.graph(v, s)
	default:
		return v, nil
	}
}
