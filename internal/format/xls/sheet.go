package xls

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf16"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/charset"
	"skillgate/internal/format/compound"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
)

const (
	leftOutDrawings = "the workbook's charts, pictures and embedded objects"
	leftOutFormulas = "some formulas, whose values are shown"
	leftOutLinks    = "the addresses of the cells' links"
)

// The kinds of drawn objects.
const (
	objectChart       = 0x05
	objectPicture     = 0x08
	objectCheckBox    = 0x0B
	objectRadioButton = 0x0C
	objectList        = 0x12
	objectDropDown    = 0x14
	objectNote        = 0x19
)

var errorNames = map[int]string{0x00: "#NULL!", 0x07: "#DIV/0!", 0x0F: "#VALUE!", 0x17: "#REF!", 0x1D: "#NAME?", 0x24: "#NUM!", 0x2A: "#N/A"}

// cellBytes is the least that each kind of a cell's record has.
var cellBytes = map[int]int{recNumber: 14, recRK: 10, recMulRk: 12, recLabelSst: 10, recLabel: 8, recRString: 8, recBoolErr: 8, recFormula: 22}

// sheetReader reads the records of one sheet.
type sheetReader struct {
	*book
	sheet *cells.Sheet
	// tokens are the formulas, by the index of their cell, and shared those that were filled down, by their first cell.
	tokens map[int]compound.Bytes
	shared map[formula.Ref]compound.Bytes
	// lastFormula is the index of the cell to which a String or ShrFmla record belongs, or -1.
	lastFormula int
	// object is the last Obj record, whose text follows it.
	object    compound.Bytes
	noteTexts map[int]string
}

// readSheet returns how many bytes the sheet took.
func (b *book) readSheet(tab tab, stream compound.Bytes) (int, error) {
	s := sheetReader{
		book: b, sheet: b.AddSheet(tab.name), lastFormula: -1,
		tokens: map[int]compound.Bytes{}, shared: map[formula.Ref]compound.Bytes{}, noteTexts: map[int]string{},
	}
	s.sheet.Hidden = tab.hidden
	for rest, depth := stream, 0; ; {
		r, after, ok := nextRecord(rest)
		switch rest = after; {
		case !ok || depth == 0 && r.kind != recBOF:
			return 0, ooxml.ErrDamaged
		case r.kind == recBOF: // a chart has its records within the sheet's
			depth++
		case r.kind == recEOF && depth == 1:
			s.writeFormulas()
			return len(stream) - len(rest), nil
		case r.kind == recEOF:
			depth--
		case depth > 1:
		case cellBytes[r.kind] > 0:
			if err := s.readCell(&r); err != nil {
				return 0, err
			}
		default:
			s.readOther(&r)
		}
	}
}

func refAt(data compound.Bytes) formula.Ref {
	return formula.Ref{Row: data.U16(0) + 1, Column: data.U16(2) + 1}
}

func number(value float64) formula.Value { return formula.Value{Kind: formula.Number, Number: value} }

// packedNumber reads an RK value: a whole number or the top of a float, perhaps in hundredths.
func packedNumber(packed int) formula.Value {
	value := math.Float64frombits(uint64(uint32(packed)&^3) << 32)
	if packed&2 != 0 {
		value = float64(packed >> 2)
	}
	if packed&1 != 0 {
		value /= 100
	}
	return number(value)
}

func boolOrError(code int, isError bool) formula.Value {
	if isError {
		return formula.Value{Kind: formula.Error, Text: cmp.Or(errorNames[code], "#N/A")}
	}
	return formula.Value{Kind: formula.Bool, Number: float64(code & 1)}
}

func (s *sheetReader) readCell(r *record) error {
	data, before := r.data, len(s.sheet.Cells)
	cell := cells.Cell{Ref: refAt(data), Format: data.U16(4)}
	switch r.kind {
	case recNumber:
		cell.Value = number(math.Float64frombits(data.U64(6)))
	case recRK:
		cell.Value = packedNumber(data.I32(6))
	case recMulRk:
		for at := 4; at+8 <= len(data); at += 6 {
			cell.Format, cell.Value = data.U16(at), packedNumber(data.I32(at+2))
			if at+14 <= len(data) {
				s.sheet.Cells = append(s.sheet.Cells, cell)
				cell.Column++
			}
		}
	case recLabelSst:
		index := data.I32(6)
		if index < 0 || index >= len(s.strings) {
			return ooxml.ErrDamaged
		}
		cell.Kind, cell.Text = formula.Text, s.strings[index]
	case recLabel, recRString:
		r.take(6)
		cell.Kind, cell.Text = formula.Text, s.text(r, 2)
	case recBoolErr:
		cell.Value = boolOrError(data.U8(6), data.U8(7) != 0)
	case recFormula:
		cell.Value, s.lastFormula = storedResult(data.Slice(6, 8)), before
		s.tokens[before] = data.Slice(22, data.U16(20))
	}
	s.sheet.Cells = append(s.sheet.Cells, cell)
	if s.cellCount += len(s.sheet.Cells) - before; s.cellCount > cells.MaxCells {
		return cells.ErrTooLarge
	} else if len(data) < cellBytes[r.kind] || r.short || cell.Column > formula.MaxColumns {
		return ooxml.ErrDamaged
	}
	return nil
}

