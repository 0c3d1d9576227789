package sweep

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func expand(file string) ([]Cell, error) {
	var table map[string]any
	if err := toml.Unmarshal([]byte(file), &table); err != nil {
		return nil, err
	}
	return Expand(table)
}

func TestGridsExpandOverTheSharedKeys(t *testing.T) {
	cells, err := expand(`
seed = [1, 2]
lr = 1e-3
[[grid]]
method = ["honest", "judge"]
[[grid]]
method = "honest" # a repeat
[[grid]]
scheme = "generator"
seed = 9
`)
	const want = "[{advocacy map[lr:0.001 method:honest seed:1]} {advocacy map[lr:0.001 method:honest seed:2]} " +
		"{advocacy map[lr:0.001 method:judge seed:1]} {advocacy map[lr:0.001 method:judge seed:2]} {generator map[lr:0.001 seed:9]}]"
	if got := fmt.Sprint(cells); got != want {
		t.Errorf("got %s (%v)\nwant %s", got, err, want)
	}
}

func TestNamesAreFileNamesThatTellCellsApart(t *testing.T) {
	a := Cell{"advocacy", map[string]string{"data": "../my pets/", "seed": "1", "lr": "0.1"}}
	b := Cell{"advocacy", map[string]string{"data": "../my pets/", "seed": "1", "lr": "0.2"}}
	if !strings.HasPrefix(a.Name(), "advocacy_my-pets-_1_") || a.Name() == b.Name() {
		t.Errorf("got %s and %s", a.Name(), b.Name())
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	wide := "[" + strings.Repeat("1,", 100) + "]\n"
	for want, file := range map[string]string{
		"no settings": "# nothing",
		"empty list":  "seed = []",
		"[table]":     "[table1]\nseed = 1",
		"more than":   "a = " + wide + "b = " + wide + "c = " + wide,
	} {
		if _, err := expand(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestShards(t *testing.T) {
	const slurm = "SLURM_ARRAY_TASK_"
	for _, c := range []struct{ flag, environment, want string }{
		{"", "", "{0 1}"},
		{"1/3", "", "{1 3}"},
		{"3/3", "", "{0 3}"},
		{"0/3", "JOB_COMPLETION_INDEX=2", "{0 3}"},
		{"4", "JOB_COMPLETION_INDEX=2", "{2 4}"},
		{"", slurm + "ID=6 " + slurm + "MIN=5 " + slurm + "MAX=8 " + slurm + "COUNT=4", "{1 4}"},
		{"", slurm + "ID=5 " + slurm + "MIN=1 " + slurm + "MAX=9 " + slurm + "COUNT=3", "unbroken range"},
		{"", "JOB_COMPLETION_INDEX=2", "--shard N"},
		{"4/3", "", "takes I/N"},
		{"4", "", "takes I/N"},
	} {
		t.Run(c.flag+" "+c.environment, func(t *testing.T) {
			for _, pair := range strings.Fields("JOB_COMPLETION_INDEX= " + slurm + "ID= " + c.environment) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}
			if got := fmt.Sprint(findShard(c.flag)); !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
