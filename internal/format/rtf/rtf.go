// Package rtf reads Rich Text Format.
package rtf

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"unicode/utf16"

	"skillgate/internal/format/charset"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/ooxml"
)

// Magic starts every RTF file.
const Magic = `{\rt`

// maxDepth limits how deep groups nest, and maxStories how deep footnotes and text boxes do.
const maxDepth, maxStories = 1000, 8

// group is the state within a pair of braces.
type group struct {
	style flow.Style
	font  int
	// fallback is how many characters follow a \u for readers without Unicode.
	fallback int
	layout   flow.Layout
	inTable  bool
	// Text goes nowhere if skipped, else to captured if that is set, else to out.
	skipped  bool
	captured *strings.Builder
	out      *flow.Builder
	stories  int
	field    *field
	inFonts  bool
	// atEnd runs when the group closes. Inner groups do not inherit it.
	atEnd func()
}

type font struct {
	name     string
	codePage int
}

type reader struct {
	source []byte
	group
	outer                 []group
	fonts                 map[int]font
	codePage, defaultFont int
	// pending are bytes in the font's code page, of which a character may take several.
	pending []byte
	// toSkip counts the fallback characters that are still to come.
	toSkip        int
	highSurrogate rune
	// optional says that \* came before this control word.
	optional       bool
	marker, author string
	// edges are where the cells of the present row start, and where the last ends.
	edges     []int
	textBoxes []flow.Block
}

// Read returns a document's blocks. Text boxes follow the main text.
func Read(source []byte) ([]flow.Block, error) {
	out := &flow.Builder{}
	r := &reader{source: source, group: group{fallback: 1, out: out}, fonts: map[int]font{}}
	for len(r.source) > 0 && len(r.outer) <= maxDepth {
		next := r.source[0]
		switch r.source = r.source[1:]; next {
		case '{':
			r.flush()
			r.outer = append(r.outer, r.group)
			r.atEnd, r.toSkip = nil, 0
		case '}':
			// Some programs close the document early, and go on.
			if r.closeGroup(); len(r.outer) == 0 && !bytes.Contains(r.source, []byte(`\par`)) {
				return append(out.Blocks(), r.textBoxes...), nil
			} else if len(r.outer) == 0 {
				r.outer = append(r.outer, r.group)
			}
		case '\\':
			r.control()
		case '\r', '\n', 0:
		default:
			r.addByte(next)
		}
	}
	if len(r.outer) > maxDepth {
		return nil, ooxml.ErrDamaged
	}
	r.flush()
	out.Mark(flow.Unread, "The rest of the document, if the file was cut short: its end is missing")
	return append(out.Blocks(), r.textBoxes...), nil
}

func (r *reader) closeGroup() {
	r.flush()
	if last, atEnd := len(r.outer)-1, r.atEnd; last >= 0 {
		r.group, r.outer, r.toSkip = r.outer[last], r.outer[:last], 0
		if atEnd != nil {
			atEnd()
		}
	}
}

func (r *reader) addByte(b byte) {
	switch {
	case r.toSkip > 0:
		r.toSkip--
	case r.skipped:
	case r.inFonts && b == ';':
		f := r.fonts[r.font]
		f.name, r.pending = strings.TrimSpace(string(r.pending)), r.pending[:0]
		r.fonts[r.font] = f
	default:
		r.pending = append(r.pending, b)
	}
}

func (r *reader) flush() {
	if len(r.pending) > 0 && !r.inFonts {
		r.write(charset.InCodePage(cmp.Or(r.fonts[r.font].codePage, r.codePage), r.pending))
		r.pending = r.pending[:0]
	}
}

func (r *reader) write(text string) {
	switch {
	case r.skipped || r.inFonts:
	case r.captured != nil:
		r.captured.WriteString(text)
	default:
		r.style.Font = r.fonts[r.font].name
		r.out.Write(r.style, text)
	}
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

// control reads what follows a backslash.
func (r *reader) control() {
	end := 0
	for end < len(r.source) && isLetter(r.source[end]) {
		end++
	}
	if end == 0 {
		r.controlSymbol()
		return
	}
	word, start := string(r.source[:end]), end
	for end < len(r.source) && (r.source[end] >= '0' && r.source[end] <= '9' || end == start && r.source[end] == '-') {
		end++
	}
	value := int64(1)
	if end > start {
		value, _ = strconv.ParseInt(string(r.source[start:end]), 10, 32) // what is too large counts as the largest
	}
	r.source = bytes.TrimPrefix(r.source[end:], []byte(" "))
	r.flush()
	switch {
	case word == "bin":
		r.source = r.source[min(max(int(value), 0), len(r.source)):]
	case r.toSkip > 0 && word != "u":
		r.toSkip--
	case word == "ud": // the Unicode twin of text that \upr skips
		r.skipped = len(r.outer) > 2 && r.outer[len(r.outer)-2].skipped
	case !r.skipped:
		r.word(word, int(value))
	}
	r.optional = false
}

func (r *reader) controlSymbol() {
	if len(r.source) == 0 {
		return
	}
	symbol := r.source[0]
	switch r.source = r.source[1:]; symbol {
	case '\'':
		digits := r.source[:min(2, len(r.source))]
		if value, err := strconv.ParseUint(string(digits), 16, 8); err == nil {
			r.addByte(byte(value))
			r.source = r.source[len(digits):]
		}
	case '\\', '{', '}':
		r.addByte(symbol)
	case '~':
		r.addByte(' ')
	case '_':
		r.addByte('-')
	case '*':
		r.optional = true
	case '\r', '\n':
		if r.flush(); !r.skipped {
			r.word("par", 1)
		}
	}
}

func (r *reader) unicode(unit rune) {
	switch r.toSkip = r.fallback; {
	case !utf16.IsSurrogate(unit):
		r.write(string(unit))
	case unit < 0xDC00:
		r.highSurrogate = unit
	default:
		r.write(string(utf16.DecodeRune(r.highSurrogate, unit)))
	}
}
