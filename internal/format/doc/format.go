package doc

import (
	"encoding/binary"
	"iter"
	"sort"
	"strings"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/flow"
)

// The settings that change what text means. [MS-DOC] calls them sprms.
const (
	setDeleted      = 0x0800
	setStruck       = 0x0837
	setHidden       = 0x083C
	setInTable      = 0x2416
	setRowEnd       = 0x2417
	setInnerCellEnd = 0x244B
	setInnerRowEnd  = 0x244C
	setListLevel    = 0x260A
	setOutlineLevel = 0x2640
	setScript       = 0x2A48
	setDoubleStruck = 0x2A53
	setList         = 0x460B
	setPosition     = 0x4845
	setStyle        = 0x4A30
	setFont         = 0x4A4F
	setHugeSettings = 0x6646
	setDataOffset   = 0x6A03
	setSymbol       = 0x6A09
	setCellEdges    = 0xD608
)

const (
	pageBytes = 512
	// maxStyleDepth is how many styles a style may be based on.
	maxStyleDepth = 12
	listLevels    = 9
)

// settings yields each setting of a list with its value.
func settings(list compound.Bytes) iter.Seq2[int, compound.Bytes] {
	return func(yield func(int, compound.Bytes) bool) {
		for len(list) > 2 {
			code, start := list.U16(0), 2
			length := [...]int{1, 1, 2, 4, 2, 2, 0, 3}[code>>13]
			if code == setCellEdges {
				start, length = 4, max(list.U16(2)-1, 0)
			} else if length == 0 {
				start, length = 3, list.U8(2)
			}
			if !yield(code, list.Slice(start, length)) {
				return
			}
			list = list.From(start + length)
		}
	}
}

// pieceChanges returns the settings that a piece names, or the one that it holds in short form.
func pieceChanges(packed int, lists []compound.Bytes) compound.Bytes {
	if packed&1 != 0 && packed>>1 < len(lists) {
		return lists[packed>>1]
	}
	short := map[int]uint16{0x18: setInTable, 0x19: setRowEnd, 0x41: setDeleted, 0x57: setStruck, 0x5C: setHidden, 0x68: setScript}
	if code := short[packed&0xFF>>1]; packed&1 == 0 && code != 0 {
		return append(binary.LittleEndian.AppendUint16(nil, code), byte(packed>>8))
	}
	return nil
}

// span is the formatting of the bytes up to an offset. A paragraph's starts with its style's number.
type span struct {
	start, end int
	settings   compound.Bytes
}

func spanAt(spans []span, offset int) span {
	if i := sort.Search(len(spans), func(i int) bool { return spans[i].end > offset }); i < len(spans) && spans[i].start <= offset {
		return spans[i]
	}
	return span{}
}

type style struct {
	builtIn, basedOn     int
	paragraph, character compound.Bytes
}

func (d *document) readFormatting() {
	d.characters = d.readSpans(tableCharacterPages, 1, func(stored compound.Bytes) compound.Bytes { return stored.Slice(1, stored.U8(0)) })
	d.paragraphs = d.readSpans(tableParagraphPages, 13, func(stored compound.Bytes) compound.Bytes {
		if stored.U8(0) == 0 {
			return stored.Slice(2, 2*stored.U8(1))
		}
		return stored.Slice(1, 2*stored.U8(0)-1)
	})
	for fonts := d.table(tableFonts).From(4); len(fonts) > 0; fonts = fonts.From(1 + fonts.U8(0)) {
		name, _, _ := strings.Cut(fonts.Slice(1, fonts.U8(0)).From(39).UTF16(), "\x00")
		d.fonts = append(d.fonts, name)
	}
	sheet := d.table(tableStyles)
	fixedBytes := sheet.U16(4)
	for sheet = sheet.From(2 + sheet.U16(0)); len(sheet) > 0; sheet = sheet.From(2 + sheet.U16(0)) {
		stored := sheet.Slice(2, sheet.U16(0))
		s, lists := style{builtIn: stored.U16(0) & 0xFFF, basedOn: stored.U16(2) >> 4}, stored.From(fixedBytes+4+2*stored.U16(fixedBytes))
		const forParagraphs, forCharacters = 1, 2
		switch stored.U16(2) & 0xF {
		case forParagraphs:
			s.paragraph, lists = lists.Slice(2, lists.U16(0)).From(2), lists.From(2+(lists.U16(0)+1)&^1)
			fallthrough
		case forCharacters:
			s.character = lists.Slice(2, lists.U16(0))
		}
		d.styles = append(d.styles, s)
	}
}

