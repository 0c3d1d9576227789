package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/onnx"
)

// checkOutput refuses an -o that would misname its file, or replace an input.
func checkOutput(output string, extensions []string, inputs ...string) error {
	if !slices.Contains(extensions, strings.ToLower(filepath.Ext(output))) {
		return exit.Usagef("%s should end in %s", output, extensions[0])
	}
	return checkNotInput(output, inputs...)
}

// checkModelOutput lets a model have any name, but replace only another model.
func checkModelOutput(output string, inputs ...string) error {
	if err := checkNotInput(output, inputs...); err != nil {
		return err
	}
	info, err := os.Stat(output)
	if replaces := err == nil && info.Mode().IsRegular() && info.Size() > 0; !replaces || strings.EqualFold(filepath.Ext(output), ".onnx") {
		return nil
	}
	content, err := os.ReadFile(output)
	if err != nil {
		return err
	}
	if _, err := onnx.Decode(content); err != nil {
		return exit.Usagef("-o would overwrite %s, which is not a model; choose another name", output)
	}
	return nil
}

func checkNotInput(output string, inputs ...string) error {
	written, _ := os.Stat(output) // a missing file is the same as none
	for _, input := range inputs {
		if read, _ := os.Stat(input); os.SameFile(read, written) {
			return exit.Usagef("writing %s would overwrite the input; choose another name", output)
		}
	}
	return nil
}

// printable keeps a file's text from driving the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
