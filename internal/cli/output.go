package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moot/moot/internal/cli/exit"
)

// checkOutput refuses an -o that would misname its file, or replace an input.
func checkOutput(output string, extensions []string, inputs ...string) error {
	if !slices.Contains(extensions, strings.ToLower(filepath.Ext(output))) {
		return exit.Usagef("%s should end in %s", output, extensions[0])
	}
	written, _ := os.Stat(output) // a missing file is the same as none
	for _, input := range inputs {
		if read, _ := os.Stat(input); os.SameFile(read, written) {
			return exit.Usagef("%s is the input; choose another name with -o", output)
		}
	}
	return nil
}
