package fit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/fit"
)

func ExampleFile() {
	ctx := context.Background()
	classifier, err := fit.File(ctx, "testdata/fruit.csv", fit.Options{Label: "fruit"})
	if err != nil {
		log.Fatal(err)
	}
	for _, column := range classifier.Columns {
		fmt.Println(column.Name, "-", column.As)
	}

	// Or classifier.Save("fruit.onnx") here, and infer.Load in a service.
	model, err := classifier.Model()
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := model.ClassifyRow(ctx, infer.Row{"grams": 41, "skin": "purple", "stone": nil})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(prediction.Label)
	// Output:
	// id - ignored
	// grams - number
	// skin - category
	// stone - boolean
	// fruit - label
	// plum
}

func ExampleNumbers() {
	rows := [][]float64{{1.2, 9}, {0.8, 7}, {1.1, 8}, {3.1, 8}, {2.9, 9}, {3.3, 7}}
	labels := []string{"short", "short", "short", "long", "long", "long"}
	classifier, err := fit.Numbers(context.Background(), []string{"length", "width"}, rows, labels, fit.Options{Linear: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(classifier.Classes[0], "rises with", classifier.Weights.Inputs[0], classifier.Weights.Slopes[0][0] > 0)
	// Output: long rises with length true
}
