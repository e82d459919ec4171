// Package doc reads the documents of Word 97 to 2003. Its names follow [MS-DOC].
package doc

import (
	"errors"
	"sort"

	"golang.org/x/text/encoding/charmap"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/ooxml"
)

// errTooOld is a file of Word 95 or before.
var errTooOld = errors.New("the file is a document of Word 95 or older, which cannot be read: ask the sender to save it as .docx or PDF")

// The tables that the file's header points to, by their place in its list.
const (
	tableStyles         = 1
	tableFootnoteRefs   = 2
	tableFootnoteTexts  = 3
	tableCommentRefs    = 4
	tableCommentTexts   = 5
	tableHeaders        = 11
	tableCharacterPages = 12
	tableParagraphPages = 13
	tableFonts          = 15
	tablePieces         = 33
	tableCommentAuthors = 36
	tableEndnoteRefs    = 46
	tableEndnoteTexts   = 47
	tableLists          = 73
	tableListOverrides  = 74
)

// The stories, in the order in which they follow each other in the text.
const (
	storyMain = iota
	storyFootnotes
	storyHeaders
	_
	storyComments
	storyEndnotes
	storyTextBoxes
	storyHeaderTextBoxes
	storyCount
)

const (
	flagEncrypted, flagSecondTable = 0x0100, 0x0200
	// firstVersion is the lowest number that Word 97 writes.
	firstVersion = 0xC0
)

// document is a file being read. A position counts the characters of text; an offset, the bytes of main.
type document struct {
	main, tables, data compound.Bytes
	text               []uint16
	pieces             []piece
	// starts are the positions of the stories.
	starts                 [storyCount + 1]int
	characters, paragraphs []span
	styles                 []style
	fonts                  []string
	lists                  []*list
	// notes are the footnotes and comments, by the position that refers to them.
	notes map[int]flow.Run
	// room is how many characters may still be read, since damaged stories may overlap.
	room int
}

// piece is a stretch of the text that is stored in one place.
type piece struct {
	position, offset, width int
	changes                 compound.Bytes
}

// Is reports whether a compound file is a Word document.
func Is(root *compound.Storage) bool { return root.Streams["worddocument"] != nil }

// Read returns a document's blocks. Text boxes follow the main text.
func Read(root *compound.Storage) ([]flow.Block, error) {
	d := &document{main: root.Streams["worddocument"], tables: root.Streams["0table"], data: root.Streams["data"], notes: map[int]flow.Run{}}
	switch flags := d.main.U16(0x0A); {
	case d.main.U16(2) < firstVersion:
		return nil, errTooOld
	case flags&flagEncrypted != 0:
		return nil, flow.ErrPassword
	case flags&flagSecondTable != 0:
		d.tables = root.Streams["1table"]
	}
	for story := range storyCount {
		d.starts[story+1] = d.starts[story] + max(d.main.I32(0x4C+4*story), 0)
	}
	if !d.readPieces() || d.starts[storyMain+1] > len(d.text) {
		return nil, ooxml.ErrDamaged
	}
	d.room = 2 * len(d.text)
	d.readFormatting()
	d.readLists()
	d.readNotes(flow.Footnote, storyFootnotes, tableFootnoteRefs, tableFootnoteTexts, 2)
	d.readNotes(flow.Footnote, storyEndnotes, tableEndnoteRefs, tableEndnoteTexts, 2)
	d.readNotes(flow.Comment, storyComments, tableCommentRefs, tableCommentTexts, 30)
	var out flow.Builder
	for _, story := range []int{storyMain, storyTextBoxes, storyHeaderTextBoxes} {
		out.Add(d.story(story, 0, len(d.text))...)
	}
	const separators = 6 // of footnotes, before the six headers and footers of each section
	headers := d.plex(tableHeaders, 0)
	for i := separators; i < headers.count; i++ {
		kind := [...]flow.Kind{flow.Header, flow.Header, flow.Footer, flow.Footer, flow.Header, flow.Footer}[i%6]
		out.Mark(kind, "", d.story(storyHeaders, headers.position(i), headers.position(i+1))...)
	}
	if d.room < 0 {
		return nil, ooxml.ErrDamaged
	}
	return out.Blocks(), nil
}

func (d *document) tableOffset(index int) int { return d.main.I32(0x9A + 8*index) }

func (d *document) table(index int) compound.Bytes {
	return d.tables.Slice(d.tableOffset(index), d.main.I32(0x9E+8*index))
}

// plex is a list of count+1 positions, followed by count entries of one size.
type plex struct {
	bytes       compound.Bytes
	count, size int
}

func newPlex(bytes compound.Bytes, size int) plex {
	return plex{bytes, max(len(bytes)-4, 0) / (4 + size), size}
}

func (d *document) plex(table, size int) plex { return newPlex(d.table(table), size) }

func (p plex) position(i int) int { return p.bytes.I32(4 * i) }

func (p plex) entry(i int) compound.Bytes { return p.bytes.Slice(4*(p.count+1)+i*p.size, p.size) }

// readPieces puts the text together, and reports whether all of it is there.
func (d *document) readPieces() bool {
	const isChanges, isNarrow = 1, 1 << 30
	table, changes := d.table(tablePieces), []compound.Bytes{}
	for table.U8(0) == isChanges {
		changes, table = append(changes, table.Slice(3, table.U16(1))), table.From(3+table.U16(1))
	}
	pieces := newPlex(table.Slice(5, table.I32(1)), 8)
	for i := range pieces.count {
		entry, length := pieces.entry(i), pieces.position(i+1)-pieces.position(i)
		p := piece{position: len(d.text), offset: entry.I32(2), width: 2, changes: pieceChanges(entry.U16(6), changes)}
		if p.offset&isNarrow != 0 {
			p.offset, p.width = p.offset&^isNarrow/2, 1
		}
		stored := d.main.Slice(p.offset, length*p.width)
		if len(stored) != length*p.width || len(d.text)+length > len(d.main) {
			return false
		}
		for at := 0; at < len(stored); at += p.width {
			if p.width == 1 {
				d.text = append(d.text, uint16(charmap.Windows1252.DecodeByte(stored[at])))
			} else {
				d.text = append(d.text, uint16(stored.U16(at)))
			}
		}
		d.pieces = append(d.pieces, p)
	}
	return pieces.count > 0
}

// locate returns where a character is stored, and the changes that a fast save made to its formatting.
func (d *document) locate(position int) (offset int, changes compound.Bytes) {
	p := d.pieces[sort.Search(len(d.pieces), func(i int) bool { return d.pieces[i].position > position })-1]
	return p.offset + (position-p.position)*p.width, p.changes
}

func (d *document) readNotes(kind flow.Kind, story, refTable, textTable, refBytes int) {
	var authors []string
	for names := d.table(tableCommentAuthors); len(names) > 0; names = names.From(2 + 2*names.U16(0)) {
		authors = append(authors, names.Slice(2, 2*names.U16(0)).UTF16())
	}
	refs, texts := d.plex(refTable, refBytes), d.plex(textTable, 0)
	for i := range min(refs.count, texts.count) {
		note := flow.Run{Kind: kind, Body: d.story(story, texts.position(i), texts.position(i+1))}
		if author := refs.entry(i).U16(20); kind == flow.Comment && author < len(authors) {
			note.Text = []byte(authors[author])
		}
		if refs.position(i) < d.starts[storyMain+1] { // so that no note holds another
			d.notes[refs.position(i)] = note
		}
	}
}
