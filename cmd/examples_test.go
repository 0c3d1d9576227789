//go:build libtorch

package cmd_test

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// reduced shrinks moot's commands, and lists the other programs that are skipped.
//
//go:embed testdata/reduced.bash
var reduced string

// earlierWork is what the examples expect a reader to have made already.
const earlierWork = `
moot train advocacy --data mnist --out runs/advocacy
moot export runs/advocacy -o models/advocacy.onnx
moot zoo generator-gaussian -o models/generator.onnx
moot zoo mnist -o digits.onnx
moot train advocacy --data GunPoint_TRAIN.ts --out runs/gestures
moot export runs/gestures -o gestures.onnx
moot fit penguins.csv --label species -o penguins.onnx
`

var (
	// laterPasses matches the values of a shell loop after its first.
	laterPasses = regexp.MustCompile(`(for \w+ in [^ ;]+)[^;\n]*`)
	// tomlName matches a first line that names its file, as in "# methods.toml".
	tomlName     = regexp.MustCompile(`\A# (\S+\.toml)`)
	helpExamples = regexp.MustCompile(`(?s)\nExamples:\n(.*?)\n\n`)
	helpCommands = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
)

// testExamples runs the shell blocks of each page, and the examples in each command's help.
// Every page and command starts from a copy of the same files.
func testExamples(t *testing.T, bin string) {
	pages := manual(t)
	start := t.TempDir()
	writeFixtures(t, start)
	for name, p := range pages {
		for _, block := range p.blocks("toml") {
			match := tomlName.FindStringSubmatch(block)
			if match == nil {
				t.Fatalf("%s: a TOML block must begin with a comment that names its file", name)
			}
			check(t, os.WriteFile(filepath.Join(start, match[1]), []byte(block), 0o600))
		}
	}
	runReduced(t, bin, start, earlierWork)

	scripts := map[string]string{}
	collectHelpExamples(t, scripts, bin)
	for name, p := range pages {
		if blocks := p.blocks("sh"); blocks != nil {
			scripts[name] = strings.Join(blocks, "")
		}
	}
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			check(t, os.CopyFS(folder, os.DirFS(start)))
			runReduced(t, bin, folder, script)
		})
	}
}

// collectHelpExamples adds to scripts the examples of a command, and of every command below it.
func collectHelpExamples(t *testing.T, scripts map[string]string, bin string, args ...string) {
	name := strings.Join(append([]string{"moot"}, args...), " ")
	help, err := exec.CommandContext(t.Context(), filepath.Join(bin, "moot"), append(args, "--help")...).Output()
	check(t, err)
	if match := helpExamples.FindSubmatch(help); match != nil && strings.Contains(string(match[1]), name) {
		scripts[name] = string(match[1])
	} else {
		t.Errorf("%s has no example in its help", name)
	}
	if match := helpCommands.FindSubmatch(help); match != nil {
		for line := range strings.Lines(string(match[1])) {
			if child := strings.Fields(line)[0]; child != "help" { // cobra's own
				collectHelpExamples(t, scripts, bin, append(args, child)...)
			}
		}
	}
}

// runReduced runs a script in folder, which is also its home folder. A loop makes only its first pass.
func runReduced(t *testing.T, bin, folder, script string) {
	t.Helper()
	makefile, err := filepath.Abs(filepath.Join(repository, "Makefile"))
	check(t, err)
	shell := exec.CommandContext(t.Context(), "bash", "-c", reduced+laterPasses.ReplaceAllString(script, "$1"))
	shell.Dir, shell.Env = folder, []string{"PATH=" + bin, "HOME=" + folder, "MAKEFILE=" + makefile}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v, after:\n%s", err, output)
	}
}
