//go:build libtorch

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/moot/moot/internal/runfolder"
	scheme "github.com/moot/moot/train/advocacy"
)

// A peer is the PyTorch script, which answers each line of JSON with another.
type peer struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
	version string
}

// A job is a step to reproduce. Before and After are moot's weights either side
// of its first step, on the first Batches[0] examples and with the dropout Mask.
type job struct {
	Settings      scheme.Settings
	Pixels, Mask  []float32
	Labels        []int
	Batches       []int
	Before, After runfolder.Tensors
	Compile       bool
}

// A choice is the peer's fastest form of a job.
type choice struct {
	Form string
	// Cosine compares its first update with moot's: the least over the Judge
	// and the advocates, and over its float32 forms.
	Cosine float64
}

func startPeer(python, script string, threads int) (*peer, error) {
	p := &peer{command: exec.Command(python, script, strconv.Itoa(threads))}
	// The environment from before the backend changed how OpenMP waits.
	p.command.Env, p.command.Stderr = os.Environ(), os.Stderr
	out, err := p.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if p.in, err = p.command.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	p.out = json.NewDecoder(out)
	return p, p.read(&p.version)
}

func (p *peer) stop() {
	p.in.Close()
	_ = p.command.Wait() // a failure has shown in read
}

func (p *peer) read(answer any) error {
	if err := p.out.Decode(answer); err != nil {
		return fmt.Errorf("the PyTorch peer did not answer: %w", err)
	}
	return nil
}

func (p *peer) ask(question, answer any) error {
	if err := json.NewEncoder(p.in).Encode(question); err != nil {
		return err
	}
	return p.read(answer)
}

func (p *peer) choose(j job) (c choice, err error) {
	err = p.ask(j, &c)
	return c, err
}

// burst times the chosen form, and returns images a second.
func (p *peer) burst(length time.Duration) (rate float64, err error) {
	err = p.ask(length.Seconds(), &rate)
	time.Sleep(300 * time.Millisecond) // for its OpenMP threads to stop spinning
	return rate, err
}
