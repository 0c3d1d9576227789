package onnx_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/moot/moot/internal/onnx"
	"github.com/moot/moot/internal/onnx/build"
)

func sample() *onnx.Model {
	inner := build.New("inner")
	inner.Output("z", inner.Ints(1, -2), onnx.Int64, 2)
	g := build.New("outer")
	g.Initializer(&onnx.Tensor{Name: "far", Type: onnx.Float32, Dims: []int64{3}, External: map[string]string{"location": "w.bin"}})
	g.Output("y", g.Op("Anything", build.Attrs{
		"f": 0.5, "i": -3, "s": "text", "t": onnx.NewTensor("", []bool{true, false}, 2), "g": &inner.Graph,
		"fs": []float32{1, 2}, "is": []int{4, -5}, "ss": []string{"a", ""},
	}, g.Input("x", onnx.Float32, "batch", 0, ""), ""), onnx.Uint8)
	m := g.Model()
	m.Metadata["key"] = "value"
	return m
}

func TestRoundTrip(t *testing.T) {
	got, err := onnx.Decode(onnx.Encode(sample()))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sample(), got); diff != "" {
		t.Error(diff)
	}
}

// The bytes are what Python's onnx.helper.make_tensor writes, which uses the typed fields.
func TestTypedFieldsBecomeRawData(t *testing.T) {
	for wire, want := range map[string]*onnx.Tensor{
		"\x08\x02\x10\x01\x22\x08\x00\x00\x80\x3f\x00\x00\x00\xc0":                 onnx.NewTensor("", []float32{1, -2}, 2),
		"\x08\x02\x10\x03\x2a\x0b\x01\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01":     onnx.NewTensor("", []int8{1, -2}, 2),
		"\x08\x02\x10\x07\x3a\x0c\xac\x02\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01": onnx.NewTensor("", []int64{300, -2}, 2),
		"\x08\x01\x10\x0b\x52\x08\x00\x00\x00\x00\x00\x00\xe0\x3f":                 onnx.NewTensor("", []float64{0.5}, 1),
	} {
		got, err := onnx.DecodeTensor([]byte(wire))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v: %v %s", want.Type, err, diff)
		}
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	file := onnx.Encode(sample())
	for size := range file {
		if _, err := onnx.Decode(file[:size]); err == nil {
			t.Fatalf("the first %d of %d bytes decode", size, len(file))
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	deep := build.New("g")
	for range onnx.MaxNesting {
		outer := build.New("g")
		outer.Op("If", build.Attrs{"then_branch": &deep.Graph})
		deep = outer
	}
	for want, file := range map[string][]byte{
		"Git LFS":          []byte("version https://git-lfs.github.com/spec/v1\n"),
		"not an ONNX file": []byte("<!DOCTYPE html>"),
		"nest":             onnx.Encode(deep.Model()),
		"fields":           bytes.Repeat([]byte{0x08, 1}, onnx.MaxFields+1),
	} {
		if _, err := onnx.Decode(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestValuesChecksTheShape(t *testing.T) {
	for _, dims := range [][]int64{{3}, {-1, -2}, {1 << 62, 4}, {0, 1 << 40, 1 << 40}} {
		x := onnx.NewTensor("x", []float32{1, 2})
		x.Dims = dims
		if _, err := onnx.Values[float32](x); err == nil {
			t.Errorf("two values pass for shape %v", dims)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(onnx.Encode(sample()))
	f.Fuzz(func(t *testing.T, file []byte) {
		original := slices.Clone(file)
		m, err := onnx.Decode(file)
		if !bytes.Equal(file, original) {
			t.Fatal("Decode changed its input")
		}
		if err != nil {
			return
		}
		once := onnx.Encode(m)
		if m, err = onnx.Decode(once); err != nil || !bytes.Equal(once, onnx.Encode(m)) {
			t.Fatalf("encoding is not stable (%v)", err)
		}
	})
}
