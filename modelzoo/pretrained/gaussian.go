package pretrained

import _ "embed" // for go:embed

//go:embed generator-gaussian.onnx
var generatorGaussian string

// GeneratorGaussian returns the generator for the paper's Gaussian tasks, described in docs/generator.md.
func GeneratorGaussian() []byte { return []byte(generatorGaussian) }
