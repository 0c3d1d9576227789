// Command onemodel uses one shipped model, so that a test can see what the linker keeps.
package main

import (
	"os"

	"github.com/moot/moot/modelzoo/pretrained"
)

func main() { _, _ = os.Stdout.Write(pretrained.GeneratorGaussian()) }
