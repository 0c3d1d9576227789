package onnx

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers, here and in encode.go, are those of onnx.proto at IR version 13.

// Decode parses a ModelProto. Tensors in the result may alias data.
// An error's text completes the sentence "malformed model: ".
func Decode(data []byte) (*Model, error) {
	switch {
	case len(data) == 0:
		return nil, errors.New("it is empty")
	case bytes.HasPrefix(data, []byte("version https://git-lfs")):
		return nil, errors.New("it is a Git LFS pointer; run `git lfs pull` to fetch the model itself")
	}
	var r reader
	m := r.model(data)
	switch {
	case r.err != nil:
		return nil, r.err
	case m.Graph == nil:
		return nil, fmt.Errorf("it has no graph: %w", errCutShort)
	case len(m.Opsets) == 0:
		return nil, fmt.Errorf("it names no operator set: %w", errCutShort)
	}
	return m, nil
}

// DecodeTensor parses a TensorProto, the format of ONNX's test data.
func DecodeTensor(data []byte) (*Tensor, error) {
	var r reader
	t := r.tensor(data)
	return t, r.err
}

func (r *reader) model(b []byte) *Model {
	m := &Model{Opsets: map[string]int64{}, Metadata: map[string]string{}}
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			m.IRVersion = r.int(f)
		case 2:
			m.Producer = r.string(f)
		case 7:
			m.Graph = r.graph(r.bytes(f))
		case 8:
			r.opset(r.bytes(f), m.Opsets)
		case 14:
			r.entry(r.bytes(f), m.Metadata)
		}
	}
	return m
}

func (r *reader) domain(f field) string {
	if name := r.string(f); name != "ai.onnx" {
		return name
	}
	return ""
}

func (r *reader) opset(b []byte, into map[string]int64) {
	var domain string
	var version int64
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			domain = r.domain(f)
		case 2:
			version = r.int(f)
		}
	}
	into[domain] = max(into[domain], version) // the spec binds to the highest one listed
}

func (r *reader) entry(b []byte, into map[string]string) {
	var key, value string
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			key = r.string(f)
		case 2:
			value = r.string(f)
		}
	}
	into[key] = value
}

func (r *reader) graph(b []byte) *Graph {
	if r.nesting++; r.nesting > MaxNesting {
		r.fail(fmt.Errorf("its graphs nest more than %d deep", MaxNesting))
	}
	g := &Graph{}
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			g.Nodes = append(g.Nodes, r.node(r.bytes(f)))
		case 2:
			g.Name = r.string(f)
		case 5:
			g.Initializers = append(g.Initializers, r.tensor(r.bytes(f)))
		case 11:
			g.Inputs = append(g.Inputs, r.valueInfo(r.bytes(f)))
		case 12:
			g.Outputs = append(g.Outputs, r.valueInfo(r.bytes(f)))
		case 13:
			g.Declared = append(g.Declared, r.valueInfo(r.bytes(f)))
		case 15:
			g.HasSparse = true
		}
	}
	r.nesting--
	return g
}

func (r *reader) node(b []byte) *Node {
	n := &Node{}
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			n.Inputs = append(n.Inputs, r.string(f))
		case 2:
			n.Outputs = append(n.Outputs, r.string(f))
		case 3:
			n.Name = r.string(f)
		case 4:
			n.Op = r.string(f)
		case 5:
			n.Attributes = append(n.Attributes, r.attribute(r.bytes(f)))
		case 7:
			n.Domain = r.domain(f)
		}
	}
	return n
}

func (r *reader) attribute(b []byte) Attribute {
	var (
		name, text    string
		kind, integer int64
		float, floats []byte
		ints          []int64
		texts         []string
		tensor, graph any // nil unless present
	)
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			name = r.string(f)
		case 2:
			float = r.expect(f, protowire.Fixed32Type)
		case 3:
			integer = r.int(f)
		case 4:
			text = r.string(f)
		case 5:
			tensor = r.tensor(r.bytes(f))
		case 6:
			graph = r.graph(r.bytes(f))
		case 7:
			floats = append(floats, r.repeated(f, protowire.Fixed32Type)...)
		case 8:
			ints = r.appendInts(ints, f)
		case 9:
			texts = append(texts, r.string(f))
		case 20:
			kind = r.int(f)
		}
	}
	a := Attribute{Name: name}
	switch kind {
	case kindFloat:
		bits, _ := protowire.ConsumeFixed32(float) // writers may leave a zero out
		a.Value = math.Float32frombits(bits)
	case kindInt:
		a.Value = integer
	case kindString:
		a.Value = text
	case kindTensor:
		a.Value = tensor
	case kindGraph:
		a.Value = graph
	case kindFloats:
		values, err := Values[float32](&Tensor{Name: name, Type: Float32, Dims: []int64{int64(len(floats) / 4)}, Data: floats})
		r.fail(err)
		a.Value = values
	case kindInts:
		a.Value = ints
	case kindStrings:
		a.Value = texts
	}
	return a
}

func (r *reader) tensor(b []byte) *Tensor {
	t := &Tensor{}
	var ints []int64
	var isExternal bool
	external := map[string]string{}
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			t.Dims = r.appendInts(t.Dims, f)
		case 2:
			t.Type = DataType(r.int(f))
		case 4:
			t.Data = append(t.Data, r.repeated(f, protowire.Fixed32Type)...)
		case 5, 7:
			ints = r.appendInts(ints, f)
		case 8:
			t.Name = r.string(f)
		case 9:
			t.Data = r.bytes(f)
		case 10:
			t.Data = append(t.Data, r.repeated(f, protowire.Fixed64Type)...)
		case 13:
			r.entry(r.bytes(f), external)
		case 14:
			isExternal = r.int(f) == 1
		}
	}
	var wide [8]byte
	for _, v := range ints {
		binary.LittleEndian.PutUint64(wide[:], uint64(v))
		t.Data = append(t.Data, wide[:t.Type.Size()]...)
	}
	if isExternal {
		t.External = external
	}
	return t
}

var containers = map[protowire.Number]string{4: "sequence", 5: "map", 7: "opaque", 8: "sparse tensor", 9: "optional"}

func (r *reader) valueInfo(b []byte) ValueInfo {
	var v ValueInfo
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			v.Name = r.string(f)
		case 2:
			for kind := range r.fields(r.bytes(f)) {
				if kind.number == 1 {
					v.Type, v.Shape = r.tensorType(r.bytes(kind))
				} else if name, ok := containers[kind.number]; ok {
					v.Container = name
				}
			}
		}
	}
	return v
}

func (r *reader) tensorType(b []byte) (element DataType, shape []Dim) {
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			element = DataType(r.int(f))
		case 2:
			shape = []Dim{}
			for dim := range r.fields(r.bytes(f)) {
				shape = append(shape, r.dim(r.bytes(dim)))
			}
		}
	}
	return element, shape
}

func (r *reader) dim(b []byte) Dim {
	d := Dim{Size: -1}
	for f := range r.fields(b) {
		switch f.number {
		case 1:
			d.Size = max(r.int(f), -1)
		case 2:
			d.Name = r.string(f)
		}
	}
	return d
}