func (d *document) readSpans(table, entryBytes int, cut func(compound.Bytes) compound.Bytes) (spans []span) {
	pages := d.plex(table, 4)
	for i := range min(pages.count, len(d.main)/pageBytes) {
		page := d.main.Slice(pages.entry(i).I32(0)&0x3FFFFF*pageBytes, pageBytes)
		entries := plex{page, page.U8(pageBytes - 1), entryBytes}
		for j := range entries.count {
			s := span{start: entries.position(j), end: entries.position(j + 1)}
			if at := entries.entry(j).U8(0); at > 0 {
				s.settings = cut(page.From(2 * at))
			}
			spans = append(spans, s)
		}
	}
	return spans
}

// lineage returns a style after those that it is based on.
func (d *document) lineage(index int) (styles []style) {
	for index < len(d.styles) && len(styles) < maxStyleDepth {
		styles, index = append([]style{d.styles[index]}, styles...), d.styles[index].basedOn
	}
	return styles
}

// paragraph is a paragraph's formatting.
type paragraph struct {
	style, heading, list, level int
	inTable, endsRow            bool
	// An inner table lies within a cell of another.
	endsInnerCell, endsInnerRow bool
	edges                       []int
}

// paragraphAt returns the formatting of the paragraph whose last character is at a position.
func (d *document) paragraphAt(position int) (p paragraph) {
	offset, changes := d.locate(position)
	own := spanAt(d.paragraphs, offset).settings
	p.style, own = own.U16(0), own.From(2)
	for _, s := range d.lineage(p.style) {
		if p.apply(s.paragraph); s.builtIn >= 1 && s.builtIn <= listLevels {
			p.heading = s.builtIn
		}
	}
	if p.apply(own); own.U16(0) == setHugeSettings {
		p.apply(d.data.Slice(own.I32(2)+2, d.data.U16(own.I32(2))))
	}
	p.apply(changes)
	return p
}

func (p *paragraph) apply(list compound.Bytes) {
	for code, value := range settings(list) {
		switch code {
		case setInTable:
			p.inTable = value.U8(0) != 0
		case setRowEnd:
			p.endsRow = value.U8(0) != 0
		case setInnerCellEnd:
			p.endsInnerCell = value.U8(0) != 0
		case setInnerRowEnd:
			p.endsInnerRow = value.U8(0) != 0
		case setList:
			p.list = value.U16(0)
		case setListLevel:
			p.level = min(value.U8(0), listLevels-1)
		case setOutlineLevel:
			p.heading = (value.U8(0) + 1) % (listLevels + 1) // the last level is body text
		case setCellEdges:
			p.edges = make([]int, value.U8(0))
			for i := range p.edges {
				p.edges[i] = int(int16(value.U16(1 + 2*i)))
			}
		}
	}
}

// character is a character's formatting.
type character struct {
	flow.Style
	symbol     rune
	symbolFont string
	// dataOffset is where a form's field has its answer.
	dataOffset int
	// shift is how many half points it stands above the line.
	shift int
}

func (d *document) character(paragraphStyle int, own, changes compound.Bytes) (c character) {
	styles := d.lineage(paragraphStyle)
	for code, value := range settings(own) {
		if code == setStyle {
			styles = append(styles, d.lineage(value.U16(0))...)
		}
	}
	for _, s := range styles {
		d.apply(&c, s.character)
	}
	d.apply(&c, own)
	d.apply(&c, changes)
	c.Raised, c.Lowered = c.Raised || c.shift >= flow.MinShift, c.Lowered || c.shift <= -flow.MinShift
	return c
}

func (d *document) apply(c *character, list compound.Bytes) {
	for code, value := range settings(list) {
		switch code {
		case setDeleted:
			toggle(&c.Deleted, value)
		case setStruck:
			toggle(&c.Struck, value)
		case setDoubleStruck:
			c.Struck = c.Struck || value.U8(0) == 1
		case setHidden:
			toggle(&c.Hidden, value)
		case setScript:
			c.Raised, c.Lowered = value.U8(0) == 1, value.U8(0) == 2
		case setPosition:
			c.shift = int(int16(value.U16(0)))
		case setFont:
			c.Font = d.font(value.U16(0))
		case setSymbol:
			c.symbolFont, c.symbol = d.font(value.U16(0)), rune(value.U16(2))
		case setDataOffset:
			c.dataOffset = value.I32(0)
		}
	}
}

func toggle(property *bool, value compound.Bytes) {
	const asStyle, unlikeStyle = 0x80, 0x81
	if value.U8(0) == unlikeStyle {
		*property = !*property
	} else if value.U8(0) != asStyle {
		*property = value.U8(0) != 0
	}
}

func (d *document) font(index int) string {
	if index < len(d.fonts) {
		return d.fonts[index]
	}
	return ""
}
