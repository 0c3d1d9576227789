package ops_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/infer/internal/ops"
)

var update = flag.Bool("update", false, "write the table in docs/operators.md again")

// operatorTable lists the registry's operators by the types with which their samples load.
func operatorTable(t *testing.T) string {
	types := map[string][]string{}
	for _, element := range elementTypes {
		for _, n := range supported(t, element) {
			if !slices.Contains(types[n.op], element.String()) {
				types[n.op] = append(types[n.op], element.String())
			}
		}
	}
	var rows []string
	operators := map[string][]string{}
	for _, name := range ops.Names() {
		row := strings.Join(types[name], ", ")
		if operators[row] == nil {
			rows = append(rows, row)
		}
		operators[row] = append(operators[row], name)
	}
	slices.SortStableFunc(rows, func(a, b string) int { return len(operators[b]) - len(operators[a]) })
	table := fmt.Sprintf("| Types of the data | Operators (%d) |\n|---|---|\n", len(ops.Names()))
	for _, row := range rows {
		table += fmt.Sprintf("| %s | %s |\n", row, strings.Join(operators[row], ", "))
	}
	return table
}

func TestDocsListEveryOperator(t *testing.T) {
	const path, start, end = "../../../docs/operators.md", "<!-- Generated: go test ./infer/internal/ops -run Docs -update -->\n\n", "\n<!-- End of generated table -->"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), start)
	_, after, _ := strings.Cut(rest, end)
	want := before + start + operatorTable(t) + end + after
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/operators.md is out of date: run go test ./infer/internal/ops -run Docs -update")
	}
}