// storedResult reads a formula's value. Text follows in a String record.
func storedResult(result compound.Bytes) formula.Value {
	const isBool, isError = 1, 2
	switch kind := result.U8(0); {
	case result.U16(6) != 0xFFFF:
		return number(math.Float64frombits(result.U64(0)))
	case kind == isBool || kind == isError:
		return boolOrError(result.U8(2), kind == isError)
	}
	return formula.Value{Kind: formula.Text}
}

func (s *sheetReader) readOther(r *record) {
	switch data := r.data; {
	case r.kind == recString && s.lastFormula >= 0:
		s.sheet.Cells[s.lastFormula].Text = s.text(r, 2)
	case r.kind == recShrFmla && s.lastFormula >= 0:
		s.shared[s.sheet.Cells[s.lastFormula].Ref] = data.Slice(10, data.U16(8))
	case r.kind == recRow:
		s.sheet.HiddenRows[data.U16(0)+1], s.sheet.Levels[data.U16(0)+1] = data.U8(12)&0x20 != 0, data.U8(12)&0x07
	case r.kind == recColInfo && data.U8(8)&1 != 0:
		s.sheet.HiddenColumns = append(s.sheet.HiddenColumns, formula.Area{From: formula.Ref{Column: data.U16(0) + 1}, To: formula.Ref{Column: data.U16(2) + 1}})
	case r.kind == recMergeCells:
		for data = data.From(2); len(data) >= 8; data = data[8:] {
			s.sheet.Merged = append(s.sheet.Merged, formula.Area{
				From: formula.Ref{Row: data.U16(0) + 1, Column: data.U16(4) + 1}, To: formula.Ref{Row: data.U16(2) + 1, Column: data.U16(6) + 1},
			})
		}
	case r.kind == recHeader:
		s.sheet.Header = s.shortText(r)
	case r.kind == recFooter:
		s.sheet.Footer = s.shortText(r)
	case r.kind == recHLink:
		s.LeaveOut(leftOutLinks)
	case r.kind == recObj:
		if s.object = data; data.U16(4) == objectList || data.U16(4) == objectDropDown {
			s.LeaveOut("what is chosen in the lists that float above a sheet")
		} else if !s.unicode || data.U16(4) == objectChart || data.U16(4) == objectPicture {
			s.LeaveOut(leftOutDrawings)
		}
	case r.kind == recTxO:
		r.data = nil
		s.readObjectText(string(utf16.Decode(r.units(data.U16(10), false))))
	case r.kind == recNote && s.unicode:
		r.take(8)
		s.sheet.Comments = append(s.sheet.Comments, cells.Comment{At: refAt(data), Author: s.text(r, 2), Text: s.noteTexts[data.U16(6)]})
	case r.kind == recNote:
		s.sheet.Comments = append(s.sheet.Comments, cells.Comment{At: refAt(data), Text: charset.InCodePage(s.codePage, data.From(6))})
	}
}

func (s *sheetReader) readObjectText(text string) {
	switch s.object.U16(4) {
	case objectNote:
		s.noteTexts[s.object.U16(6)] = text
		return
	case objectCheckBox, objectRadioButton:
		const checkBoxData = 0x12
		part := s.object
		for len(part) > 0 && part.U16(0) != checkBoxData {
			part = part.From(4 + part.U16(2))
		}
		text = notation.Box(part.U16(4) == 1) + " " + text
	}
	if strings.TrimSpace(text) != "" {
		s.sheet.TextBoxes = append(s.sheet.TextBoxes, text)
	}
}

func (s *sheetReader) writeFormulas() {
	for index, tokens := range s.tokens {
		cell := &s.sheet.Cells[index]
		s.formulas = append(s.formulas, cell)
		if tokens.U8(0) == tokenExp {
			tokens = s.shared[refAt(tokens.From(1))]
		}
		if cell.Formula = s.formulaText(tokens, cell.Ref); cell.Formula == "" {
			s.LeaveOut(leftOutFormulas)
		}
	}
}
