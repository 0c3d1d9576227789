package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"moot": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: func(env *testscript.Env) error { env.Setenv("REPOSITORY", repository); return nil },
	})
}

func TestOnlyFormulasAreEscaped(t *testing.T) {
	for _, text := range []string{"+", "-", "--", "+/-", "-1", "+1", "-0.5", "<=50K", "a=b", "'a"} {
		if got := inert(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{"=1+1", "=1", "-1+2", "+cmd|' /C calc'!A0", "@SUM(A1)", "-inf", "\t=1"} {
		if got := inert(text); got != "'"+text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
