package infer_test

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const (
	helloProgram = `package main

import "fmt"

func main() { fmt.Println("hello") }
`
	serviceProgram = `package main

import (
	"context"
	"fmt"
	"os"

	"github.com/moot/moot/infer"
)

func main() {
	model, err := infer.Load(os.Args[1])
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Run(context.Background(), nil))
	fmt.Println(model.ClassifyImage(context.Background(), nil))
}
`
)

func TestAnImportingModuleStaysSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the package again")
	}
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	// The module starts from our requirements, so that building it needs no network.
	const moot = "github.com/moot/moot"
	folder := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Fatal(err)
		}
		header := fmt.Appendf(nil, "module example.com/service\nrequire %s v0.0.0\nreplace %[1]s => %q", moot, root)
		mustWrite(t, filepath.Join(folder, name), bytes.Replace(text, []byte("module "+moot), header, 1))
	}
	mustWrite(t, filepath.Join(folder, "hello", "main.go"), []byte(helloProgram))
	mustWrite(t, filepath.Join(folder, "service", "main.go"), []byte(serviceProgram))
	compile := func(name string) (path string, size int64) {
		path = filepath.Join(folder, name+".exe")
		cmd := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", path, "./"+name)
		// The limit is for a default build, which the caller's flags could shrink.
		cmd.Dir, cmd.Env = folder, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOPROXY=off", "GOFLAGS=")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		return path, info.Size()
	}
	service, size := compile("service")
	_, helloSize := compile("hello")
	info, err := buildinfo.ReadFile(service)
	if err != nil {
		t.Fatal(err)
	}
	var others []string
	for _, module := range info.Deps {
		if module.Path != moot {
			others = append(others, module.Path)
		}
	}
	t.Logf("%d bytes more than hello world, with %v", size-helloSize, others)
	if size-helloSize > 4_000_000 || len(others) > 2 {
		t.Error("want at most 4 MB more, and two other modules")
	}
}
