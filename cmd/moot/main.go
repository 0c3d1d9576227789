// Moot trains, exports, inspects and runs models. See `moot --help`.
package main

import (
	"os"

	"github.com/moot/moot/internal/cli"
)

func main() { os.Exit(cli.Main()) }
