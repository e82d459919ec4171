package revise

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/document"
	"skillgate/internal/format/ooxml"
)

// Edit replaces a passage.
type Edit struct {
	Old string `json:"old" jsonschema:"words that occur exactly once, without Markdown or list numbers"`
	New string `json:"new" jsonschema:"plain text; a new line starts a paragraph"`
	All bool   `json:"all,omitempty" jsonschema:"change every occurrence"`
}

// Request is the edits to one file.
type Request struct {
	Edits []Edit
	// Ending is that of the name under which the result is saved, as Ending gives it.
	Ending string
	Track  *Tracking
}

// Job writes an edited copy of its one file, and returns how many passages it has changed.
var Job = child.Job[Request, int]{Name: "revise", MemoryMB: 1024, Timeout: time.Minute, Do: editFile}

func editFile(r Request, parent child.Parent) (passages int, err error) {
	file, err := document.OpenOfficeFile(parent.Files[0])
	switch {
	case err != nil:
		return 0, err
	case Ending(file) == ".xlsx":
		return 0, errors.New("the file is a workbook: use office_write_sheet")
	case Ending(file) != r.Ending:
		return 0, fmt.Errorf("the file is a %s file, and can only be saved as one", Ending(file))
	case r.Track != nil && r.Ending != ".docx":
		return 0, errors.New("only a Word file can track changes")
	}
	d, err := Open(file, Content)
	if err != nil {
		return 0, err
	}
	changes, passages, err := d.changes(r.Edits)
	if err != nil {
		return 0, err
	}
	parts, err := d.Apply(changes, r.Track)
	if err != nil {
		return 0, err
	}
	return passages, ooxml.Write(parent.Output, file, parts)
}

var (
	// lineEnds matches what counts as one end of a line when text is compared, with the blanks before it.
	lineEnds = regexp.MustCompile(`([ \t]*[\r\n\v])+`)
	// headerRule matches the line under a Markdown table's header, but not a row of single dashes.
	headerRule = regexp.MustCompile(`\n\|( ?(:-+:?|-+:|-{3,}) ?\|)+`)
	// strayRow matches a table's row in text that would become a paragraph.
	strayRow = regexp.MustCompile(`(?m)\|\n\||^\|.*\|.*\|$`)
	// paragraphEnds matches what counts as one end of a paragraph in an edit, since files_read puts a blank line there.
	paragraphEnds = regexp.MustCompile(`([ \t]*[\r\n])+`)
)

// spelled returns an edit's text as a Change has it.
func spelled(text string) string {
	// A table's rows need no line end around them, and the rule under its header is only Markdown's.
	if trimmed := strings.TrimSpace(text); cellsOf(trimmed) != nil && strings.Contains(text, "\n") {
		text = headerRule.ReplaceAllString(trimmed, "")
	}
	return strings.ReplaceAll(paragraphEnds.ReplaceAllString(text, "\n"), lineBreakMark, LineBreak)
}

// folded is text without the differences that a reader cannot see, or a model does not copy.
type folded struct {
	text string
	// origin gives the offset in the original for each byte, and for the end.
	origin []int32
}

func fold(text string) folded {
	var plain []byte
	var origin []int32
	ends := lineEnds.FindAllStringIndex(text, -1)
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case len(ends) > 0 && ends[0][0] == at:
			r, size, ends = '\n', ends[0][1]-at, ends[1:]
		case r == '\u00ad' || strings.HasPrefix(text[at:], `\|`): // a soft hyphen, or how files_read marks a bar within a cell
			at += size
			continue
		case r == '\u00a0' || r == '\u202f':
			r = ' '
		case r == '‘' || r == '’':
			r = '\''
		case r == '“' || r == '”':
			r = '"'
		}
		for plain = utf8.AppendRune(plain, r); len(origin) < len(plain); {
			origin = append(origin, int32(at))
		}
		at += size
	}
	return folded{string(plain), append(origin, int32(len(text)))}
}

// match is where an edit's old text lies in the folded text.
type match struct {
	span
	edit int
}

