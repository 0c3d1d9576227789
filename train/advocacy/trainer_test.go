//go:build libtorch

package advocacy

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/moot/moot/modelzoo/dataset"
	"github.com/moot/moot/modelzoo/dataset/datasettest"
	"github.com/moot/moot/train"
)

func TestLogitScaleMatchesConfidenceToAccuracy(t *testing.T) {
	// Odds of 3 to 1 that are right 9 times in 10 should be squared.
	probabilities := slices.Repeat([]float32{0.75, 0.25}, 10_000)
	labels := slices.Repeat([]int{0, 0, 0, 0, 0, 0, 0, 0, 0, 1}, 1000)
	if got := logitScale(probabilities, labels, 2); math.Abs(got-2) > 1e-3 {
		t.Errorf("got %v, want 2", got)
	}
	// Four right out of four are a target of 4/5 + 1/10, not certainty.
	if got := logitScale(probabilities[:8], labels[:4], 2); math.Abs(got-2) > 1e-3 {
		t.Errorf("without a mistake: got %v, want 2", got)
	}
}

func TestRefreshingAndCalibratingEachLowerAShortRunsLoss(t *testing.T) {
	data, err := dataset.Open(t.Context(), datasettest.WriteIDX(t, 120, 30))
	if err != nil {
		t.Fatal(err)
	}
	s := Fast.Defaults(Judge, Traits{Classes: len(data.Classes), Examples: data.Train.Len(), Shape: data.Shape})
	s.Epochs, s.Validation, s.LabelSmoothing = 2, 0.25, 0.5
	loss := func(refresh int, calibrate bool) float64 {
		s.RefreshStatistics, s.Calibrate = refresh, calibrate
		job, err := newJob(s, data)
		if err != nil {
			t.Fatal(err)
		}
		run, err := job.Run(t.Context(), train.Options{Out: t.TempDir(), Threads: 1, CheckpointSeconds: 60}, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		return run.Scores[train.Loss]
	}
	if plain, refreshed, calibrated := loss(0, false), loss(4, false), loss(4, true); refreshed > 0.9*plain || calibrated > refreshed/2 {
		t.Errorf("test loss %.3f, refreshed %.3f, and calibrated too %.3f", plain, refreshed, calibrated)
	}
}

func TestEveryRecipePassesItsOwnChecks(t *testing.T) {
	for _, recipe := range []Recipe{Fast, Paper} {
		for _, method := range methods {
			for _, shape := range [][]int{{3, 64, 48}, {1, 4, 4}, {1, 24}, {76, 48}} {
				for _, examples := range []int{2, 50, 5000, 500_000} {
					s := recipe.Defaults(method, Traits{Classes: 2, Examples: examples, Shape: shape})
					if err := s.check(&dataset.Data{Shape: shape}); err != nil {
						t.Errorf("%s, %s, %d of %v: %v", recipe, method, examples, shape, err)
					}
				}
			}
		}
	}
}

func TestLargeEvidenceLowersTheBatchOrIsRefused(t *testing.T) {
	if s := Fast.Defaults(Honest, Traits{Classes: 200, Examples: 50_000, Shape: []int{3, 32, 32}}); s.Batch != 16 {
		t.Errorf("batch %d, want 16", s.Batch)
	}
	data, err := dataset.Open(t.Context(), datasettest.WriteIDX(t, 3000, 3))
	if err != nil {
		t.Fatal(err)
	}
	data.Classes = make([]string, 1000)
	s := exactly(Honest)
	s.Batch = 2048
	if _, err := newJob(s, data); err == nil || !strings.Contains(err.Error(), "--batch 342 at most") {
		t.Errorf("got %v", err)
	}
}
