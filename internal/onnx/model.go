// Package onnx reads and writes the ONNX wire format.
//
// It keeps the fields of onnx.proto that running a model needs, as plain
// structs. It uses protowire, not generated types: those add megabytes to a
// binary, and clash at start-up with the ones that onnx-go registers.
package onnx

// Model is a ModelProto.
type Model struct {
	IRVersion int64
	Opsets    map[string]int64 // by domain; the standard one is ""
	Producer  string
	Graph     *Graph
	Metadata  map[string]string
}

// Graph is a GraphProto.
type Graph struct {
	Name         string
	Nodes        []*Node
	Initializers []*Tensor
	Inputs       []ValueInfo // before IR version 4, initializers are listed here too
	Outputs      []ValueInfo
	Declared     []ValueInfo // value_info: hints about other values
	HasSparse    bool        // it has sparse initializers, which are not decoded
}

// Node is a NodeProto. An omitted optional input or output is "".
type Node struct {
	Name       string
	Op         string
	Domain     string // the standard one is ""
	Inputs     []string
	Outputs    []string
	Attributes []Attribute
}

// Attribute is an AttributeProto. Value is an int64, float32, string, []int64,
// []float32, []string, *Tensor or *Graph, or nil for a kind that is not decoded.
type Attribute struct {
	Name  string
	Value any
}

// Attribute returns the value of the named attribute, or nil.
func (n *Node) Attribute(name string) any {
	for _, a := range n.Attributes {
		if a.Name == name {
			return a.Value
		}
	}
	return nil
}

// ValueInfo is a ValueInfoProto: a graph's input or output.
type ValueInfo struct {
	Name      string
	Type      DataType
	Shape     []Dim  // nil if the rank is unknown, empty for a scalar
	Container string // "sequence", "map", "optional" or "sparse tensor"; "" for a tensor
}

// Dim is one axis of a declared shape.
type Dim struct {
	Size int64  // negative if symbolic or unknown
	Name string // of a symbolic axis
}

// Attribute kinds, as numbered by AttributeProto.AttributeType.
const (
	kindFloat = iota + 1
	kindInt
	kindString
	kindTensor
	kindGraph
	kindFloats
	kindInts
	kindStrings
)
