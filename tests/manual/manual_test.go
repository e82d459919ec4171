// Package manual checks the pages that people read.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

var (
	code        = regexp.MustCompile("(?s)```.*?```|`[^`\n]*\\]\\([^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, root+"/README.md")
	for _, folder := range []string{"", "docs/", "deploy/"} {
		pages, err := filepath.Glob(filepath.Join(root, folder, "*.md"))
		require.NoError(t, err)
		require.NotEmpty(t, pages)
		for _, page := range pages {
			if name := folder + filepath.Base(page); name != "README.md" {
				assert.True(t, strings.Contains(readme, "("+name+")"), "the README does not link %s", name)
			}
			for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
				target := page
				if match[1] != "" {
					target = filepath.Join(filepath.Dir(page), match[1])
				}
				if _, err := os.Stat(target); assert.NoError(t, err, page) && match[2] != "" {
					assert.Contains(t, anchors(read(t, target)), match[2], "%s links to %s", page, target)
				}
			}
		}
	}
}

func TestTheReadingPathStaysShort(t *testing.T) {
	words := 0
	for _, page := range []string{"README.md", "docs/getting-started.md", "docs/chats.md", "docs/skills.md", "docs/architecture.md"} {
		words += len(strings.Fields(read(t, filepath.Join(root, page))))
	}
	assert.LessOrEqual(t, words, 5000)
}
