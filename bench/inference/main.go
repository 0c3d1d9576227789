//go:build cgo && unix

// Inference times infer beside ONNX Runtime and onnx-go's Gorgonia backend,
// interleaved in one process, and prints Markdown. `make bench` runs it.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"runtime"
	"time"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/moot/moot/bench/inference/peak"
)

func main() {
	library := flag.String("onnxruntime", "", "the path of libonnxruntime.so")
	exported := flag.String("advocacy", "", "an exported advocacy net to time instead of an untrained one")
	folder := flag.String("models", "", "a folder of other ONNX models to time too")
	only := flag.String("only", "", "a regular expression for the cases to run, such as '^advocacy,.*threads 1'")
	budget := flag.Duration("time", time.Second, "the time for each engine in each case")
	flag.Parse()
	log.SetFlags(0)

	filter, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	ort.SetSharedLibraryPath(*library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		log.Fatalf("loading ONNX Runtime (-onnxruntime): %v", err)
	}
	own, err := ownCases(*exported)
	if err != nil {
		log.Fatal(err)
	}
	outside, err := outsideCases(*folder)
	if err != nil {
		log.Fatal(err)
	}

	gflops := peak.GFLOPS()
	fmt.Printf("%s, %s/%s, %d cores, MOOT_KERNELS=%q, ONNX Runtime %s. Measured peak: %.0f GFLOP/s a core.\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), os.Getenv("MOOT_KERNELS"), ort.GetVersion(), gflops)
	for _, cases := range [][]benchCase{own, outside} {
		if err := table(cases, filter, *budget, gflops); err != nil {
			log.Fatal(err)
		}
	}
}

func table(cases []benchCase, filter *regexp.Regexp, budget time.Duration, gflops float64) error {
	var logRatios float64
	rows := 0
	for _, c := range cases {
		if !filter.MatchString(c.String()) {
			continue
		}
		if rows == 0 {
			fmt.Print("\n| Case | Speed-up | Median µs | p99 µs | Inputs/s | Load ms | Allocations | Of peak | Gorgonia µs |\n",
				"|---|--:|--:|--:|--:|--:|--:|--:|--:|\n")
		}
		r, err := timeCase(c, budget)
		if err != nil {
			return fmt.Errorf("%v: %w", c, err)
		}
		ours, theirs := r.engines[0], r.engines[1]
		gorgonia := ""
		if len(r.engines) > 2 {
			gorgonia = fmt.Sprintf("%.0f", r.engines[2].micros(0.5))
		}
		ratio := theirs.micros(0.5) / ours.micros(0.5)
		share := ""
		if gflops > 0 {
			share = fmt.Sprintf("%.0f%%", 100*float64(r.flops)/(1e3*ours.micros(0.5))/(gflops*float64(c.threads)))
		}
		fmt.Printf("| %v | **%.2f×** | %.1f / %.1f | %.0f / %.0f | %.0f / %.0f | %.1f / %.1f | %.0f | %s | %s |\n",
			c, ratio, ours.micros(0.5), theirs.micros(0.5), ours.micros(0.99), theirs.micros(0.99),
			ours.rate()*float64(c.batch), theirs.rate()*float64(c.batch),
			ours.load.Seconds()*1e3, theirs.load.Seconds()*1e3, r.allocations, share, gorgonia)
		logRatios += math.Log(ratio)
		rows++
	}
	if rows > 0 {
		fmt.Printf("\nPairs are infer / ONNX Runtime. Geometric mean speed-up: %.2f×.\n", math.Exp(logRatios/float64(rows)))
	}
	return nil
}
