package download

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

func TestBounds(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "four")
		if r.URL.Path == "/stalls" {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}))
	defer server.Close()

	if content, err := Get(t.Context(), server.URL, 4, time.Minute); err != nil || string(content) != "four" {
		t.Errorf("at the limit: got %q, %v", content, err)
	}
	if content, err := Get(t.Context(), server.URL, 3, time.Minute); err == nil {
		t.Errorf("over the limit: got %q", content)
	}
	if _, err := Get(t.Context(), server.URL+"/stalls", 100, 50*time.Millisecond); !os.IsTimeout(err) {
		t.Errorf("from a stalled server: got %v, want a timeout", err)
	}
}
