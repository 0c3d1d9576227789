package onnx

import (
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Encode serialises m. Equal models give equal bytes.
// What [Decode] only notes (containers, sparse initializers) is not written.
func Encode(m *Model) []byte {
	var w writer
	w.int(1, m.IRVersion)
	w.optional(2, m.Producer)
	w.bytes(7, encodeGraph(m.Graph))
	// Metadata goes before the operator sets, which a reader requires:
	// a file cut anywhere is then refused, not read without its labels.
	w.entries(14, m.Metadata)
	for _, domain := range slices.Sorted(maps.Keys(m.Opsets)) {
		var opset writer
		opset.strings(1, domain)
		opset.int(2, m.Opsets[domain])
		w.bytes(8, opset)
	}
	return w
}

func (w *writer) entries(number protowire.Number, entries map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		var entry writer
		entry.strings(1, key)
		entry.strings(2, entries[key])
		w.bytes(number, entry)
	}
}

func encodeGraph(g *Graph) (w writer) {
	for _, n := range g.Nodes {
		w.bytes(1, encodeNode(n))
	}
	w.optional(2, g.Name)
	for _, t := range g.Initializers {
		w.bytes(5, encodeTensor(t))
	}
	for _, v := range g.Inputs {
		w.bytes(11, encodeValueInfo(v))
	}
	for _, v := range g.Outputs {
		w.bytes(12, encodeValueInfo(v))
	}
	for _, v := range g.Declared {
		w.bytes(13, encodeValueInfo(v))
	}
	return w
}

func encodeNode(n *Node) (w writer) {
	w.strings(1, n.Inputs...)
	w.strings(2, n.Outputs...)
	w.optional(3, n.Name)
	w.strings(4, n.Op)
	for _, a := range n.Attributes {
		w.bytes(5, encodeAttribute(a))
	}
	w.optional(7, n.Domain)
	return w
}

func encodeAttribute(a Attribute) (w writer) {
	w.strings(1, a.Name)
	switch value := a.Value.(type) {
	case float32:
		w.fixed32(2, math.Float32bits(value))
		w.int(20, kindFloat)
	case int64:
		w.int(3, value)
		w.int(20, kindInt)
	case string:
		w.strings(4, value)
		w.int(20, kindString)
	case *Tensor:
		w.bytes(5, encodeTensor(value))
		w.int(20, kindTensor)
	case *Graph:
		w.bytes(6, encodeGraph(value))
		w.int(20, kindGraph)
	case []float32:
		for _, v := range value {
			w.fixed32(7, math.Float32bits(v))
		}
		w.int(20, kindFloats)
	case []int64:
		for _, v := range value {
			w.int(8, v)
		}
		w.int(20, kindInts)
	case []string:
		w.strings(9, value...)
		w.int(20, kindStrings)
	}
	return w
}

func encodeTensor(t *Tensor) (w writer) {
	for _, d := range t.Dims {
		w.int(1, d)
	}
	w.int(2, int64(t.Type))
	w.optional(8, t.Name)
	if t.External != nil {
		w.entries(13, t.External)
		w.int(14, 1)
	} else {
		w.bytes(9, t.Data)
	}
	return w
}

func encodeValueInfo(v ValueInfo) (w writer) {
	var shape, tensorType, valueType writer
	for _, d := range v.Shape {
		var dim writer
		if d.Size >= 0 {
			dim.int(1, d.Size)
		} else {
			dim.optional(2, d.Name)
		}
		shape.bytes(1, dim)
	}
	tensorType.int(1, int64(v.Type))
	if v.Shape != nil {
		tensorType.bytes(2, shape)
	}
	valueType.bytes(1, tensorType)
	w.strings(1, v.Name)
	w.bytes(2, valueType)
	return w
}
