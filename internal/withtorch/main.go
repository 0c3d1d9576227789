// Withtorch runs a command with the cgo settings that gotch needs, fetching
// libtorch first if there is none. The Makefile builds and tests through it:
//
//	go run ./internal/withtorch go test -tags libtorch ./train/...
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: withtorch COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	if err := run(os.Args[1:]); err != nil {
		if !errors.As(err, new(*exec.ExitError)) { // a command that ran has said why itself
			fmt.Fprintln(os.Stderr, "moot:", err)
		}
		os.Exit(1)
	}
}

func run(args []string) error {
	settings, err := prepare()
	if err != nil {
		return err
	}
	command := exec.Command(args[0], args[1:]...)
	command.Env = append(os.Environ(), settings...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}

// prepare returns the environment variables for cgo. All paths in them are per
// user, not per clone, so that clones share the compiled C++ in Go's build cache.
func prepare() ([]string, error) {
	compiler := cmp.Or(os.Getenv("CXX"), "g++")
	if err := checkSystem(runtime.GOOS, runtime.GOARCH, compiler); err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "moot")
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(cache, "libtorch.lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()

	prefix, err := findLibtorch(os.Getenv("LIBTORCH"), cache, officialArchive)
	if err != nil {
		return nil, err
	}
	return cgoSettings(prefix, filepath.Join(cache, "gotch"), compiler)
}
