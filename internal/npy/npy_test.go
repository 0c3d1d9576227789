package npy

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/moot/moot/infer"
)

// file lays a header out as NumPy does.
func file(descriptor, fortran, shape, body string) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", descriptor, fortran, shape)
	return fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n%s", header, body)
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		file []byte
		want infer.Tensor
	}{
		{file("|u1", "False", "(2, 3)", "\x01\x02\x03\x04\x05\x06"), infer.NewTensor([]uint8{1, 2, 3, 4, 5, 6}, 2, 3)},
		{file("|u1", "True", "(2, 3)", "\x01\x04\x02\x05\x03\x06"), infer.NewTensor([]uint8{1, 2, 3, 4, 5, 6}, 2, 3)},
		{file(">f4", "False", "(1,)", "\x3f\x80\x00\x00"), infer.NewTensor([]float32{1}, 1)},
		{file("<i4", "False", "()", "\xfe\xff\xff\xff"), infer.NewTensor([]int32{-2})},
		{file("|b1", "False", "(2,)", "\x01\x00"), infer.NewTensor([]bool{true, false}, 2)},
		{file("<f8", "False", "(0, 4)", ""), infer.Zeros(infer.Float64, 0, 4)},
	} {
		for _, data := range [][]byte{c.file, Encode(c.want)} {
			if got, err := Decode(data); err != nil || got.String() != c.want.String() {
				t.Errorf("got %v (%v), want %v", got, err, c.want)
			}
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for want, data := range map[string][]byte{
		"not a .npy": []byte("1,2,3\n4,5,6\n7,8,9\n"),
		"cut short":  file("<f4", "False", "(100000, 100000)", "1234"),
		"<f2":        file("<f2", "False", "(1,)", "12"),
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(file("<i4", "True", "(1, 2)", "12345678"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if x, err := Decode(data); err == nil && len(x.Shape()) < 64 {
			if again, err := Decode(Encode(x)); err != nil || !bytes.Equal(Encode(again), Encode(x)) {
				t.Fatalf("%v came back as %v (%v)", x, again, err)
			}
		}
	})
}
