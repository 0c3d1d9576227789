// Package npy converts between tensors and NumPy's .npy files.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	npyio "codeberg.org/sbinet/npyio/npy"

	"github.com/moot/moot/infer"
)

// descriptors are NumPy's names for the element types, without the byte order.
var descriptors = map[infer.Type]string{
	infer.Float32: "f4", infer.Float64: "f8", infer.Int64: "i8", infer.Int32: "i4",
	infer.Int8: "i1", infer.Uint8: "u1", infer.Bool: "b1",
}

// ErrText is Decode's error for an array of strings, which [DecodeText] reads.
var ErrText = errors.New("its elements are text, not numbers")

var (
	errCutShort = errors.New("the .npy file is cut short")
	errDamaged  = errors.New("the .npy header is damaged")
)

// Decode reads a .npy file in either byte order, and in C or Fortran order.
// Integers that no tensor holds are widened: 16 bits to int32, and uint32 and uint64 to int64.
func Decode(data []byte) (infer.Tensor, error) {
	a, err := readHeader(data)
	if err != nil {
		return infer.Tensor{}, err
	}
	t, err := a.numbers()
	if err != nil || !a.fortran {
		return t, err
	}
	return toRowMajor(t), nil
}

// DecodeText reads a .npy file of Unicode strings, of shape [n] or [n, 1].
func DecodeText(data []byte) ([]string, error) {
	a, err := readHeader(data)
	if err != nil {
		return nil, err
	}
	width, _ := strconv.Atoi(strings.TrimPrefix(a.descriptor, "U"))
	if width < 1 || len(a.shape) == 0 || len(a.shape) > 1 && !slices.Equal(a.shape[1:], []int{1}) {
		return nil, fmt.Errorf("expected a list of strings, not %s of shape %v", a.descriptor, a.shape)
	}
	a.shape = []int{a.shape[0], width}
	letters, err := a.read(infer.Int32) // UTF-32, padded with zeros
	if err != nil {
		return nil, err
	}
	var texts []string
	for text := range slices.Chunk(letters.Data().([]rune), width) {
		texts = append(texts, strings.TrimRight(string(text), "\x00"))
	}
	return texts, nil
}

// array is a file whose header has been read.
type array struct {
	descriptor string // without the byte order
	order      binary.ByteOrder
	shape      []int
	fortran    bool
	body       *bytes.Reader
}

func readHeader(data []byte) (a array, err error) {
	defer func() {
		if recover() != nil { // npyio indexes the header without checking it
			err = errDamaged
		}
	}()
	const lengthEnd = 12 // magic, version, and from version 2 a 4-byte header length that npyio would allocate
	if len(data) < lengthEnd || !bytes.HasPrefix(data, npyio.Magic[:]) {
		return a, errors.New("not a .npy file")
	}
	if data[6] > 1 && int64(binary.LittleEndian.Uint32(data[8:])) > int64(len(data)) {
		return a, errCutShort
	}
	body := bytes.NewReader(data)
	r, err := npyio.NewReader(body)
	if err != nil {
		return a, err
	}
	header := r.Header.Descr
	a = array{strings.Trim(header.Type, "'<>|="), binary.LittleEndian, header.Shape, header.Fortran, body}
	if strings.Contains(header.Type, ">") {
		a.order = binary.BigEndian
	}
	return a, nil
}

func (a array) numbers() (infer.Tensor, error) {
	for element, descriptor := range descriptors {
		if a.descriptor == descriptor {
			return a.read(element)
		}
	}
	switch {
	case a.descriptor == "i2":
		return widen[int16, int32](a)
	case a.descriptor == "u2":
		return widen[uint16, int32](a)
	case a.descriptor == "u4":
		return widen[uint32, int64](a)
	case a.descriptor == "u8":
		return widen[uint64, int64](a)
	case strings.HasPrefix(a.descriptor, "U"):
		return infer.Tensor{}, ErrText
	}
	return infer.Tensor{}, fmt.Errorf("its elements are %s; save float32, float64, integers or bool", a.descriptor)
}

// count returns the number of elements, if the file has that many of the given size.
func (a array) count(size int) (int, error) {
	count, extent := 1.0, 1.0 // an empty array's other axes must still be of a possible size
	for _, n := range a.shape {
		count, extent = count*float64(n), extent*float64(max(n, 1))
	}
	if count*float64(size) > float64(a.body.Len()) {
		return 0, errCutShort
	}
	if extent > math.MaxInt32 && slices.Contains(a.shape, 0) || slices.ContainsFunc(a.shape, func(n int) bool { return n < 0 }) {
		return 0, errDamaged
	}
	return int(count), nil
}

func (a array) read(element infer.Type) (infer.Tensor, error) {
	if _, err := a.count(element.Size()); err != nil {
		return infer.Tensor{}, err
	}
	t := infer.Zeros(element, a.shape...)
	return t, binary.Read(a.body, a.order, t.Data())
}

func widen[From int16 | uint16 | uint32 | uint64, To int32 | int64](a array) (infer.Tensor, error) {
	count, err := a.count(binary.Size(From(0)))
	if err != nil {
		return infer.Tensor{}, err
	}
	narrow, wide := make([]From, count), make([]To, count)
	if err := binary.Read(a.body, a.order, narrow); err != nil {
		return infer.Tensor{}, err
	}
	for i, value := range narrow {
		if wide[i] = To(value); wide[i] < 0 && value > 0 {
			return infer.Tensor{}, fmt.Errorf("the value %d is too large", value)
		}
	}
	return infer.NewTensor(wide, a.shape...), nil
}

func toRowMajor(t infer.Tensor) infer.Tensor {
	shape := t.Shape()
	rowMajor := infer.Zeros(t.Type(), shape...)
	from, to := reflect.ValueOf(t.Data()), reflect.ValueOf(rowMajor.Data())
	for i := range from.Len() {
		at, rest := 0, i
		for _, n := range shape { // in Fortran order the first axis varies fastest
			at, rest = at*n+rest%n, rest/n
		}
		to.Index(at).Set(from.Index(i))
	}
	return rowMajor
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
