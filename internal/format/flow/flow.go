// Package flow holds a text document apart from its file format. The readers of DOC,
// RTF and OpenDocument build one, and package document writes it as Markdown.
package flow

import (
	"errors"
	"slices"
)

// ErrPassword is what every reader says of an encrypted file.
var ErrPassword = errors.New("the file is protected by a password: ask the sender for a copy without one")

// Style is what changes the meaning of a run's text.
type Style struct {
	// Font matters if it is a symbol font.
	Font, Link                               string
	Raised, Lowered, Struck, Hidden, Deleted bool
}

// MinShift is by how many half points text is moved off the line to be raised or lowered.
const MinShift = 4

// Kind says what a run stands for.
type Kind uint8

// The kinds of runs.
const (
	Text Kind = iota
	// Picture has the picture's description as its text.
	Picture
	// Unread names something that cannot be read.
	Unread
	// Comment has its author as its text, and its words as its body.
	Comment
	// Footnote, Header and Footer have a body, which is shown after the document.
	Footnote
	Header
	Footer
)

// Run is a stretch of a paragraph.
type Run struct {
	Style
	Kind Kind
	Text []byte
	Body []Block
}

// Layout is what a paragraph is within its document.
type Layout struct {
	// Heading is its level, from 1, or 0 for body text.
	Heading int
	// Marker is "-" or the number of a list's item, and Depth counts from 0.
	Marker string
	Depth  int
}

// Block is a paragraph, or else a table.
type Block struct {
	Layout
	Runs []Run
	Rows []Row
}

// Row is a table's row.
type Row struct {
	Cells [][]Block
	// Edges, if known, are where each cell starts, in any unit.
	Edges []int
}

// Builder collects blocks in the order in which a file has them.
type Builder struct {
	blocks, cell []Block
	runs         []Run
	cells        [][]Block
	rows         []Row
}

// Write adds text to the open paragraph.
func (b *Builder) Write(style Style, text string) {
	if last := len(b.runs) - 1; last >= 0 && b.runs[last].Kind == Text && b.runs[last].Style == style {
		b.runs[last].Text = append(b.runs[last].Text, text...)
	} else if text != "" {
		b.runs = append(b.runs, Run{Style: style, Text: []byte(text)})
	}
}

// Mark adds something other than text to the open paragraph.
func (b *Builder) Mark(kind Kind, text string, body ...Block) {
	b.runs = append(b.runs, Run{Kind: kind, Text: []byte(text), Body: body})
}

// EndParagraph closes a paragraph. One outside a table also closes the table before it.
func (b *Builder) EndParagraph(layout Layout, inTable bool) {
	block := Block{Layout: layout, Runs: b.runs}
	b.runs = nil
	if inTable {
		b.cell = append(b.cell, block)
	} else {
		b.Add(block)
	}
}

// Add appends whole blocks.
func (b *Builder) Add(blocks ...Block) {
	if len(b.cell) > 0 {
		b.cells, b.cell = append(b.cells, b.cell), nil
	}
	if b.EndRow(nil); len(b.rows) > 0 {
		b.blocks, b.rows = append(b.blocks, Block{Rows: b.rows}), nil
	}
	b.blocks = append(b.blocks, blocks...)
}

// EndCell closes a cell with its last paragraph.
func (b *Builder) EndCell(layout Layout) {
	b.EndParagraph(layout, true)
	b.cells, b.cell = append(b.cells, b.cell), nil
}

// EndRow closes a row of cells.
func (b *Builder) EndRow(edges []int) {
	if len(b.cells) > 0 {
		b.rows, b.cells = append(b.rows, Row{b.cells, slices.Clone(edges)}), nil
	}
}

// Blocks closes what is open, and returns all.
func (b *Builder) Blocks() []Block {
	if len(b.runs) > 0 {
		b.EndParagraph(Layout{}, false)
	}
	b.Add()
	return b.blocks
}

// Columns returns the column of each of a row's cells, so that those after a merged one stay under their headings.
func (r Row) Columns(widest Row) []int {
	columns, column := make([]int, len(r.Cells)), 0
	known := len(r.Edges) >= len(r.Cells) && len(widest.Edges) >= len(widest.Cells)
	for i := range columns {
		for known && len(widest.Cells)-column > len(r.Cells)-i && 2*r.Edges[i] > widest.Edges[column]+widest.Edges[column+1] {
			column++
		}
		columns[i] = column
		column++
	}
	return columns
}
