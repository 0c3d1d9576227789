package cli

import (
	"bytes"
	"image/png"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/moot/moot/modelzoo/pretrained"
)

func executeLine(t *testing.T, command *cobra.Command, args string) (string, error) {
	t.Helper()
	var out strings.Builder
	command.SetOut(&out)
	command.SetErr(io.Discard)
	command.SetArgs(append([]string{}, strings.Fields(args)...))
	err := command.ExecuteContext(t.Context())
	return out.String(), err
}

func TestZooListsAndWrites(t *testing.T) {
	t.Chdir(t.TempDir())
	list, err := executeLine(t, zooCommand(), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, model := range pretrained.Models() {
		if !strings.Contains(list, model.Name) {
			t.Errorf("%s is not in the list:\n%s", model.Name, list)
		}
		if _, err := executeLine(t, zooCommand(), model.Name+" -o model.onnx"); err != nil {
			t.Fatal(err)
		}
		if file, err := os.ReadFile("model.onnx"); err != nil || !bytes.Equal(file, model.ONNX()) {
			t.Errorf("%s was written as %d bytes, %v", model.Name, len(file), err)
		}
	}
}

func TestBoundariesDrawsAPanelForEachTask(t *testing.T) {
	t.Chdir(t.TempDir())
	if _, err := executeLine(t, boundariesCommand(), "zoo:generator-gaussian --tasks 2 -o out.png"); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile("out.png")
	if err != nil {
		t.Fatal(err)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(file)); err != nil || size.Width < size.Height*3/2 {
		t.Errorf("the picture is %d by %d, %v", size.Width, size.Height, err)
	}
}

func TestZooAndBoundariesNameWhatIsWrong(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		command    *cobra.Command
		args, want string
	}{
		{zooCommand(), "generator-gaussian", "both its NAME and -o"},
		{zooCommand(), "-o model.onnx", "both its NAME and -o"},
		{zooCommand(), "resnet -o model.onnx", "no shipped model"},
		{boundariesCommand(), "zoo:generator-gaussian --data mnist -o out.png", "gaussian or line"},
		{boundariesCommand(), "zoo:generator-gaussian --tasks 0 -o out.png", "1 to 30"},
		{boundariesCommand(), "zoo:generator-gaussian -o model.onnx", "end in .png"},
		{boundariesCommand(), "zoo:generator-tables -o out.png", "table-generator"},
	} {
		if _, err := executeLine(t, c.command, c.args); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s gave %v, want %q", c.command.Name(), c.args, err, c.want)
		}
	}
	if written, _ := os.ReadDir("."); len(written) > 0 {
		t.Errorf("a refused command wrote %v", written)
	}
}
