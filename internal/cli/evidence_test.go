package cli

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/moot/moot/export"
	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/explain"
	"github.com/moot/moot/internal/evaluate"
	"github.com/moot/moot/internal/evidence/evidencetest"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/dataset/datasettest"
)

// enterEvidenceFolder moves to a folder with IDX data, three untrained models and in.png, which it returns.
func enterEvidenceFolder(t *testing.T) image.Image {
	t.Helper()
	t.Chdir(datasettest.WriteIDX(t, 30, 6))
	save := func(name string, file []byte, err error) {
		if err == nil {
			err = os.WriteFile(name, file, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, advocates := range map[string]int{"net.onnx": 3, "judge.onnx": 0} {
		file, err := export.Run(evidencetest.AdvocacyRun(t, []string{"top", "middle", "bottom"}, advocates, runfolder.Data{}))
		save(name, file, err)
	}
	file, err := export.Run(evidencetest.AdvocacyRun(t, []string{"cat", "dog"}, 0, runfolder.Data{}))
	save("pets.onnx", file, err)

	picture := image.NewGray(image.Rect(0, 0, 50, 40))
	for i := range picture.Pix {
		picture.Pix[i] = byte(i)
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, picture)
	save("in.png", encoded.Bytes(), err)
	return picture
}

func TestExplainDrawsWhatTheGoAPIDoes(t *testing.T) {
	picture := enterEvidenceFolder(t)
	out, err := executeLine(t, explainCommand(), "net.onnx in.png -o why.png")
	if err != nil {
		t.Fatal(err)
	}
	model, err := infer.Load("net.onnx")
	if err != nil {
		t.Fatal(err)
	}
	prediction, err := model.ClassifyImage(t.Context(), picture)
	if err != nil {
		t.Fatal(err)
	}
	sheet, err := explain.Draw(prediction)
	if err != nil {
		t.Fatal(err)
	}
	var want bytes.Buffer
	if err := png.Encode(&want, sheet); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("why.png"); !bytes.Equal(got, want.Bytes()) {
		t.Error("the command and explain.Draw give different pictures")
	}
	if words := strings.Fields(out); len(words) != 6 || words[1] != prediction.Label {
		t.Errorf("the prediction is %s, and the command printed\n%s", prediction.Label, out)
	}
}

func TestEvalEvidenceUsesTheClassifierThatIsNamed(t *testing.T) {
	enterEvidenceFolder(t)
	for flags, learned := range map[string]bool{"": true, "--classifier judge.onnx": false} {
		out, err := executeLine(t, evalCommand(), "net.onnx --data . --evidence --json "+flags)
		var result evaluate.ClassifierResult
		if err != nil || json.Unmarshal([]byte(out), &result) != nil || result.Evidence == nil {
			t.Fatalf("%q gave %s, %v", flags, out, err)
		}
		if result.Evidence.Examples != 6 || result.Evidence.RefereeAccuracy > 0.99 != learned {
			t.Errorf("%q gave\n%s", flags, result)
		}
	}
}

func TestEvidenceCommandsNameWhatIsWrong(t *testing.T) {
	enterEvidenceFolder(t)
	for _, c := range []struct {
		command    *cobra.Command
		args, want string
	}{
		{explainCommand(), "net.onnx in.png -o ./in.png", "overwrite the input"},
		{explainCommand(), "net.onnx in.png -o net.onnx", "end in .png"},
		{explainCommand(), "net.onnx in.png --example 2 -o why.png", "1 to 1"},
		{explainCommand(), "net.onnx judge.onnx -o why.png", "judge.onnx"},
		{explainCommand(), "judge.onnx in.png -o why.png", "no advocates"},
		{explainCommand(), "zoo:generator-gaussian in.png -o why.png", "takes an advocacy net"},
		{evalCommand(), "judge.onnx --data . --evidence", "no advocates"},
		{evalCommand(), "zoo:generator-gaussian --data line --limit 1 --evidence", "takes an advocacy net"},
		{evalCommand(), "net.onnx --data . --classifier judge.onnx", "only with --evidence"},
		{evalCommand(), "net.onnx --data . --evidence --classifier net.onnx", "its own maps"},
		{evalCommand(), "net.onnx --data . --evidence --classifier pets.onnx", "its classes are"},
		{evalCommand(), "net.onnx --data . --evidence --limit -1", "--limit is"},
		{reportCommand(), ". -o run.json", "end in .html"},
		{reportCommand(), ". -o page.html", "not a run folder"},
	} {
		if _, err := executeLine(t, c.command, c.args); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s gave %v, want %q", c.command.Name(), c.args, err, c.want)
		}
	}
}
