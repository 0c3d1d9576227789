// Command patch asks whether maps find evidence whose place is known. Each image
// holds one small patch that gives its class, at a random place among decoys.
//
//	go run ./bench/patch write runs/patch-data
//	moot train advocacy --data runs/patch-data --out runs/patch
//	moot export runs/patch -o models/patch.onnx
//	go run ./bench/patch score models/patch.onnx
package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/internal/cli/exit"
	"github.com/moot/moot/internal/evidence"
)

const (
	trainImages = 8000
	testImages  = 1000
	// target is the share of test images whose predicted class's map must peak on the patch.
	target = 0.9
)

func main() {
	write := &cobra.Command{
		Use: "write FOLDER", Short: "Write the images, for moot train advocacy --data FOLDER", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return errors.Join(
				writeIDX(args[0], "train", drawPictures(trainSplit, trainImages)),
				writeIDX(args[0], "t10k", drawPictures(testSplit, testImages)))
		},
	}
	score := &cobra.Command{Use: "score MODEL", Short: "Count the maps that peak on the patch", Args: cobra.ExactArgs(1)}
	validation := score.Flags().Bool("validation", false, "use other images than the test set, for choosing settings")
	score.RunE = func(c *cobra.Command, args []string) error {
		model, err := infer.Load(args[0])
		if err != nil {
			return err
		}
		split := uint64(testSplit)
		if *validation {
			split = validationSplit
		}
		return report(c.Context(), evidence.Net{Model: model, Shape: evidence.Shape{1, side, side}, Classes: classes}, drawPictures(split, testImages))
	}
	root := &cobra.Command{Use: "patch", Short: "Test maps on images with a planted patch"}
	root.AddCommand(write, score)
	os.Exit(exit.Run(root))
}

func report(ctx context.Context, net evidence.Net, pictures []picture) error {
	if !net.HasMaps() {
		return evidence.ErrNoMaps
	}
	var right, own, other, brightest float64
	for _, p := range pictures {
		x := make([]float32, len(p.pixels))
		for i, pixel := range p.pixels {
			x[i] = float32(pixel) / 255
		}
		e, err := net.Explain(ctx, x)
		if err != nil {
			return err
		}
		if e.Class() == p.class {
			right++
		}
		own += peaksWithin(e.Map(e.Class()), p.patch)
		other += peaksWithin(e.Map(e.Class()+1), p.patch)
		brightest += peaksWithin(x, p.patch)
	}
	percent := 100 / float64(len(pictures))
	fmt.Printf("%d images, %.1f%% classified rightly. The peak is on the patch for:\n", len(pictures), right*percent)
	fmt.Printf("%5.1f%%  the predicted class's map\n%5.1f%%  the next class's map\n%5.1f%%  brightness\n%5.1f%%  a random map, in expectation\n",
		own*percent, other*percent, brightest*percent, 100.0*patchSide*patchSide/(side*side))
	if own < target*float64(len(pictures)) {
		return fmt.Errorf("that is below the target of %.0f%%", 100*target)
	}
	return nil
}

// peaksWithin returns the share of a map's highest sites that lie in box, so that a flat map scores chance.
func peaksWithin[T float32 | float64](sites []T, box image.Rectangle) float64 {
	top := slices.Max(sites)
	var inside, peaks float64
	for i, value := range sites {
		if value == top {
			peaks++
			if image.Pt(i%side, i/side).In(box) {
				inside++
			}
		}
	}
	return inside / peaks
}
