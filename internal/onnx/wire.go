package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Limits on what a file may ask of the decoder. Two bytes on the wire can cost
// a hundred in memory, so a limit on the file's size is not enough.
const (
	MaxNesting = 64      // graphs within graphs
	MaxFields  = 1 << 24 // about a million nodes
)

// reader walks protobuf messages. It keeps the first error and yields nothing after it.
type reader struct {
	err     error
	visited int
	nesting int
}

// field is one key and value of a message.
type field struct {
	number protowire.Number
	wire   protowire.Type
	data   []byte // the value, without a length prefix
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := message; len(rest) > 0 && r.err == nil; {
			f, size, err := nextField(rest)
			if err != nil {
				r.fail(err)
				return
			}
			if r.visited++; r.visited > MaxFields {
				r.fail(fmt.Errorf("it has more than %d fields", MaxFields))
				return
			}
			rest = rest[size:]
			if !yield(f) {
				return
			}
		}
	}
}

// errCutShort is what an interrupted copy or download looks like.
var errCutShort = errors.New("it is cut short, or is not an ONNX file")

func nextField(b []byte) (f field, size int, err error) {
	number, wire, tagSize := protowire.ConsumeTag(b)
	if tagSize < 0 || wire == protowire.StartGroupType { // ONNX has no groups
		return f, 0, errors.New("it is damaged, or is not an ONNX file")
	}
	valueSize := protowire.ConsumeFieldValue(number, wire, b[tagSize:])
	if valueSize < 0 {
		return f, 0, errCutShort
	}
	f = field{number, wire, b[tagSize : tagSize+valueSize : tagSize+valueSize]}
	if wire == protowire.BytesType {
		f.data, _ = protowire.ConsumeBytes(f.data)
	}
	return f, tagSize + valueSize, nil
}

// expect returns f's value if it has the given wire type.
func (r *reader) expect(f field, wire protowire.Type) []byte {
	if f.wire != wire {
		r.fail(fmt.Errorf("field %d has the wrong type: it is damaged, or is not an ONNX file", f.number))
		return nil
	}
	return f.data
}

func (r *reader) bytes(f field) []byte  { return r.expect(f, protowire.BytesType) }
func (r *reader) string(f field) string { return string(r.bytes(f)) }

func (r *reader) int(f field) int64 {
	v, _ := binary.Uvarint(r.expect(f, protowire.VarintType))
	return int64(v)
}

// repeated returns the encoded elements of a repeated field, packed or not.
func (r *reader) repeated(f field, element protowire.Type) []byte {
	if f.wire == protowire.BytesType {
		return f.data
	}
	return r.expect(f, element)
}

func (r *reader) appendInts(values []int64, f field) []int64 {
	for b := r.repeated(f, protowire.VarintType); len(b) > 0; {
		v, size := protowire.ConsumeVarint(b)
		if size < 0 {
			r.fail(errCutShort)
			break
		}
		values, b = append(values, int64(v)), b[size:]
	}
	return values
}

// writer appends fields to a protobuf message.
type writer []byte

func (w *writer) int(number protowire.Number, v int64) {
	*w = protowire.AppendVarint(protowire.AppendTag(*w, number, protowire.VarintType), uint64(v))
}

func (w *writer) fixed32(number protowire.Number, bits uint32) {
	*w = protowire.AppendFixed32(protowire.AppendTag(*w, number, protowire.Fixed32Type), bits)
}

func (w *writer) bytes(number protowire.Number, b []byte) {
	*w = protowire.AppendBytes(protowire.AppendTag(*w, number, protowire.BytesType), b)
}

func (w *writer) strings(number protowire.Number, values ...string) {
	for _, s := range values {
		w.bytes(number, []byte(s))
	}
}

// optional writes s unless it is empty.
func (w *writer) optional(number protowire.Number, s string) {
	if s != "" {
		w.strings(number, s)
	}
}
