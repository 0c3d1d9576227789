package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/moot/moot/internal/files"
)

// cudaLibraries are on gotch's link line even for a CPU build. Empty archives
// of these names, searched after libtorch's own folder, satisfy the linker.
var cudaLibraries = []string{
	"cuda", "cudart", "cublas", "cudnn", "caffe2_nvrtc", "nvrtc-builtins",
	"nvrtc", "nvToolsExt", "c10_cuda", "torch_cuda",
}

func checkSystem(system, architecture, compiler string) error {
	if system != "linux" || architecture != "amd64" {
		return fmt.Errorf("training needs Linux on x86-64, and this is %s/%s; `make bin/moot` builds everything else", system, architecture)
	}
	program, _, _ := strings.Cut(compiler, " ")
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("training needs a C++17 compiler: install g++, or name another with CXX= (%w)", err)
	}
	return nil
}

// cgoSettings writes the stub archives and a compiler wrapper into folder,
// and returns the environment variables that use them.
func cgoSettings(prefix, folder, compiler string) ([]string, error) {
	for _, name := range cudaLibraries {
		if err := files.Write(filepath.Join(folder, "lib"+name+".a"), []byte("!<arch>\n")); err != nil {
			return nil, err
		}
	}
	// gotch's own -g -O3 follows CGO_CXXFLAGS, so only a wrapper can override it.
	// Its C++ only forwards calls to libtorch: optimising it takes minutes and gains nothing.
	wrapper := filepath.Join(folder, strings.NewReplacer("/", "_", " ", "_").Replace(compiler))
	if err := files.Write(wrapper, []byte("#!/bin/sh\nexec "+compiler+" \"$@\" -O0 -g0\n")); err != nil {
		return nil, err
	}
	if err := os.Chmod(wrapper, 0o755); err != nil {
		return nil, err
	}
	return []string{
		"CGO_ENABLED=1",
		fmt.Sprintf(`CXX="%s"`, wrapper),
		fmt.Sprintf(`CGO_CXXFLAGS="-I%[1]s/include" "-I%[1]s/include/torch/csrc/api/include"`, prefix),
		// Without --no-as-needed the linker drops libtorch_cuda, and training stays on the CPU.
		fmt.Sprintf(`CGO_LDFLAGS="-L%[1]s/lib" "-Wl,-rpath,%[1]s/lib" "-L%[2]s" -Wl,--no-as-needed`, prefix, folder),
	}, nil
}
