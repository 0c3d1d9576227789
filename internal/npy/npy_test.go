package npy

import (
	"bytes"
	"errors"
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
		{file("<i2", "True", "(2, 2)", "\xff\xff\x03\x00\x02\x00\x04\x00"), infer.NewTensor([]int32{-1, 2, 3, 4}, 2, 2)},
		{file(">u2", "False", "(1,)", "\xff\xfe"), infer.NewTensor([]int32{65534}, 1)},
		{file("<u4", "False", "(1,)", "\xff\xff\xff\xff"), infer.NewTensor([]int64{1<<32 - 1}, 1)},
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
		"too large":  file("<u8", "False", "(1,)", "1234567\xff"),
		"damaged":    file("<i2", "False", "(-1,)", ""),
		"are f2":     file("<f2", "False", "(1,)", "12"),
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestDecodeText(t *testing.T) {
	data := file("<U2", "False", "(2,)", "\xe9\x00\x00\x00\x00\x00\x00\x00o\x00\x00\x00k\x00\x00\x00")
	if got, err := DecodeText(data); err != nil || fmt.Sprintf("%q", got) != `["é" "ok"]` {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Decode(data); !errors.Is(err, ErrText) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(file("<i4", "True", "(1, 2)", "12345678"))
	f.Add(file("<U1", "False", "(2,)", "12345678"))
	f.Add(file("<u2", "True", "(0, 99)", ""))
	f.Add(file("<u2", "True", "(4611686018427387904, 4, 0)", ""))
	f.Add(file("<f4", "True", "(4611686018427387904, 3, 0)", ""))
	f.Add(file("<U999999999999", "False", "(0,)", ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = DecodeText(data)
		if x, err := Decode(data); err == nil && len(x.Shape()) < 64 {
			if again, err := Decode(Encode(x)); err != nil || !bytes.Equal(Encode(again), Encode(x)) {
				t.Fatalf("%v came back as %v (%v)", x, again, err)
			}
		}
	})
}
