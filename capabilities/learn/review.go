package learn

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"

	"skillgate/agent/skills"
	"skillgate/feature"
	"skillgate/internal/confine/links"
	"skillgate/internal/setup/install"
	"skillgate/internal/text/phrase"
)

const (
	// maxReviewBytes and maxAttached bound what an admin is asked to read.
	maxReviewBytes = 256 << 10
	maxAttached    = 10
	// maxComparedLines bounds the time that a difference takes. A longer file is shown whole.
	maxComparedLines = 3000
)

// review is what an admin is shown of a proposal. Its JSON is a stored format.
type review struct {
	// Edits lead from the version that the chat has to the proposed one. If the chat has a version
	// of its own, SharedEdits lead there from the one for all chats.
	Edits       []edit `json:"edits"`
	SharedEdits []edit `json:"shared_edits,omitempty"`

	Groups     []string `json:"cap_groups,omitempty"`
	NeedsShell bool     `json:"needs_shell,omitempty"`
	// Hosts are those of the addresses in the text.
	Hosts []string `json:"hosts,omitempty"`
	// Outside is set if the model had read outside text. Restricted are the groups whose results not everyone may fetch.
	Outside    bool     `json:"outside,omitempty"`
	Restricted []string `json:"restricted,omitempty"`
}

// edit is what happens to one file.
type edit struct {
	Path string   `json:"path"`
	Kind editKind `json:"kind"`
	Text string   `json:"text,omitempty"`
}

type editKind string

const (
	wholeText  editKind = "whole"
	difference editKind = "difference"
	notText    editKind = "binary"
	removed    editKind = "removed"
)

func newReview(skill skills.Skill, files, own, shared install.Contents) (review, error) {
	r := review{Edits: compare(shared, files), Groups: skill.Groups, NeedsShell: skill.NeedsShell()}
	if len(own) > 0 {
		r.Edits, r.SharedEdits = compare(own, files), r.Edits
	}
	size := 0
	var addresses []links.Mention
	for _, e := range slices.Concat(r.Edits, r.SharedEdits) {
		if size += len(e.Text); size > maxReviewBytes {
			return r, refusef("an admin would have to read more than the limit of %d KiB of text", maxReviewBytes>>10)
		}
		if e.Kind == notText && slices.Contains(skill.Scripts(), e.Path) {
			return r, refusef("the script %q is not UTF-8 text, so nobody could review it", e.Path)
		}
		addresses = append(addresses, slices.DeleteFunc(links.Find(e.Text), func(m links.Mention) bool { return !m.Certain() })...)
	}
	r.Hosts = links.Hosts(addresses)
	if len(r.attached()) > maxAttached {
		return r, refusef("a proposal may bring %d files that are not text", maxAttached)
	}
	return r, nil
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

// compare lists the files that differ, SKILL.md first.
func compare(former, files install.Contents) (edits []edit) {
	for _, file := range files {
		was, existed := former.Find(file.Path)
		if existed && bytes.Equal(was.Content, file.Content) && was.Executable == file.Executable {
			continue
		}
		e := edit{Path: file.Path, Kind: notText}
		if isText(file.Content) {
			e.Kind, e.Text = wholeText, visible(file.Content)
		}
		if existed && e.Kind == wholeText && isText(was.Content) {
			if lines := unified(visible(was.Content), e.Text); lines != "" {
				e.Kind, e.Text = difference, lines
			}
		}
		if isSkillFile(file.Path) {
			edits = slices.Insert(edits, 0, e)
		} else {
			edits = append(edits, e)
		}
	}
	for _, was := range former {
		if _, stays := files.Find(was.Path); !stays {
			edits = append(edits, edit{Path: was.Path, Kind: removed})
		}
	}
	return edits
}

// visible spells out the characters that could hide or reorder what is read. Tabs and CRLF are plain enough.
func visible(content []byte) string {
	pieces := strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\t")
	for i, piece := range pieces {
		pieces[i] = phrase.Visible(piece)
	}
	return strings.Join(pieces, "\t")
}

// unified is empty if the texts are too long to compare, or read the same.
func unified(former, text string) string {
	a, b := difflib.SplitLines(strings.TrimSuffix(former, "\n")), difflib.SplitLines(strings.TrimSuffix(text, "\n"))
	if max(len(a), len(b)) > maxComparedLines {
		return ""
	}
	lines, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: a, B: b, Context: 3}) // it writes to memory
	return lines
}

// attached returns the paths of the new files that are not text.
func (r review) attached() (paths []string) {
	for _, e := range slices.Concat(r.Edits, r.SharedEdits) {
		if e.Kind == notText && !slices.Contains(paths, e.Path) {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// passages words the edits, as plain text.
func (p proposal) passages(language string) (passages []feature.Passage) {
	for i, e := range slices.Concat(p.Edits, p.SharedEdits) {
		title := editTitles[e.Kind].In(language, path.Join(p.SkillID, e.Path))
		if i >= len(p.Edits) {
			title = titleForAll.In(language, title)
		}
		passages = append(passages, feature.Passage{Title: title, Text: e.Text})
	}
	return passages
}

// remarks say what allowing it means. show words a name.
func (r review) remarks(language string, show func(string) string) (remarks []string) {
	list := func(sentence phrase.Phrase, names []string) {
		var shown []string
		for _, name := range names[:min(len(names), maxNamed)] {
			shown = append(shown, show(name))
		}
		if len(names) > maxNamed {
			shown = append(shown, "…")
		}
		if len(shown) > 0 {
			remarks = append(remarks, sentence.In(language, strings.Join(shown, ", ")))
		}
	}
	list(opensGroups, r.Groups)
	if r.NeedsShell {
		remarks = append(remarks, opensShell.In(language))
	}
	list(namesHosts, r.Hosts)
	if r.Outside {
		remarks = append(remarks, afterOutsideText.In(language))
	}
	list(afterRestricted, r.Restricted)
	return remarks
}
