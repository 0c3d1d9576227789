package pretrained

import _ "embed" // for go:embed

//go:embed mnist.onnx
var mnist string

//go:embed fashion-mnist.onnx
var fashionMNIST string

// MNIST returns the advocacy net for handwritten digits, described in docs/zoo.md.
func MNIST() []byte { return []byte(mnist) }

// FashionMNIST returns the advocacy net for pictures of clothing, described in docs/zoo.md.
func FashionMNIST() []byte { return []byte(fashionMNIST) }
