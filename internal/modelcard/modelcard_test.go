package modelcard

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These keys and values are format 1. Every later release must read them.
func TestFormatOne(t *testing.T) {
	stored := map[string]string{
		"moot.format": "1", "moot.kind": "advocacy", "moot.labels": `["cat","a \"dog\""]`,
		"moot.preprocessing": `{"kind":"image"}`, "moot.settings": `{"lr":0.1}`, "moot.seed": "0",
		"moot.data": "pets", "moot.data_sha256": "ab12", "moot.scores": `{"accuracy":0.5}`,
	}
	card := Card{
		Kind: Advocacy, Labels: []string{"cat", `a "dog"`},
		Preprocessing: []byte(`{"kind":"image"}`), Settings: []byte(`{"lr":0.1}`), Seed: new(uint64),
		Data: "pets", DataSHA256: "ab12", Scores: map[string]float64{"accuracy": 0.5},
	}
	read, readErr := Read(stored)
	written, writeErr := card.Metadata()
	if diff := cmp.Diff(card, read) + cmp.Diff(stored, written); diff != "" || readErr != nil || writeErr != nil {
		t.Error(diff, readErr, writeErr)
	}
}

func TestOtherModelsAreRefused(t *testing.T) {
	if _, err := Read(nil); !errors.Is(err, ErrAbsent) {
		t.Errorf("no metadata: %v", err)
	}
	if _, err := Read(map[string]string{"moot.format": "2"}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a newer format: %v", err)
	}
}
