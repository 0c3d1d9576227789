package settings

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
)

type rule string

type Shared struct {
	Seed uint64 `json:"seed"`
}

type example struct {
	Shared
	Rate   float64 `json:"lr" min:"0" max:"10"`
	Batch  int     `json:"batch" min:"2"`
	Rule   rule    `json:"rule" choices:"adam,sgd"`
	Mirror bool    `json:"mirror"`
}

var defaults = example{Shared{1}, 0.1, 64, "adam", true}

func declare() (*Chosen[example], *pflag.FlagSet) {
	var chosen Chosen[example]
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.String("config", "", "")
	chosen.AddFlags(flags, defaults)
	return &chosen, flags
}

func read(t *testing.T, file string, args ...string) (*Chosen[example], error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "settings.toml")
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	chosen, flags := declare()
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return chosen, ReadFile(path, flags)
}

func TestFlagsWinOverTheFileAndBothOverDefaults(t *testing.T) {
	const file = "lr = 3e-7\nbatch = 8\nmirror = false\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + file, strings.ReplaceAll(file, "\n", "\r\n"), utf16} {
		chosen, err := read(t, saved, "--batch", "010", "--seed=7")
		if err != nil {
			t.Fatal(err)
		}
		if got, want := chosen.Over(defaults), (example{Shared{7}, 3e-7, 10, "adam", false}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if got := chosen.Over(example{Rule: "sgd", Batch: 512}); got.Rule != "sgd" || got.Batch != 10 {
			t.Errorf("over other defaults: %+v", got)
		}
		if !chosen.Has("lr") || chosen.Has("rule") {
			t.Error("Has does not tell chosen settings from the rest")
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, c := range []struct{ file, flag, want string }{
		{flag: "--lr=nan", want: "finite"},
		{flag: "--lr=11", want: "at most 10"},
		{flag: "--batch=1", want: "at least 2"},
		{flag: "--seed=-1", want: "at least 0"},
		{flag: "--rule=Adam", want: "one of adam, sgd"},
		{file: "batch = 2.5", want: `"batch": it must be a whole number`},
		{file: "mirror = 'yes'", want: "true or false"},
		{file: "learning_rate = 1", want: `"learning_rate": there is no such setting`},
		{file: "config = 'other.toml'", want: "no such setting"},
		{file: "[train]\nlr = 1", want: "outside any [table]"},
		{file: "lr = 1\nrule = adam", want: "line 2"},
		{file: strings.Repeat("#", maxFileSize+1), want: "too large"},
	} {
		if _, err := read(t, c.file, c.flag); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzFileKeepsSettingsInRange(f *testing.F) {
	f.Add("lr = 1e-3\nbatch = 4\nrule = 'sgd'")
	f.Fuzz(func(t *testing.T, file string) {
		chosen, flags := declare()
		var table map[string]any
		if toml.Unmarshal([]byte(file), &table) == nil {
			_ = apply(table, flags)
		}
		if s := chosen.Over(defaults); !(s.Rate >= 0 && s.Rate <= 10) || s.Batch < 2 {
			t.Errorf("accepted %+v", s)
		}
	})
}
