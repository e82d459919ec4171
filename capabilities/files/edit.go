package files

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"skillgate/agent"
)

const maxEdits = 100

type editArgs struct {
	Path     string `json:"path"`
	Edits    []edit `json:"edits"`
	Encoding string `json:"encoding,omitempty" jsonschema:"if reading needed it"`
}

type edit struct {
	Old string `json:"old" jsonschema:"must occur exactly once in the original"`
	New string `json:"new"`
}

func (t tools) edit(_ context.Context, caller agent.Caller, args editArgs) (fileResult, error) {
	if len(args.Edits) == 0 || len(args.Edits) > maxEdits {
		return fileResult{}, fmt.Errorf("give from 1 to %d edits", maxEdits)
	}
	at, err := t.locateToWrite(caller, args.Path)
	if err != nil {
		return fileResult{}, err
	}
	file, err := at.root.Open(at.path)
	if err != nil {
		return fileResult{}, err
	}
	defer file.Close()
	if err := at.checkSize(file, "edited"); err != nil {
		return fileResult{}, err
	}
	var original strings.Builder
	original.Grow(int(file.Size()))
	if _, err := io.Copy(&original, file); err != nil {
		return fileResult{}, err
	}
	text, encoding, err := decodeToEdit(original.String(), args.Encoding)
	if err != nil {
		return fileResult{}, err
	}
	edited, err := applyEdits(text, args.Edits)
	if err == nil {
		edited, err = encodeEdited(edited, encoding)
	}
	if err != nil {
		return fileResult{}, fmt.Errorf("%w; nothing was changed", err)
	}
	return at.save(edited)
}

// match is where an edit's old text lies once every CRLF is read as LF.
type match struct {
	start, end int
	index      int
}

// applyEdits takes CRLF and LF as equal when matching, and copies all that lies
// between the matches byte for byte.
func applyEdits(original string, edits []edit) (string, error) {
	matches, err := findMatches(withLF(original), edits)
	if err != nil {
		return "", err
	}
	var edited strings.Builder
	edited.Grow(len(original))
	copied, matched := 0, 0 // the same place in the original, and in its LF form
	for _, m := range matches {
		start := advance(original, copied, m.start-matched)
		end := advance(original, start, m.end-m.start)
		edited.WriteString(original[copied:start])
		edited.WriteString(withEndingsOf(original, start, end, edits[m.index].New))
		copied, matched = end, m.end
	}
	edited.WriteString(original[copied:])
	return edited.String(), nil
}

// findMatches returns each edit's one match, in the order of the text.
func findMatches(text string, edits []edit) ([]match, error) {
	matches := make([]match, len(edits))
	for i, e := range edits {
		old := withLF(e.Old)
		if old == "" {
			return nil, fmt.Errorf("edit %d: old is empty; to add text, quote the passage next to it", i+1)
		}
		start, count := strings.Index(text, old), strings.Count(text, old)
		if count == 1 && strings.Contains(text[start+1:], old) {
			count = 2 // Count misses a match that overlaps another
		}
		switch {
		case count == 0:
			return nil, fmt.Errorf("edit %d: old text not found (0 matches): read the file and copy the passage exactly", i+1)
		case count > 1:
			return nil, fmt.Errorf("edit %d: old text is not unique (%d matches): include more of the text around it", i+1, count)
		}
		matches[i] = match{start: start, end: start + len(old), index: i}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.start - b.start })
	for i := 1; i < len(matches); i++ {
		if matches[i].start < matches[i-1].end {
			return nil, fmt.Errorf("edits %d and %d overlap: merge them into one", matches[i-1].index+1, matches[i].index+1)
		}
	}
	return matches, nil
}

func withLF(text string) string {
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// advance moves on by count bytes, a CRLF counting as one.
func advance(text string, at, count int) int {
	for range count {
		if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}

// withEndingsOf gives the lines of a replacement the endings of the lines that
// they replace, in order. Further lines repeat the last of those, or else take
// the ending of the line in which the match lies.
func withEndingsOf(original string, start, end int, replacement string) string {
	ending := "\n"
	nearest := strings.LastIndexByte(original[:start], '\n')
	if next := strings.IndexByte(original[start:], '\n'); next >= 0 {
		nearest = start + next
	}
	if nearest > 0 && original[nearest-1] == '\r' {
		ending = "\r\n"
	}
	replaced := original[start:end]
	lines := strings.Split(withLF(replacement), "\n")
	for i := range len(lines) - 1 {
		if line, rest, found := strings.Cut(replaced, "\n"); found {
			replaced, ending = rest, "\n"
			if strings.HasSuffix(line, "\r") {
				ending = "\r\n"
			}
		}
		lines[i] += ending
	}
	return strings.Join(lines, "")
}
