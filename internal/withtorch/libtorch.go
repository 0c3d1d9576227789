package main

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/moot/moot/internal/download"
)

// gotch v0.9.1 is generated for libtorch 2.1 with the C++11 ABI.
const (
	version         = "2.1.2"
	officialArchive = "https://download.pytorch.org/libtorch/cpu/libtorch-cxx11-abi-shared-with-deps-" + version + "%2Bcpu.zip"
)

// Other builds wait for the download, so it must end.
const (
	maxArchiveBytes = 1 << 30
	archiveTimeout  = 30 * time.Minute
)

// findLibtorch returns a folder with libtorch's include and lib: the given one,
// or else the one in cache, which it installs if need be.
func findLibtorch(given, cache, archiveURL string) (string, error) {
	if given != "" {
		if err := checkLibtorch(given); err != nil {
			return "", fmt.Errorf("LIBTORCH=%s: %w", given, err)
		}
		return filepath.Abs(given)
	}
	// A conda prefix cannot be renamed into place, so a marker says that it is whole.
	prefix := filepath.Join(cache, "libtorch-"+version)
	marker := filepath.Join(prefix, ".complete")
	if _, err := os.Stat(marker); err == nil {
		return prefix, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	err := install(prefix, archiveURL)
	if err == nil {
		err = checkLibtorch(prefix)
	}
	if err != nil {
		return "", fmt.Errorf("installing libtorch %s: %v; try again, or pass LIBTORCH=FOLDER", version, err) //nolint:errorlint // wrapped, an ExitError would go unprinted
	}
	return prefix, os.WriteFile(marker, nil, 0o644)
}

func checkLibtorch(prefix string) error {
	header, err := os.ReadFile(filepath.Join(prefix, "include/torch/csrc/api/include/torch/version.h"))
	if err != nil {
		return fmt.Errorf("not a libtorch folder: %w", err)
	}
	if !bytes.Contains(header, []byte(`"2.1.`)) {
		return fmt.Errorf("gotch needs libtorch 2.1, such as %s, and this is another version", version)
	}
	config, _ := os.ReadFile(filepath.Join(prefix, "share/cmake/Torch/TorchConfig.cmake")) // some packagers leave it out
	if bytes.Contains(config, []byte("_GLIBCXX_USE_CXX11_ABI=0")) {
		return fmt.Errorf("gotch needs the cxx11-abi build of libtorch %s, and this has the older ABI", version)
	}
	return nil
}

func install(prefix, archiveURL string) error {
	for _, conda := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(conda); err != nil {
			continue
		}
		fmt.Fprintf(os.Stderr, "Installing libtorch %s from conda-forge into %s (once)\n", version, prefix)
		command := exec.Command(conda, "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", "libtorch="+version+"=cpu_mkl*")
		command.Stdout, command.Stderr = os.Stderr, os.Stderr
		return command.Run()
	}
	fmt.Fprintf(os.Stderr, "Downloading %s into %s (once)\n", archiveURL, prefix)
	return installArchive(prefix, archiveURL)
}

func installArchive(prefix, url string) error {
	data, err := download.Get(context.Background(), url, maxArchiveBytes, archiveTimeout)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	root, err := fs.Sub(archive, "libtorch")
	if err != nil {
		return err
	}
	return os.CopyFS(prefix, root)
}
