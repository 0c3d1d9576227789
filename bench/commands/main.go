//go:build unix

// Commands times every moot command on a small input and on one ten times as
// large, and prints Markdown. It invents the inputs. `make bench` runs it.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/moot/moot/bench/internal/measure"
)

// A job is a command to time. In its command lines, $N is the size and $THREADS the flag's value.
type job struct {
	name    string
	small   int    // 0 if it has no size
	unit    string // of the size
	input   func(folder string, size int) error
	setup   string // an untimed command to run first
	command string
}

const (
	trainAdvocacy = "train advocacy --data pictures --epochs 1 --out run --threads $THREADS"
	trainBriefly  = trainAdvocacy + " --limit 100 --refresh-statistics 1"
	fitTable      = "fit table.csv --label class -o table.onnx"
)

var jobs = []job{
	{"train advocacy", 500, "pictures", writePictures, "", trainAdvocacy},
	{"train generator", 100, "steps", nil, "", "train generator --epochs 1 --steps $N --out run --threads $THREADS"},
	{"train sweep", 1, "cell", writeSweep, "", "train sweep sweep.toml --threads $THREADS"},
	{"export", 3, "classes", writeClasses, trainBriefly, "export run -o model.onnx"},
	{"export --check", 3, "classes", writeClasses, trainBriefly, "export run -o model.onnx --check"},
	{"report", 100, "pictures", writePictures, trainAdvocacy + " --method advocacy", "report run -o report.html"},
	{"eval", 500, "pictures", writePictures, "", "eval zoo:mnist --data pictures"},
	{"eval --evidence", 50, "pictures", writePictures, "", "eval zoo:mnist --data pictures --evidence"},
	{"predict, pictures", 500, "pictures", writePictures, "", "predict zoo:mnist pictures"},
	{"explain", 1, "megapixel", writePhoto, "", "explain zoo:mnist photo.jpg -o why.png"},
	{"fit", 5000, "rows", writeTable, "", fitTable},
	{"predict, table", 5000, "rows", writeTable, fitTable, "predict table.onnx table.csv"},
	{"run", 100, "pictures", writeBatch, "", "run zoo:mnist --input x=x.npy --out outputs"},
	{"boundaries", 3, "tasks", nil, "", "boundaries zoo:generator-gaussian --tasks $N -o boundaries.png"},
	{"inspect", 0, "", nil, "", "inspect zoo:mnist"},
	{"zoo", 0, "", nil, "", "zoo mnist -o mnist.onnx"},
}

func main() {
	moot := flag.String("moot", "bin/moot", "the built command, with moot-train beside it")
	only := flag.String("only", "", "time only the commands whose names match this `pattern`")
	threads := flag.Int("threads", runtime.GOMAXPROCS(0), "threads for training")
	flag.Parse()
	log.SetFlags(0)
	pattern, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	program, err := filepath.Abs(*moot)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Command | Small input | Seconds | At 10× | Growth | Peak MB | At 10× | Growth |\n|---|---|--:|--:|--:|--:|--:|--:|")
	for _, j := range jobs {
		if !pattern.MatchString(j.name) {
			continue
		}
		row, err := timer{program, *threads}.row(j)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(row)
	}
}

type timer struct {
	program string
	threads int
}

type cost struct{ seconds, megabytes float64 }

func (t timer) row(j job) (string, error) {
	small, err := t.time(j, j.small)
	if err != nil || j.small == 0 {
		return fmt.Sprintf("| %s | | %.2f | | | %.0f | | |", j.name, small.seconds, small.megabytes), err
	}
	large, err := t.time(j, 10*j.small)
	return fmt.Sprintf("| %s | %d %s | %.2f | %.2f | %.1f× | %.0f | %.0f | %.1f× |", j.name, j.small, j.unit,
		small.seconds, large.seconds, large.seconds/small.seconds,
		small.megabytes, large.megabytes, large.megabytes/small.megabytes), err
}

// time runs a job once, in a folder of its own.
func (t timer) time(j job, size int) (cost, error) {
	folder, err := os.MkdirTemp("", "moot-commands")
	if err != nil {
		return cost{}, err
	}
	defer os.RemoveAll(folder)
	if j.input != nil {
		err = j.input(folder, size)
	}
	if err == nil && j.setup != "" {
		_, err = t.run(j.setup, folder, size)
	}
	if err != nil {
		return cost{}, err
	}
	return t.run(j.command, folder, size)
}

func (t timer) run(line, folder string, size int) (cost, error) {
	line = strings.NewReplacer("$N", strconv.Itoa(size), "$THREADS", strconv.Itoa(t.threads)).Replace(line)
	var messages bytes.Buffer
	command := exec.Command(t.program, strings.Fields(line)...)
	command.Dir, command.Stderr = folder, &messages
	start := time.Now()
	if err := command.Run(); err != nil {
		return cost{}, fmt.Errorf("moot %s: %w\n%s", line, err, &messages)
	}
	return cost{time.Since(start).Seconds(), measure.PeakMB(command.ProcessState.SysUsage().(*syscall.Rusage))}, nil
}
