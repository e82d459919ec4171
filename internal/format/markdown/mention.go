package markdown

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxAtSigns is how many of a message's at signs are looked up. The rest stay text.
const maxAtSigns = 100

// Mention says whom a word of a message means. Its JSON is a stored format.
type Mention struct {
	// Written is the word with its at sign, such as "@Ann Lee". Letter case does not matter.
	Written string `json:"written"`
	// UserID is empty if the word could mean several people. It then stays text.
	UserID string `json:"user_id,omitempty"`
	Name   string `json:"name,omitempty"`
}

// MarkMentions changes blocks so that each of these words, outside code and links, is
// a span of its own that names its person. It returns the mentions that it has met.
func MarkMentions(blocks []Block, mentions []Mention) (met []Mention) {
	if len(mentions) == 0 {
		return nil
	}
	m := marker{mentions: mentions}
	for i, block := range blocks {
		if block.Kind != Code {
			blocks[i].Text = m.mark(block.Text)
		}
		for _, row := range block.Rows {
			for column, cell := range row {
				row[column] = m.mark(cell)
			}
		}
	}
	return m.met
}

type marker struct {
	mentions, met []Mention
	atSigns       int
}

func (m *marker) mark(text Text) (marked Text) {
	for _, span := range text {
		for from := 0; span.Link == "" && span.Style&Mono == 0 && m.atSigns < maxAtSigns; {
			at := strings.IndexByte(span.Text[from:], '@')
			if at < 0 {
				break
			}
			at += from
			mention := m.find(span.Text[:at], span.Text[at:])
			if from = at + 1; mention.UserID != "" {
				marked = append(marked, Span{Text: span.Text[:at], Style: span.Style}, Span{Text: mention.Name, Style: span.Style, Mention: mention.UserID})
				span.Text, from = span.Text[at+len(mention.Written):], 0
			}
		}
		marked = append(marked, span)
	}
	return slices.DeleteFunc(marked, func(span Span) bool { return span.Text == "" })
}

// find returns the longest mention that rest begins with, as a word of its own.
func (m *marker) find(before, rest string) (longest Mention) {
	m.atSigns++
	if previous, _ := utf8.DecodeLastRuneInString(before); isSpacedLetter(previous) || previous == '/' {
		return longest
	}
	for _, mention := range m.mentions {
		size := len(mention.Written)
		if size <= len(longest.Written) || size > len(rest) || !strings.EqualFold(rest[:size], mention.Written) {
			continue
		}
		last, _ := utf8.DecodeLastRuneInString(mention.Written)
		if next, _ := utf8.DecodeRuneInString(rest[size:]); !isSpacedLetter(last) || !isSpacedLetter(next) {
			longest = mention
		}
	}
	if longest.Written != "" && !slices.Contains(m.met, longest) {
		m.met = append(m.met, longest)
	}
	return longest
}

// isSpacedLetter reports whether r belongs to a word in a script that puts spaces between its words.
func isSpacedLetter(r rune) bool {
	return r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}
