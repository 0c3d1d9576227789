package pretrained_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/modelcard"
	"github.com/moot/moot/modelzoo/generator"
	"github.com/moot/moot/modelzoo/pretrained"
)

func TestEveryModelIsFoundAndLoads(t *testing.T) {
	for _, entry := range pretrained.Models() {
		for _, name := range []string{entry.Name, pretrained.Prefix + entry.Name} {
			if file, err := pretrained.Lookup(name); err != nil || !bytes.Equal(file, entry.ONNX()) {
				t.Errorf("Lookup(%q) gave %d bytes, %v", name, len(file), err)
			}
		}
		model, err := infer.Parse(entry.ONNX())
		if err == nil {
			_, err = modelcard.Read(model.Metadata())
		}
		if err != nil {
			t.Errorf("%s: %v", entry.Name, err)
		}
	}
}

func TestAnUnknownNameListsTheKnownOnes(t *testing.T) {
	if _, err := pretrained.Lookup("zoo:gaussian"); err == nil || !strings.Contains(err.Error(), "generator-gaussian") {
		t.Errorf("got %v", err)
	}
}

func TestGaussianGeneratorIsCloseToBayes(t *testing.T) {
	model, err := infer.Parse(pretrained.GeneratorGaussian())
	if err != nil {
		t.Fatal(err)
	}
	report, err := generator.Score(t.Context(), func(data []float32, batch int) ([]float32, error) {
		x := infer.NewTensor(data, batch, generator.InHandRows, generator.RowSize)
		out, err := model.Run(t.Context(), map[string]infer.Tensor{generator.InputName: x})
		return out[generator.MeanName].Float32s(), err
	}, generator.Gaussian.Test(), generator.TestTasks)
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Generator.Oracle; got < 0.926 || got < report.Bayes.Oracle-0.008 {
		t.Errorf("want at least 92.6%% on the oracle sets, within 0.8 points of Bayes:\n%s", report)
	}
}

func TestAProgramCarriesOnlyTheModelThatItCalls(t *testing.T) {
	path := filepath.Join(t.TempDir(), "onemodel")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", path, "./testdata/onemodel").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range pretrained.Models() {
		if linked := bytes.Contains(program, entry.ONNX()); linked != (entry.Name == "generator-gaussian") {
			t.Errorf("%s linked: %t", entry.Name, linked)
		}
	}
}
