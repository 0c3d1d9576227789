// Package cmd_test tests moot as its users meet it: the two built commands, their help, and the manual.
package cmd_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// repository is the module's root, from this package's folder.
const repository = ".."

// A page is the text of a Markdown file.
type page string

var (
	fenced     = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`) // file, anchor
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlugs = regexp.MustCompile(`[^\pL\pN _-]`)
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// manual returns the pages at the root and in docs, by their path from the root.
func manual(t *testing.T) map[string]page {
	t.Helper()
	pages := map[string]page{}
	for _, folder := range []string{".", "docs"} {
		entries, err := os.ReadDir(filepath.Join(repository, folder))
		check(t, err)
		for _, entry := range entries {
			if name := path.Join(folder, entry.Name()); path.Ext(name) == ".md" {
				text, err := os.ReadFile(filepath.Join(repository, name))
				check(t, err)
				pages[name] = page(text)
			}
		}
	}
	return pages
}

// blocks returns the code blocks that are marked as this language.
func (p page) blocks(language string) (blocks []string) {
	for _, match := range fenced.FindAllStringSubmatch(string(p), -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	return blocks
}

func (p page) prose() string { return fenced.ReplaceAllString(string(p), "") }

// anchors returns the names that GitHub gives the headings.
func (p page) anchors() (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(p.prose(), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	pages := manual(t)
	inReadme := map[string]bool{}
	for name, p := range pages {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(p.prose(), ""), -1) {
			file, anchor, target := match[1], match[2], name
			if strings.Contains(file, "://") {
				continue
			}
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !slices.Contains(pages[target].anchors(), anchor) {
				t.Errorf("%s: %s has no heading for #%s", name, target, anchor)
			}
			inReadme[target] = inReadme[target] || name == "README.md"
		}
	}
	for name := range pages {
		if path.Dir(name) == "docs" && !inReadme[name] {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}
