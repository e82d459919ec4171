package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"skillgate/agent/skills"
	"skillgate/internal/text/plaintext"
)

const maxIDBytes = 64

// found is a skill in a source.
type found struct{ id, path string }

// findSkills lists the folders that have a SKILL.md. Of two with one id, the higher is kept,
// since repositories repeat their skills in the folders of several agents.
func (t tree) findSkills() ([]found, error) {
	var all []found
	searched := 0
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		if searched++; searched > maxEntries {
			return nil, fmt.Errorf("it has more than the limit of %d folders", maxEntries)
		}
		children, err := os.ReadDir(filepath.Join(t.dir, queue[0]))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(children, isSkillFile) {
			if id := t.idOf(queue[0]); !slices.ContainsFunc(all, func(f found) bool { return f.id == id }) {
				all = append(all, found{id, queue[0]})
			}
			continue
		}
		for _, child := range children {
			if child.IsDir() && !isLitter(child.Name()) && child.Name() != "node_modules" {
				queue = append(queue, path.Join(queue[0], child.Name()))
			}
		}
	}
	if len(all) == 0 {
		return nil, errors.New("it holds no SKILL.md")
	}
	return all, nil
}

func isSkillFile(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), "SKILL.md") }

// idOf is the folder's name. A skill at the top of a repository, or of a download of one, has
// no folder that its author named, and goes by the name in its front matter.
func (t tree) idOf(folder string) string {
	id := path.Base(folder)
	unnamed := folder == "." && !t.inPlace
	if folder == "." {
		id = t.source.name()
	}
	if unnamed || strings.HasSuffix(id, "-main") || strings.HasSuffix(id, "-master") {
		if outline, _ := skills.ReadOutline(filepath.Join(t.dir, folder)); checkID(outline.Name) == nil {
			return outline.Name
		}
	}
	return id
}

func checkID(id string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_. ", r)
	}
	if id == "" || id == skills.All || len(id) > maxIDBytes || id[0] == '.' || id != plaintext.OneLine(id) || strings.ContainsFunc(id, odd) {
		return fmt.Errorf("%q cannot be a skill's id: that is up to %d bytes of letters, digits, - and _", id, maxIDBytes)
	}
	return nil
}

// choose returns the named skills, or all if none is named.
func choose(all []found, only []string) (chosen []found, err error) {
	var ids []string
	for _, skill := range all {
		if ids = append(ids, skill.id); len(only) == 0 || slices.Contains(only, skill.id) {
			chosen = append(chosen, skill)
		}
	}
	for _, id := range only {
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("it has no skill %q, only %q", id, slices.Sorted(slices.Values(ids)))
		}
	}
	return chosen, nil
}