// changes finds each edit's passage, and returns the least changes that make it the new text.
func (d *Document) changes(edits []Edit) (changes []Change, passages int, err error) {
	text := fold(d.Text())
	var matches []match
	olds := make([]string, len(edits))
	for i, edit := range edits {
		olds[i] = spelled(edit.Old)
		found, count, err := d.find(text, fold(olds[i]).text, edit.All)
		if err != nil {
			return nil, 0, fmt.Errorf("edit %d: %w", i+1, err)
		}
		for _, place := range found {
			matches = append(matches, match{place, i})
		}
		passages += count
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.from - b.from })
	for i, m := range matches {
		if i > 0 && m.from < matches[i-1].to {
			return nil, 0, fmt.Errorf("edits %d and %d overlap: merge them into one", matches[i-1].edit+1, m.edit+1)
		}
		found, err := d.changesAt(text.origin[m.from:m.to+1], olds[m.edit], spelled(edits[m.edit].New))
		if err != nil {
			return nil, 0, fmt.Errorf("edit %d: %w", m.edit+1, err)
		}
		changes = append(changes, found...)
	}
	return changes, passages, nil
}

// changesAt makes one match of old the wanted text. origin gives the offset in the text for each byte of the folded match, and for its end.
func (d *Document) changesAt(origin []int32, old, wanted string) ([]Change, error) {
	inOld := fold(old).origin
	place := func(at int) int {
		inFolded, _ := slices.BinarySearch(inOld, int32(at))
		return int(origin[inFolded])
	}
	changes, passages, err := d.changeRows(span{place(0), place(len(old))}, old, wanted)
	for _, p := range passages {
		for _, h := range difference(p.old, p.wanted) {
			change, err := d.settle(Change{From: place(p.at + h.from), To: place(p.at + h.to), Text: h.text, leads: h.from == 0, removes: wanted == ""})
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	return changes, err
}

// find returns the places of a passage, and how many of them are not in a copy.
func (d *Document) find(text folded, old string, all bool) (found []span, count int, err error) {
	if strings.Trim(old, "\n") == "" {
		return nil, 0, errors.New("old is empty; to add text, quote the passage next to it")
	}
	step := 1 // a match that overlaps another makes it ambiguous too
	if all {
		step = len(old)
	}
	for at := 0; ; at += step {
		next := strings.Index(text.text[at:], old)
		if next < 0 {
			break
		}
		at += next
		found = append(found, span{at, at + len(old)})
		if start := int(text.origin[at]); !overlaps(d.copies, span{start, start + 1}) {
			count++
		}
	}
	switch {
	case count == 0:
		return nil, 0, errors.New("old text not found (0 matches): quote a short passage exactly, without what files_read adds, such as #, list numbers and link addresses")
	case count > 1 && !all:
		return nil, 0, fmt.Errorf("old text is not unique (%d matches): include more of the text around it, or set all", count)
	}
	return found, count, nil
}

// settle moves a deletion of whole paragraphs so that each goes with its own end, and refuses a change of structure.
func (d *Document) settle(c Change) (Change, error) {
	first, last := d.paragraphAt(c.From), d.paragraphAt(c.To)
	if c.Text == "" && c.From < c.To && first != nil {
		switch end := d.paragraphAt(c.To - 1); {
		case c.From == first.to && last != nil && last != first && c.To == last.to && last.from < last.to:
			c.From, c.removes = c.From+1, true
		case c.From == first.from && end != nil && end.to == c.To-1 && end.next == nil && d.text[end.to] == '\n':
			c.To, c.removes = end.to, true
		}
	}
	if d.paragraphAt(c.From) == nil || overlaps(d.fixed, span{c.From, c.To}) || strayRow.MatchString(c.Text) {
		return c, errors.New("it would add or remove a table's cell, a footnote's mark, or the border of a table, section or shape: change only the text between them; " +
			"to add or remove rows, give only whole rows in old and new, each from its first | to its last")
	}
	return c, nil
}
