//go:build libtorch

package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/dataset/datasettest"
)

// asCommand makes the test binary act as moot-train.
const asCommand = "MOOT_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

func advocacyCommand(t *testing.T, data, out string, args ...string) *exec.Cmd {
	t.Helper()
	args = slices.Concat([]string{"advocacy", "--data", data, "--out", out, "--threads=1", "--batch=16", "--epochs=3"}, args)
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return command
}

// expect runs the command to its end, and checks its status and a part of its output.
func expect(t *testing.T, command *exec.Cmd, status int, message string) {
	t.Helper()
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != status || !strings.Contains(string(output), message) {
		t.Errorf("%v: got status %d, want %d and %q in:\n%s", command.Args[1:], got, status, message, output)
	}
}

func weightsOf(t *testing.T, dir string) string {
	t.Helper()
	weights, err := os.ReadFile(filepath.Join(dir, "weights.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	return string(weights)
}

// startUntil starts the command, and returns when it has logged a line with this prefix.
func startUntil(t *testing.T, command *exec.Cmd, prefix string) {
	t.Helper()
	log, err := command.StderrPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), prefix) {
			return
		}
	}
	t.Fatalf("%v never logged %q", command.Args[1:], prefix)
}

func stop(t *testing.T, command *exec.Cmd, signal syscall.Signal, wantStatus int) {
	t.Helper()
	err := errors.Join(command.Process.Signal(signal), command.Wait())
	if got := command.ProcessState.ExitCode(); got != wantStatus {
		t.Fatalf("after %v: status %d (%v), want %d", signal, got, err, wantStatus)
	}
}

func TestKilledAndInterruptedRunsEndWithTheSameWeights(t *testing.T) {
	data, unbroken, broken := datasettest.WriteIDX(t, 150, 30), t.TempDir(), t.TempDir()
	// Shuffling, augmentation, dropout and the sampled gradient all draw random numbers.
	run := func(out string, args ...string) *exec.Cmd {
		return advocacyCommand(t, data, out, append(args, "--method=advocacy", "--shift=1", "--threads=2", "--resume")...)
	}
	expect(t, run(unbroken), 0, "accuracy 100.00%")

	// It checkpoints at every step, so the kill is likely to land inside a write.
	killed := run(broken, "--checkpoint-seconds=0")
	startUntil(t, killed, "epoch 1/3  loss")
	time.Sleep(20 * time.Millisecond)
	if err := killed.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	expect(t, run(broken), 1, "another trainer")
	stop(t, killed, syscall.SIGKILL, -1)

	interrupted := run(broken, "--checkpoint-seconds=0")
	startUntil(t, interrupted, "resuming at step")
	stop(t, interrupted, syscall.SIGINT, 1)

	expect(t, run(broken), 0, "resuming at step")
	if weightsOf(t, broken) != weightsOf(t, unbroken) {
		t.Error("the resumed run ended with other weights")
	}
}

func TestTheSeedAndSettingsDecideTheWeights(t *testing.T) {
	data := datasettest.WriteIDX(t, 40, 6)
	config := filepath.Join(t.TempDir(), "run.toml")
	if err := os.WriteFile(config, []byte("seed = 7\nlr = 1e-3\nepochs = 50\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	train := func(args ...string) string {
		out := t.TempDir()
		expect(t, advocacyCommand(t, data, out, args...), 0, "is finished")
		return weightsOf(t, out)
	}
	first := train("--seed=7", "--lr=0.001")
	if train("--config", config) != first {
		t.Error("the same settings, from a file, gave other weights")
	}
	if train("--config", config, "--seed=8") == first {
		t.Error("another seed gave the same weights")
	}
}

func TestMemoryStaysFlat(t *testing.T) {
	data := datasettest.WriteIDX(t, 160, 16)
	peakMiB := func(epochs string) int64 {
		command := advocacyCommand(t, data, t.TempDir(), "--epochs", epochs, "--refresh-statistics=1")
		expect(t, command, 0, "is finished")
		return command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	}
	// Leaking one copy of the weights a step would add 270 MiB.
	if short, long := peakMiB("3"), peakMiB("14"); long > short+40 {
		t.Errorf("%d MiB after 27 steps, but %d after 126", short, long)
	}
}

func TestDivergenceEndsTheRun(t *testing.T) {
	data := datasettest.WriteIDX(t, 60, 6)
	for _, args := range [][]string{
		{"--lr=100"}, {"--lr=1e30", "--optimizer=sgd"},
		{"--lr=3", "--schedule=constant", "--batch=60", "--epochs=1", "--refresh-statistics=0"}, // one step, and no validation
	} {
		out := t.TempDir()
		expect(t, advocacyCommand(t, data, out, args...), 1, "lower --lr")
		run, err := runfolder.Read(out)
		if err == nil {
			_, err = run.Result()
		}
		if !errors.Is(err, runfolder.ErrDiverged) {
			t.Errorf("%v: the result is not refused as diverged: %v", args, err)
		}
	}
}

func TestWrongInputIsExplained(t *testing.T) {
	data := datasettest.WriteIDX(t, 30, 6)
	for _, c := range []struct {
		flag    string
		status  int
		message string
	}{
		{"--method=lying", 2, "one of honest, advocacy"},
		{"--gradient=sampled", 2, "needs --method advocacy"},
		{"--out=", 2, "--out"},
		{"--data=" + filepath.Join(data, "missing"), 1, "no such folder"},
		{"--out=" + data, 1, "choose another folder"},
		{"--device=cuda:99", 1, "not available"},
	} {
		expect(t, advocacyCommand(t, data, t.TempDir(), c.flag), c.status, c.message)
	}
}
