package dataset

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	twoImages = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x02" + "\x00\xff\x33\x66"
	twoLabels = "\x00\x00\x08\x01\x00\x00\x00\x02" + "\x0a\x02"
)

func gzipped(content string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return packed.String()
}

func plainIDX() map[string]string {
	return map[string]string{
		"train-images-idx3-ubyte": twoImages, "train-labels-idx1-ubyte": twoLabels,
		"t10k-images-idx3-ubyte": twoImages, "t10k-labels-idx1-ubyte": twoLabels,
	}
}

func TestIDXFolders(t *testing.T) {
	plain := mustOpen(t, writeFiles(t, t.TempDir(), plainIDX()))
	if got := fmt.Sprint(plain.Classes, plain.Shape, plain.Train.Labels(), all(plain.Test)); got != "[2 10] [1 1 2] [1 0] [0 1 0.2 0.4]" {
		t.Errorf("got %s", got)
	}
	if raw := writeFiles(t, filepath.Join(t.TempDir(), "raw"), plainIDX()); mustOpen(t, filepath.Dir(raw)).Hash != plain.Hash {
		t.Error("torchvision's layout changed the hash")
	}
	packed := writeFiles(t, t.TempDir(), map[string]string{
		"my-train-images-idx3-ubyte.gz": gzipped(twoImages), "my-train-labels-idx1-ubyte.gz": twoLabels,
		"TEST-images.idx3-ubyte": gzipped(twoImages), "test-labels.idx1-ubyte": twoLabels, "._test-labels.idx1-ubyte": "",
	})
	if mustOpen(t, packed).Hash != plain.Hash {
		t.Error("compression or names changed the hash")
	}
	writeFiles(t, packed, map[string]string{"TEST-images.idx3-ubyte": strings.Replace(twoImages, "\x33", "\x34", 1)})
	if mustOpen(t, packed).Hash == plain.Hash {
		t.Error("a pixel did not change the hash")
	}

	model := modelOf(plain)
	model.Classes = []string{"10", "7", "2"}
	if got := mustOpenTest(t, packed, model).Labels(); !slices.Equal(got, []int{0, 2}) {
		t.Errorf("labels by name are %v", got)
	}
	model.Classes = strings.Split("abcdefghijk", "")
	if got := mustOpenTest(t, packed, model).Labels(); !slices.Equal(got, []int{10, 2}) {
		t.Errorf("labels by position are %v", got)
	}
	model.Classes = []string{"2", "3"}
	_, err := OpenTest(t.Context(), packed, model)
	wantError(t, err, `the class "10"`)
	model.Shape = []int{1, 28, 28}
	_, err = OpenTest(t.Context(), packed, model)
	wantError(t, err, "shape [1 1 2] but the model takes [1 28 28]")
}

func TestBadIDXIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		"<html>":                "not an IDX file",
		twoImages[:18]:          "cut short",
		gzipped(twoImages)[:30]: "unexpected EOF",
		twoLabels:               "expected images",
		twoImages[:4] + "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff": "over the limit",
	} {
		files := plainIDX()
		files["t10k-images-idx3-ubyte"] = content
		_, err := Open(t.Context(), writeFiles(t, t.TempDir(), files))
		wantError(t, err, "t10k-images-idx3-ubyte", want)
	}
	_, err := Open(t.Context(), "mnsit")
	wantError(t, err, "fashion-mnist")
	_, err = Open(t.Context(), t.TempDir())
	wantError(t, err, "none of these")
}

func FuzzIDX(f *testing.F) {
	f.Add(twoImages, gzipped(twoLabels))
	f.Fuzz(func(_ *testing.T, a, b string) {
		images, errA := decodeIDX(strings.NewReader(a))
		labels, errB := decodeIDX(strings.NewReader(b))
		if set, err := imageSet(images, labels); errA == nil && errB == nil && err == nil {
			all(set)
		}
	})
}

func TestPublishedFilesAreCheckedAndCached(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the cache folder and the stand-in for go are set up for Linux")
	}
	cache, tools := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("PATH", tools)
	good, forged := map[string]string{}, map[string]string{}
	p := published{name: "tiny", classes: strings.Split("abcdefghijk", ""), goModule: "example.com/tiny@v1.0.0"}
	for i, file := range publishedFiles {
		content := []string{twoImages, twoLabels}[i%2]
		p.sums[i] = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		good[file], forged[file] = gzipped(content), gzipped(content[:len(content)-1]+"\x01")
	}
	served := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	p.mirror = server.URL
	read := func(from string) {
		t.Helper()
		if src, err := p.read(t.Context()); err != nil || !slices.Equal(src.test.Labels(), []int{10, 2}) {
			t.Fatalf("from %s: %v", from, err)
		}
	}

	_, err := p.read(t.Context())
	wantError(t, err, "404", `"go": executable file not found`)
	writeFiles(t, served, forged)
	_, err = p.read(t.Context())
	wantError(t, err, "pinned SHA-256")
	writeFiles(t, served, good)
	read("the mirror")
	writeFiles(t, served, forged)
	read("the cache")

	spoilCache := func() { writeFiles(t, filepath.Join(cache, "moot", "datasets", "tiny"), forged) }
	spoilCache()
	p.debianFolder = writeFiles(t, t.TempDir(), good)
	read("Debian's package")

	spoilCache()
	p.debianFolder = ""
	writeFiles(t, filepath.Join(tools, "data"), good)
	if err := os.WriteFile(filepath.Join(tools, "go"), fmt.Appendf(nil, "#!/bin/sh\necho '{\"Dir\": %q}'\n", tools), 0o700); err != nil {
		t.Fatal(err)
	}
	read("the Go module")
}

// This test needs MNIST in the cache already, so that it never downloads.
func TestMNISTAndItsVariants(t *testing.T) {
	cache, _ := os.UserCacheDir()
	for _, file := range publishedFiles {
		if !exists(filepath.Join(cache, "moot", "datasets", "mnist", file)) {
			t.Skip("MNIST is not in the cache")
		}
	}
	for name, want := range map[string]string{
		"imbalanced-mnist": "[600 1200 1800 2400 3000 3600 4200 4800 5400 5949] 10000",
		"binary-mnist":     "[5842 5949] 1991",
	} {
		data := mustOpen(t, name)
		counts := make([]int, len(data.Classes))
		for _, label := range data.Train.Labels() {
			counts[label]++
		}
		if got := fmt.Sprint(counts, data.Test.Len()); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
}
