package infer_test

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"image"
	"image/color"
	"log"

	"github.com/moot/moot/infer"
)

// trendModel tells whether four temperatures rise or fall.
//
//go:embed testdata/trend.onnx
var trendModel []byte

func Example() {
	model, err := infer.Load("testdata/sides.onnx")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Inputs())

	pixels := make([]float32, 16)
	pixels[0] = 1
	out, err := model.Run(context.Background(), map[string]infer.Tensor{"x": infer.NewTensor(pixels, 1, 1, 4, 4)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", out["probabilities"].Float32s())
	// Output:
	// [x: float32[batch 1 4 4]]
	// [0.73 0.27]
}

func ExampleModel_Run_wrongInput() {
	model, err := infer.Load("testdata/sides.onnx")
	if err != nil {
		log.Fatal(err)
	}
	_, err = model.Run(context.Background(), map[string]infer.Tensor{"x": infer.Zeros(infer.Float32, 4, 4)})
	fmt.Println(errors.Is(err, infer.ErrInput))
	fmt.Println(err)
	// Output:
	// true
	// wrong input: "x" has shape [4 4], and the model takes [batch 1 4 4]
}

func ExampleModel_ClassifyImage() {
	model, err := infer.Load("testdata/sides.onnx")
	if err != nil {
		log.Fatal(err)
	}
	picture := image.NewGray(image.Rect(0, 0, 4, 4))
	picture.Set(3, 1, color.White)
	p, err := model.ClassifyImage(context.Background(), picture)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f, with maps of shape %v\n", p.Label, p.Probabilities[p.Class], p.Evidence.Shape())
	// Output: right 0.73, with maps of shape [2 1 4 4]
}

func ExampleModel_ClassifySeries() {
	model, err := infer.Parse(trendModel)
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.ClassifySeries(context.Background(), [][]float32{{36.6, 37.0, 38.2, 39.1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %v %.2f\n", p.Label, p.Labels, p.Probabilities)
	// Output: rising: [falling rising] [0.14 0.86]
}
