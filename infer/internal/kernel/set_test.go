package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

const guardLength = 80

var nan = float32(math.NaN())

// guarded returns n NaNs, and the whole buffer with its guards on either side.
// A kernel that uses what it should not have read makes a NaN of its output.
func guarded(n int) (inner, whole []float32) {
	whole = make([]float32, n+2*guardLength)
	for i := range whole {
		whole[i] = math.Float32frombits(0x7fc0dead)
	}
	return whole[guardLength:][:n:n], whole
}

func checkGuards(t failer, whole []float32) {
	t.Helper()
	for i := range guardLength {
		if math.Float32bits(whole[i]) != 0x7fc0dead || math.Float32bits(whole[len(whole)-1-i]) != 0x7fc0dead {
			t.Fatalf("%s wrote outside its buffer", active.name)
		}
	}
}

// random returns n values in [-1, 1) between guards.
func random(seed uint64, n int) []float32 {
	source := rand.New(rand.NewPCG(seed, 0))
	values, _ := guarded(n)
	for i := range values {
		values[i] = float32(source.Int32()-1<<30) / (1 << 30)
	}
	return values
}

// checkEverySet checks that run gives want, to the tolerance, with the same bits on every set.
func checkEverySet(t failer, want []float64, tolerance float64, run func(dst []float32)) {
	t.Helper()
	var first []float32
	for _, name := range Names() {
		got, whole := guarded(len(want))
		func() {
			defer Use(name)()
			run(got)
			checkGuards(t, whole)
		}()
		if first == nil {
			first = got
		}
		for i, x := range got {
			if math.IsNaN(want[i]) && x != x {
				continue
			}
			if float64(x) != want[i] && !(math.Abs(float64(x)-want[i]) <= tolerance) {
				t.Fatalf("%s: element %d is %v, want %v", name, i, x, want[i])
			}
			if math.Float32bits(x) != math.Float32bits(first[i]) {
				t.Fatalf("element %d is %v on %s and %v on %s", i, x, name, first[i], Names()[0])
			}
		}
	}
}

func TestUnknownSetIsAnError(t *testing.T) {
	if _, err := find("sse9"); err == nil {
		t.Error("no error for an unknown set")
	}
	if s, err := find("portable"); err != nil || s.lanes != 1 {
		t.Errorf("portable: got %v, %v", s, err)
	}
}
