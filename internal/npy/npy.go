// Package npy converts between tensors and NumPy's .npy files.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	npyio "codeberg.org/sbinet/npyio/npy"

	"github.com/moot/moot/infer"
)

// descriptors are NumPy's names for the element types, without the byte order.
var descriptors = map[infer.Type]string{
	infer.Float32: "f4", infer.Float64: "f8", infer.Int64: "i8", infer.Int32: "i4",
	infer.Int8: "i1", infer.Uint8: "u1", infer.Bool: "b1",
}

// Decode reads a .npy file in either byte order, and in C or Fortran order.
func Decode(data []byte) (t infer.Tensor, err error) {
	defer func() {
		if recover() != nil { // npyio indexes the header without checking it
			err = errors.New("the .npy header is damaged")
		}
	}()
	const lengthEnd = 12 // magic, version, and from version 2 a 4-byte header length that npyio would allocate
	if len(data) < lengthEnd || !bytes.HasPrefix(data, npyio.Magic[:]) {
		return t, errors.New("not a .npy file")
	}
	if data[6] > 1 && int64(binary.LittleEndian.Uint32(data[8:])) > int64(len(data)) {
		return t, errCutShort
	}
	body := bytes.NewReader(data)
	r, err := npyio.NewReader(body)
	if err != nil {
		return t, err
	}
	header := r.Header.Descr
	for element, descriptor := range descriptors {
		if strings.Trim(header.Type, "'<>|=") == descriptor {
			return decodeBody(body, element, r.Header)
		}
	}
	return t, fmt.Errorf("its elements are %s; save float32, float64, int64, int32, int8, uint8 or bool", header.Type)
}

var errCutShort = errors.New("the .npy file is cut short")

func decodeBody(body *bytes.Reader, element infer.Type, header npyio.Header) (infer.Tensor, error) {
	shape, bytesNeeded := header.Descr.Shape, float64(element.Size())
	for _, n := range shape {
		bytesNeeded *= float64(n)
	}
	if bytesNeeded > float64(body.Len()) {
		return infer.Tensor{}, errCutShort
	}
	var order binary.ByteOrder = binary.LittleEndian
	if strings.Contains(header.Descr.Type, ">") {
		order = binary.BigEndian
	}
	t := infer.Zeros(element, shape...)
	if err := binary.Read(body, order, t.Data()); err != nil || !header.Descr.Fortran {
		return t, err
	}
	rowMajor := infer.Zeros(element, shape...)
	from, to := reflect.ValueOf(t.Data()), reflect.ValueOf(rowMajor.Data())
	for i := range from.Len() {
		at, rest := 0, i
		for _, n := range shape { // in Fortran order the first axis varies fastest
			at, rest = at*n+rest%n, rest/n
		}
		to.Index(at).Set(from.Index(i))
	}
	return rowMajor, nil
}

// Encode returns t as a version 1.0 file. npyio cannot write a shape that is only known at run time.
func Encode(t infer.Tensor) []byte {
	var shape strings.Builder
	for _, n := range t.Shape() {
		fmt.Fprintf(&shape, "%d, ", n)
	}
	header := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }", descriptors[t.Type()], shape.String())
	const preamble, alignment = 10, 64
	header += strings.Repeat(" ", alignment-1-(preamble+len(header))%alignment) + "\n"
	file := binary.LittleEndian.AppendUint16(slices.Concat(npyio.Magic[:], []byte{1, 0}), uint16(len(header)))
	file, _ = binary.Append(append(file, header...), binary.LittleEndian, t.Data()) // every element type has a fixed size
	return file
}
