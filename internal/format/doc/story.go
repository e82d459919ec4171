package doc

import (
	"unicode/utf16"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/notation"
)

// The characters that stand for something other than text.
const (
	markPicture        = 0x01
	markCellEnd        = 0x07
	markDrawing        = 0x08
	markLineBreak      = 0x0B
	markPageBreak      = 0x0C
	markParagraphEnd   = 0x0D
	markColumnBreak    = 0x0E
	markFieldStart     = 0x13
	markFieldResult    = 0x14
	markFieldEnd       = 0x15
	markUnbrokenHyphen = 0x1E
	markSymbol         = '('
)

// storyReader reads a stretch of one story.
type storyReader struct {
	*document
	out flow.Builder
	// fields are the open ones, and instructions counts those whose result has not begun.
	fields       []field
	instructions int
}

type field struct {
	instruction []uint16
	inResult    bool
	flow.Field
}

// story returns the blocks between two positions within a story.
func (d *document) story(story, from, to int) []flow.Block {
	from, to = d.starts[story]+max(from, 0), min(d.starts[story]+to, d.starts[story+1], len(d.text))
	if d.room -= max(to-from, 0); d.room < 0 {
		return nil
	}
	s := storyReader{document: d}
	for end := from; end < to; end++ {
		if last := d.text[end]; last == markParagraphEnd || last == markCellEnd || last == markPageBreak || end == to-1 {
			s.paragraph(from, end)
			from = end + 1
		}
	}
	return s.out.Blocks()
}

func (s *storyReader) paragraph(from, last int) {
	p := s.paragraphAt(last)
	var c character
	var current span
	var lastChanges compound.Bytes
	for position := from; position <= last; position++ {
		if offset, changes := s.locate(position); offset < current.start || offset >= current.end || len(changes)+len(lastChanges) > 0 {
			current, lastChanges = spanAt(s.characters, offset), changes
			c = s.character(p.style, current.settings, changes)
		}
		if note, found := s.notes[position]; found && !c.Deleted {
			s.out.Mark(note.Kind, string(note.Text), note.Body...)
		}
		s.write(position, c)
	}
	switch {
	case p.endsRow:
		s.out.EndRow(p.edges)
	case s.text[last] == markCellEnd:
		s.out.EndCell(flow.Layout{Marker: s.marker(p)})
	case p.endsInnerCell && !p.endsInnerRow:
		s.out.Write(flow.Style{}, "\t")
	case !c.Deleted: // else it joins the next paragraph
		s.out.EndParagraph(flow.Layout{Heading: p.heading, Marker: s.marker(p), Depth: p.level}, p.inTable)
	}
}

func (s *storyReader) write(position int, c character) {
	unit := rune(s.text[position])
	if unit >= markFieldStart && unit <= markFieldEnd {
		s.fieldMark(unit, c.Style)
		return
	}
	open := &field{}
	if len(s.fields) > 0 {
		open = &s.fields[len(s.fields)-1]
	}
	c.Link = open.Link
	switch {
	case s.instructions > 0 && unit == markPicture:
		s.out.Write(flow.Style{Deleted: c.Deleted}, formAnswer(s.data.From(c.dataOffset)))
	case s.instructions > 0:
		open.instruction = append(open.instruction, uint16(unit))
	case unit == markPicture || unit == markDrawing:
		if open.Unread == "" && !c.Deleted {
			s.out.Mark(flow.Picture, "")
		}
	case unit == markSymbol && c.symbol != 0:
		c.Font = c.symbolFont
		s.out.Write(c.Style, string(c.symbol))
	case unit == markLineBreak || unit == markColumnBreak:
		s.out.Write(c.Style, "\n")
	case unit == markUnbrokenHyphen:
		s.out.Write(c.Style, "-")
	case utf16.IsSurrogate(unit):
		if unit >= 0xDC00 && position > 0 {
			s.out.Write(c.Style, string(utf16.DecodeRune(rune(s.text[position-1]), unit)))
		}
	case unit >= ' ' || unit == '\t':
		s.out.Write(c.Style, string(unit))
	}
}

func (s *storyReader) fieldMark(mark rune, style flow.Style) {
	if mark == markFieldStart {
		s.fields, s.instructions = append(s.fields, field{}), s.instructions+1
		return
	} else if len(s.fields) == 0 {
		return
	}
	if open := &s.fields[len(s.fields)-1]; !open.inResult {
		open.Field, open.inResult = flow.ParseField(string(utf16.Decode(open.instruction))), true
		if s.instructions--; open.Unread != "" && !style.Deleted {
			s.out.Mark(flow.Unread, open.Unread)
		} else if mark == markFieldEnd && s.instructions == 0 {
			style.Font = open.Font
			s.out.Write(style, open.Text)
		}
	}
	if mark == markFieldEnd {
		s.fields = s.fields[:len(s.fields)-1]
	}
}

// formAnswer returns the answer in a tick box or a drop-down list, and "" for the data of any other field.
func formAnswer(data compound.Bytes) string {
	const checkBox, dropDown, asDefault = 1, 2, 25
	data = data.Slice(0, data.I32(0)).From(data.U16(4))
	kind, answer := data.U16(4)&3, data.U16(4)>>2&0x1F
	if data.I32(0) != -1 || kind != checkBox && kind != dropDown {
		return ""
	}
	data = data.From(10)
	if data = data.From(4 + 2*data.U16(0)); answer == asDefault { // after the field's name
		answer = data.U16(0)
	}
	if kind == checkBox {
		return notation.Box(answer != 0)
	}
	data = data.From(2)
	for range 5 { // its format, two helps and two macros
		data = data.From(4 + 2*data.U16(0))
	}
	if answer >= data.U16(2) {
		return ""
	}
	for data = data.From(6); answer > 0; answer-- {
		data = data.From(2 + 2*data.U16(0))
	}
	return notation.Chosen(data.Slice(2, 2*data.U16(0)).UTF16())
}
