package pretrained

import _ "embed" // for go:embed

//go:embed generator-tables.onnx
var generatorTables string

// GeneratorTables returns the generator behind moot fit, described in docs/table-generator.md.
func GeneratorTables() []byte { return []byte(generatorTables) }
