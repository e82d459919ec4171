// Package xls reads the workbooks of Excel 5 to 2003.
package xls

import (
	"cmp"
	"errors"
	"slices"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/compound"
	"skillgate/internal/format/flow"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
)

// errTooOld is a file of Excel 4 or before.
var errTooOld = errors.New("the file is a worksheet of Excel 4 or older, which cannot be read: ask the sender to save it as .xlsx")

const biff8 = 0x0600

// book is a workbook being read.
type book struct {
	cells.Book
	// unicode is true from Excel 97 on. Before, text is in codePage.
	unicode  bool
	codePage int
	strings  []string
	fonts    int
	// scripts mark the text of the fonts that are raised, lowered or struck out.
	scripts      map[int]func(string) string
	struck, bold map[int]bool
	codes        map[int]string
	tabs         []tab
	// What formulas refer to: names, workbooks (true for this one) and ranges of their sheets.
	names       []string
	isOwnBook   []bool
	sheetRanges compound.Bytes
	cellCount   int
	// formulas are the cells that have one.
	formulas []*cells.Cell
}

type tab struct {
	name         string
	offset, kind int
	hidden       bool
}

// Stream returns a compound file's workbook, or nil.
func Stream(root *compound.Storage) compound.Bytes {
	if stream := root.Streams["workbook"]; stream != nil {
		return stream
	}
	return root.Streams["book"]
}

// Read reads what Stream returned.
func Read(stream compound.Bytes) (*cells.Book, error) {
	if stream.U8(0) == recBOF&0xFF && stream.U16(0) != recBOF {
		return nil, errTooOld
	} else if stream.U16(0) != recBOF {
		return nil, ooxml.ErrDamaged
	}
	b := &book{unicode: stream.U16(4) == biff8, scripts: map[int]func(string) string{}, struck: map[int]bool{}, bold: map[int]bool{}, codes: map[int]string{}}
	if err := b.readGlobals(stream); err != nil {
		return nil, err
	}
	for i, format := range b.Formats {
		b.Formats[i].Code = b.codes[format.BuiltIn]
	}
	room := len(stream)
	for _, tab := range b.tabs {
		const chartSheet, macroModule = 2, 6
		switch tab.kind {
		case chartSheet:
			b.LeaveOut(leftOutDrawings)
		case macroModule:
		default:
			length, err := b.readSheet(tab, stream.From(tab.offset))
			if room -= length; err != nil {
				return nil, err
			} else if room < 0 { // tabs share their records
				return nil, ooxml.ErrDamaged
			}
		}
	}
	if len(b.tabs) == 0 {
		return nil, ooxml.ErrDamaged
	}
	b.dropPlaceholders()
	return &b.Book, nil
}

// dropPlaceholders has the formulas computed if none has a value other than 0 or "". Libraries such as
// JExcelApi, POI and xlwt store those, and leave the computing to Excel.
func (b *book) dropPlaceholders() {
	if slices.ContainsFunc(b.formulas, func(c *cells.Cell) bool { return c.Number != 0 || c.Text != "" || c.Kind == formula.Bool }) {
		return
	}
	for _, cell := range b.formulas {
		cell.Value, cell.Formula = formula.Value{Kind: formula.Unknown}, cmp.Or(cell.Formula, "UNREAD.FORMULA()")
	}
}

func (b *book) readGlobals(stream compound.Bytes) error {
	for {
		r, rest, ok := nextRecord(stream)
		switch stream = rest; {
		case !ok:
			return ooxml.ErrDamaged
		case r.kind == recFilePass:
			return flow.ErrPassword
		case r.kind == recEOF:
			return nil
		}
		b.readGlobal(&r)
	}
}

// shortText reads a text whose length has one byte before Excel 97, and two since.
func (b *book) shortText(r *record) string {
	if b.unicode {
		return b.text(r, 2)
	}
	return b.text(r, 1)
}

func (b *book) readGlobal(r *record) {
	switch r.kind {
	case recCodePage:
		b.codePage = r.data.U16(0)
	case recDate1904:
		b.From1904 = r.data.U16(0) == 1
	case recFont:
		if b.fonts == 4 { // no font has this number
			b.fonts++
		}
		b.scripts[b.fonts] = map[int]func(string) string{1: notation.Raised, 2: notation.Lowered}[r.data.U16(8)]
		if b.struck[b.fonts] = r.data.U8(2)&0x08 != 0; b.struck[b.fonts] && b.scripts[b.fonts] == nil {
			b.scripts[b.fonts] = notation.Struck
		}
		b.bold[b.fonts] = r.data.U16(6) >= 600 // its weight, of which 400 is normal
		b.fonts++
	case recFormat:
		id := r.take(2).U16(0)
		b.codes[id] = b.shortText(r)
	case recXF:
		b.Formats = append(b.Formats, cells.Format{BuiltIn: r.data.U16(2), Struck: b.struck[r.data.U16(0)], Bold: b.bold[r.data.U16(0)]})
	case recBoundSheet:
		head := r.take(6)
		b.tabs = append(b.tabs, tab{name: b.text(r, 1), offset: head.I32(0), hidden: head.U8(4)&3 != 0, kind: head.U8(5)})
	case recSST:
		// The count in the record's head is often wrong. A cell that names a missing string shows the damage.
		for r.take(8); len(r.data)+len(r.more) > 0; {
			if text := b.text(r, 2); !r.short {
				b.strings = append(b.strings, text)
			}
		}
	case recSupBook:
		b.isOwnBook = append(b.isOwnBook, r.data.U16(2) == 0x0401)
	case recExternSheet:
		b.sheetRanges = r.take(6 * r.take(2).U16(0))
	case recLbl:
		b.names = append(b.names, b.textOfLength(r, r.take(14).U8(3)))
	}
}
