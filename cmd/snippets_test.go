package cmd_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// snippetFrame declares what the manual's Go snippets take for granted.
const snippetFrame = `package snippet

import (
	"context"
	"fmt"
	"image"

	"github.com/owulveryck/onnx-go"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/explain"
	"github.com/moot/moot/infer/fit"
	"github.com/moot/moot/infer/imagefile"
	"github.com/moot/moot/infer/onnxgo"
	"github.com/moot/moot/modelzoo/pretrained"
)

var (
	ctx          context.Context
	model        *infer.Model
	picture      image.Image
	pixels, rows []float32
	series       [][]float32
	data         []byte
)

func _() {
%s}
`

// internalPages have snippets that belong inside one of moot's own packages.
var internalPages = []string{"docs/operators.md", "docs/training-backend.md"}

var importLine = regexp.MustCompile(`(?m)^import (".*")$`)

func TestGoSnippetsCompile(t *testing.T) {
	files := token.NewFileSet()
	packages := compiledImports(t, files)
	for name, p := range manual(t) {
		if slices.Contains(internalPages, name) {
			continue
		}
		for _, snippet := range p.blocks("go") {
			for _, match := range importLine.FindAllStringSubmatch(snippet, -1) {
				if !strings.Contains(snippetFrame, match[1]) {
					t.Errorf("%s imports %s, which snippetFrame lacks", name, match[1])
				}
			}
			source := fmt.Sprintf(snippetFrame, importLine.ReplaceAllString(snippet, ""))
			file, err := parser.ParseFile(files, name, source, 0)
			check(t, err)
			config := types.Config{Importer: packages, Error: func(err error) {
				if message := err.(types.Error).Msg; !strings.Contains(message, "and not used") { //nolint:errorlint // Config promises this type
					t.Errorf("%s: %s, in:\n%s", name, message, snippet)
				}
			}}
			_, _ = config.Check("snippet", files, []*ast.File{file}, nil) // Error has seen them all
		}
	}
}

// compiledImports finds the frame's imports in Go's build cache, compiling them if need be.
func compiledImports(t *testing.T, files *token.FileSet) types.Importer {
	t.Helper()
	frame, err := parser.ParseFile(files, "", snippetFrame, parser.ImportsOnly)
	check(t, err)
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}")
	for _, spec := range frame.Imports {
		path, err := strconv.Unquote(spec.Path.Value)
		check(t, err)
		list.Args = append(list.Args, path)
	}
	list.Stderr = t.Output()
	output, err := list.Output()
	check(t, err)
	archives := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, archive, _ := strings.Cut(strings.TrimSpace(line), " ")
		archives[path] = archive
	}
	return importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(archives[path]) })
}
