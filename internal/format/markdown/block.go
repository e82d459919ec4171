// Package markdown turns a model's Markdown into a flat list of blocks that any
// platform can render, and splits that list into messages. Raw HTML is text
// like any other: a renderer must escape every Span.
package markdown

import "strings"

// Kind says what a block is.
type Kind uint8

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Code
	Table
	Rule
)

// Block is one piece of a message. Lists and quotes are attributes of the blocks inside them.
type Block struct {
	Kind Kind
	// Text is the content of a Paragraph, Heading or Code. It may hold line breaks.
	Text Text
	// Level is a Heading's, from 1 to 6.
	Level int
	// Language is a Code block's. It is safe in any markup, and may be empty.
	Language string
	// Rows are a Table's cells, the header first. Each row is as long as Align.
	Rows  [][]Text
	Align []Alignment

	// Depth counts the lists around the block.
	Depth int
	// Marker is "•" or a number such as "3." on the Paragraph that starts a list item.
	Marker string
	Quoted bool
}

// Alignment is that of a table's column.
type Alignment uint8

// The alignments.
const (
	Left Alignment = iota
	Center
	Right
)

// Style is a set of inline styles.
type Style uint8

// The inline styles.
const (
	Bold Style = 1 << iota
	Italic
	Strike
	Mono
)

// Span is literal text in one style.
type Span struct {
	Text  string
	Style Style
	// Link is empty, or an http, https or mailto URL. Other targets become text.
	Link string
	// Mention is the id of the person whom Text names. Only MarkMentions sets it, never Parse.
	Mention string
}

// Text is a run of spans.
type Text []Span

// String returns the text without styles or link targets.
func (t Text) String() string {
	var out strings.Builder
	for _, span := range t {
		out.WriteString(span.Text)
	}
	return out.String()
}

// Prefix returns the indentation and list marker that go before a paragraph.
func (b Block) Prefix() string {
	if b.Marker == "" {
		return strings.Repeat("  ", b.Depth)
	}
	return strings.Repeat("  ", max(b.Depth-1, 0)) + b.Marker + " "
}

// Gap returns the line breaks between two blocks: one inside a list, otherwise two.
func Gap(before, after Block) string {
	if before.Depth > 0 && after.Depth > 0 {
		return "\n"
	}
	return "\n\n"
}
