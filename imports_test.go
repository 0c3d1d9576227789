package moot_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/moot/moot/"

// imports lists, for each package outside the standard library, what it imports
// directly and in all. Paths are relative to this module where they are in it.
func imports(t *testing.T) (direct, all map[string][]string) {
	t.Helper()
	format := `{{if not .Standard}}{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}{{end}}`
	list := exec.Command("go", "list", "-deps", "-tags", "libtorch", "-f", format, "./...")
	list.Env = append(list.Environ(), "CGO_ENABLED=1")
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	direct, all = map[string][]string{}, map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "./")) {
		fields := strings.Split(line, "|")
		direct[fields[0]], all[fields[0]] = strings.Fields(fields[1]), strings.Fields(fields[2])
	}
	return direct, all
}

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

func TestImports(t *testing.T) {
	direct, all := imports(t)
	usesCgo := func(path string) bool { return slices.Contains(direct[path], "C") }
	isOnnxGo := func(path string) bool { return within(path, "github.com/owulveryck", "gorgonia.org") }
	isHeavy := func(path string) bool {
		_, outsideStandard := direct[path]
		return outsideStandard && !within(path, "./infer/internal", "./internal", "golang.org/x/sys", "google.golang.org/protobuf")
	}
	for _, rule := range []struct {
		folders   []string
		forbidden func(path string) bool
	}{
		{[]string{"./modelzoo", "./export", "./infer", "./cmd/moot"}, usesCgo},
		{[]string{"./modelzoo", "./export", "./infer/fit", "./infer/imagefile"}, isOnnxGo},
	} {
		for path, deps := range all {
			if i := slices.IndexFunc(append(deps, path), rule.forbidden); i >= 0 && within(path, rule.folders...) {
				t.Errorf("%s must not depend on %s", path, append(deps, path)[i])
			}
		}
	}
	if i := slices.IndexFunc(all["./infer"], isHeavy); i >= 0 {
		t.Errorf("infer must not depend on %s", all["./infer"][i])
	}

	var gotchUsers []string
	for path, imported := range direct {
		if within(path, ".") && slices.ContainsFunc(imported, func(p string) bool { return within(p, "github.com/sugarme/gotch") }) {
			gotchUsers = append(gotchUsers, path)
		}
	}
	if !slices.Equal(gotchUsers, []string{"./train/internal/torch"}) {
		t.Errorf("only train/internal/torch may import gotch, and these do: %v", gotchUsers)
	}
}
