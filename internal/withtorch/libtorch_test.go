package main

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const versionHeader = "include/torch/csrc/api/include/torch/version.h"

func fakeLibtorch(root, release, abi string) fstest.MapFS {
	return fstest.MapFS{
		root + versionHeader:                         {Data: []byte(`#define TORCH_VERSION "` + release + `"`)},
		root + "share/cmake/Torch/TorchConfig.cmake": {Data: []byte("-D_GLIBCXX_USE_CXX11_ABI=" + abi)},
		root + "lib/libtorch.so":                     {Data: []byte("library")},
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestDownloadsOnceAndRecoversFromFailures(t *testing.T) {
	t.Setenv("PATH", "") // no conda
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	check(t, w.AddFS(fakeLibtorch("libtorch/", version, "1")))
	check(t, w.Close())
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"whole.zip": {Data: archive.Bytes()},
		"cut.zip":   {Data: archive.Bytes()[:archive.Len()/2]},
	}))
	defer server.Close()
	cache := t.TempDir()

	_, err := findLibtorch("", cache, server.URL+"/missing.zip")
	wantError(t, err, "404")
	_, err = findLibtorch("", cache, server.URL+"/cut.zip")
	wantError(t, err, "LIBTORCH=")
	prefix, err := findLibtorch("", cache, server.URL+"/whole.zip")
	check(t, err)
	library, err := os.ReadFile(filepath.Join(prefix, "lib/libtorch.so"))
	if string(library) != "library" {
		t.Errorf("unpacked library holds %q (%v)", library, err)
	}
	_, err = findLibtorch("", cache, server.URL+"/missing.zip")
	check(t, err)
}

func TestPrefersCondaToTheArchive(t *testing.T) {
	source, programs := t.TempDir(), t.TempDir()
	check(t, os.CopyFS(source, fakeLibtorch("", version, "1")))
	script := "#!/bin/sh\n/bin/cp -r " + source + " \"$5\"\n"
	check(t, os.WriteFile(filepath.Join(programs, "mamba"), []byte(script), 0o755))
	t.Setenv("PATH", programs)
	_, err := findLibtorch("", t.TempDir(), "")
	check(t, err)
}

func TestChecksAGivenFolder(t *testing.T) {
	for _, c := range []struct{ root, release, abi, want string }{
		{"", "2.1.0", "1", ""},
		{"", "2.10.0", "1", "needs libtorch 2.1"},
		{"", "2.1.2", "0", "cxx11-abi"},
		{"nested/", "2.1.2", "1", "not a libtorch folder"},
	} {
		folder := t.TempDir()
		check(t, os.CopyFS(folder, fakeLibtorch(c.root, c.release, c.abi)))
		prefix, err := findLibtorch(folder, t.TempDir(), "")
		if c.want != "" {
			wantError(t, err, c.want)
		} else if prefix != folder {
			t.Errorf("got %q (%v), want the given folder", prefix, err)
		}
	}
}

// The path ends up in moot-train, which runs from any folder.
func TestARelativeFolderBecomesAbsolute(t *testing.T) {
	folder := t.TempDir()
	check(t, os.CopyFS(folder, fakeLibtorch("torch/", version, "1")))
	t.Chdir(folder)
	if prefix, err := findLibtorch("torch", t.TempDir(), ""); prefix != filepath.Join(folder, "torch") {
		t.Errorf("got %q (%v)", prefix, err)
	}
}

func TestUnsupportedSystemsAreToldAtOnce(t *testing.T) {
	wantError(t, checkSystem("darwin", "arm64", "g++"), "darwin/arm64")
	wantError(t, checkSystem("linux", "amd64", "no-such-compiler"), "CXX=")
}
