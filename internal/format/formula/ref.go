// Package formula parses spreadsheet formulas and works out the common ones. It
// gives up on whatever it cannot be sure to compute as Excel does.
package formula

import (
	"strconv"
	"strings"
)

// The size of a sheet.
const (
	MaxRows    = 1 << 20
	MaxColumns = 1 << 14
)

// Ref is the place of a cell, counted from 1.
type Ref struct{ Row, Column int }

// ParseRef reads a place such as B2 or $b$2.
func ParseRef(text string) (Ref, bool) {
	a, ok := parseAnchor(text)
	return a.Ref, ok && a.Row > 0 && a.Column > 0
}

func (r Ref) String() string { return ColumnName(r.Column) + strconv.Itoa(r.Row) }

// ColumnName returns a column's letters.
func ColumnName(column int) (name string) {
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}

// Area is a rectangle of cells.
type Area struct {
	Sheet    string
	From, To Ref
}

// ParseArea reads B2 or B2:C9.
func ParseArea(text string) (Area, bool) {
	first, last, isRange := strings.Cut(text, ":")
	if !isRange {
		last = first
	}
	from, fromOK := ParseRef(first)
	to, toOK := ParseRef(last)
	return Area{From: from, To: to}, fromOK && toOK
}

// Holds reports whether a place is in the area.
func (a Area) Holds(at Ref) bool {
	return a.From.Row <= at.Row && at.Row <= a.To.Row && a.From.Column <= at.Column && at.Column <= a.To.Column
}

// Overlaps reports whether two areas of one sheet share a cell.
func (a Area) Overlaps(b Area) bool {
	return a.From.Row <= b.To.Row && b.From.Row <= a.To.Row && a.From.Column <= b.To.Column && b.From.Column <= a.To.Column
}

// Size is the number of its rows and columns.
func (a Area) Size() Ref { return Ref{a.To.Row - a.From.Row + 1, a.To.Column - a.From.Column + 1} }

// String writes the area as B2:C9, without its sheet.
func (a Area) String() string { return a.From.String() + ":" + a.To.String() }

// anchor is one end of a reference. A whole column has no Row, and a whole row no Column.
type anchor struct {
	Ref
	fixedRow, fixedColumn bool
}

func parseAnchor(text string) (a anchor, ok bool) {
	text, a.fixedColumn = strings.CutPrefix(text, "$")
	for text != "" && text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z' && a.Column <= MaxColumns {
		a.Column, text = a.Column*26+int(text[0]|0x20-'a')+1, text[1:]
	}
	if text, a.fixedRow = strings.CutPrefix(text, "$"); a.Column == 0 {
		a.fixedRow, a.fixedColumn = a.fixedColumn, false
	}
	for text != "" && text[0] >= '0' && text[0] <= '9' && a.Row <= MaxRows {
		a.Row, text = a.Row*10+int(text[0]-'0'), text[1:]
	}
	return a, text == "" && a.Ref != Ref{} && a.Row <= MaxRows && a.Column <= MaxColumns
}

// shifted writes the anchor as it reads when copied. Like Excel, it wraps around at the edges of the sheet.
func (a anchor) shifted(by Ref) string {
	text := ""
	if a.fixedColumn {
		text, by.Column = "$", 0
	}
	if a.Column > 0 {
		text += ColumnName((a.Column+by.Column-1+MaxColumns)%MaxColumns + 1)
	}
	if a.fixedRow {
		text, by.Row = text+"$", 0
	}
	if a.Row > 0 {
		text += strconv.Itoa((a.Row+by.Row-1+MaxRows)%MaxRows + 1)
	}
	return text
}
