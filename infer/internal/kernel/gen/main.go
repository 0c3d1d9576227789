// Command gen writes the z* files of package kernel into the folder above, and
// those of the training backend into train/internal/lanes.
//
// Each of its other files describes a group of kernels, once for all
// instruction sets, and registers it from init.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/moot/moot/infer/internal/kernel/gen/vm"
)

var groups = map[string][]vm.Kernel{}

// register adds kernels to the files z<stem>.go, z<stem>_amd64.s and z<stem>_arm64.s.
func register(stem string, kernels ...vm.Kernel) {
	groups[stem] = append(groups[stem], kernels...)
}

// training holds the kernels of package lanes, by stem.
var training = map[string][]vm.Kernel{}

func main() {
	write("..", "kernel", []string{"", "amd64", "arm64"}, groups)
	write("../../../../train/internal/lanes", "lanes", []string{"amd64"}, training)
}

func write(folder, pkg string, architectures []string, groups map[string][]vm.Kernel) {
	files, err := vm.Generate(pkg, architectures, groups)
	if err != nil {
		log.Fatal(err)
	}
	for name, source := range files {
		if err := os.WriteFile(filepath.Join(folder, name), source, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
