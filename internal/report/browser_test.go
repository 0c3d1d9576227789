package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/moot/moot/internal/evidence/evidencetest"
	"github.com/moot/moot/internal/runfolder"
	"github.com/moot/moot/modelzoo/dataset/datasettest"
)

type inspection struct {
	Names, Columns                            []string
	Active, Images, Broken, Fetched, Overflow int
	Shaded                                    bool
}

// inspect reports on the page as the browser built it.
const inspect = `({
	Names: [...document.querySelectorAll("#classes tbody th")].map(cell => cell.textContent),
	Columns: [...document.querySelectorAll(".matrix thead th")].map(cell => cell.title),
	Active: document.querySelectorAll("script, iframe, svg, a, [onerror], [onload], [onmouseover]").length,
	Images: document.images.length,
	Broken: [...document.images].filter(image => !image.naturalWidth || !image.src.startsWith("data:")).length,
	Fetched: performance.getEntriesByType("resource").length,
	Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
	Shaded: getComputedStyle(document.querySelector(".matrix .wrong")).backgroundColor != "rgba(0, 0, 0, 0)",
})`

func TestHostileNamesStayTextInABrowser(t *testing.T) {
	browsers := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(browsers, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		t.Skip("no Chromium on the PATH")
	}
	labels := []string{
		`</bdi></th><script>document.body.remove()</script>`,
		`" onmouseover="alert(1)"><img src=missing.png onerror=alert(1)>`,
		strings.Repeat("W", 400),
		"\u202egnp.exe {{.Name}} &amp; 猫 <!--",
	}
	data := runfolder.Data{Name: `</title><svg onload=alert(1)>`, Path: datasettest.WriteIDX(t, 6, 6), TestExamples: 6}
	html := write(t, evidencetest.AdvocacyRun(t, labels, len(labels), data), "")
	checkSections(t, html, "curves confusion classes calibration mistakes gallery evidence settings")
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(html), 0o600); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(browsers[found]), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	defer stop()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	for _, width := range []int64{1200, 380} {
		if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+path)); err != nil {
			t.Fatal(err)
		}
		got, err := chromedp.Run(ctx, chromedp.Evaluate[inspection](inspect))
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(got.Names, labels) || !slices.Equal(got.Columns, labels) ||
			got.Active+got.Broken+got.Fetched+got.Overflow > 0 || got.Images < 10 || !got.Shaded {
			t.Errorf("at a width of %d: %+v", width, got)
		}
	}
}
