package infer_test

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moot/moot/infer"
	"github.com/moot/moot/infer/internal/testmodel"
)

func TestOneModelServesManyGoroutines(t *testing.T) {
	for _, model := range testmodel.Models {
		shared, private := mustParse(t, model.Bytes(), infer.WithThreads(3)), mustParse(t, model.Bytes())
		var group sync.WaitGroup
		for caller := range 64 {
			shape := model.Shape(1 + caller%5)
			x := infer.NewTensor(testmodel.Noise(uint64(caller), shape...), shape...)
			want, name := mustRun(t, private, x)[0], private.Outputs()[0].Name
			group.Go(func() {
				for range 3 {
					if out, err := shared.Run(t.Context(), inputs{"x": x}); err != nil || !sameBits(out[name].Float32s(), want.Float32s()) {
						t.Errorf("%s, caller %d: wrong result, error %v", model.Name, caller, err)
					}
				}
			})
		}
		group.Wait()
	}
}

func TestRunAllocatesLittleButItsOutputs(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop its contents at random")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	for _, model := range testmodel.Models {
		for _, rows := range []int{1, 100} {
			m, in := mustParse(t, model.Bytes(), infer.WithThreads(2)), inputs{"x": noise(model.Shape(rows)...)}
			got := testing.AllocsPerRun(5, func() {
				if _, err := m.Run(context.Background(), in); err != nil {
					t.Fatal(err)
				}
			})
			if want := len(m.Outputs()) + 5; int(got) > want { // the rest are the map and one list
				t.Errorf("%s, %d rows: %v allocations, want at most %d", model.Name, rows, got, want)
			}
		}
	}
}

// settledHeap returns the bytes in use once the pools have emptied, which takes two collections.
func settledHeap() int {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// wantFlat fails if work leaves more than a megabyte, or any goroutine but the process's helpers.
func wantFlat(t *testing.T, work func()) {
	t.Helper()
	heap, goroutines := settledHeap(), runtime.NumGoroutine()
	work()
	if grown := settledHeap() - heap; grown > 1<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	if more := runtime.NumGoroutine() - goroutines; more > runtime.GOMAXPROCS(0) {
		t.Errorf("%d more goroutines", more)
	}
}

// A gate is a context that holds each run at its third poll, by when it has an arena, until all have come.
type gate struct {
	context.Context
	polls   atomic.Int32
	arrived *sync.WaitGroup
}

func (g *gate) Err() error {
	if g.polls.Add(1) == 3 {
		g.arrived.Done()
		g.arrived.Wait()
	}
	return nil
}

func TestHeapReturnsAfterABurst(t *testing.T) {
	m, x := mustParse(t, testmodel.Advocacy.Bytes()), noise(testmodel.Advocacy.Shape(1)...)
	mustRun(t, m, x)
	wantFlat(t, func() {
		var arrived, done sync.WaitGroup
		arrived.Add(1000)
		for range 1000 {
			done.Go(func() {
				if _, err := m.Run(&gate{Context: context.Background(), arrived: &arrived}, inputs{"x": x}); err != nil {
					t.Error(err)
				}
			})
		}
		done.Wait()
	})
	runtime.KeepAlive(m)
}

func TestSwappedModelsLeaveNothing(t *testing.T) {
	file, x := testmodel.Advocacy.Bytes(), noise(testmodel.Advocacy.Shape(1)...)
	wantFlat(t, func() {
		for range 1000 {
			mustRun(t, mustParse(t, file), x)
		}
	})
}

func TestNewShapesLeaveNothing(t *testing.T) {
	m := mustParse(t, chain(func(n *testmodel.Net, x string) string {
		return n.Conv(n.Do("Relu", n.Conv(x, 2, 16, nil, 3)), 16, 16, nil, 3)
	}, 1, 2, "width"))
	wantFlat(t, func() {
		for width := range 1000 {
			mustRun(t, m, noise(1, 2, 10+width))
		}
	})
	runtime.KeepAlive(m)
}

// BenchmarkCallers reports throughput and p99 latency with 1, GOMAXPROCS and 4·GOMAXPROCS callers of one model.
func BenchmarkCallers(b *testing.B) {
	m, in := mustParse(b, testmodel.Advocacy.Bytes()), inputs{"x": noise(testmodel.Advocacy.Shape(8)...)}
	for _, callers := range []int{1, runtime.GOMAXPROCS(0), 4 * runtime.GOMAXPROCS(0)} {
		b.Run(fmt.Sprint(callers), func(b *testing.B) {
			latencies := make([]time.Duration, b.N)
			var group sync.WaitGroup
			for caller := range callers {
				group.Go(func() {
					for i := caller; i < b.N; i += callers {
						start := time.Now()
						if _, err := m.Run(context.Background(), in); err != nil {
							b.Error(err)
						}
						latencies[i] = time.Since(start)
					}
				})
			}
			group.Wait()
			slices.Sort(latencies)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
			b.ReportMetric(float64(latencies[b.N*99/100]), "p99-ns")
		})
	}
}
