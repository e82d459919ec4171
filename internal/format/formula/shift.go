package formula

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Span is a run of rows.
type Span struct{ From, To int }

// Rows returns an area's.
func (a Area) Rows() Span { return Span{a.From.Row, a.To.Row} }

// Count is the number of its rows.
func (s Span) Count() int { return s.To - s.From + 1 }

// Holds reports whether a row is in it.
func (s Span) Holds(row int) bool { return s.From <= row && row <= s.To }

// Shift says where a sheet's rows go when some are deleted and others inserted.
type Shift struct {
	Sheet string
	// Deleted have their former numbers, and Inserted their new ones. Each is in order, without overlaps.
	Deleted, Inserted []Span
	// Lists are former rows that belong together, as those above a total do. A range over
	// one takes in the rows that are inserted at its very start or end.
	Lists []List
}

// List is a run of rows that can grow at its end and, if Headed, at its start.
type List struct {
	Span
	Headed bool
}

// place returns the new number of the nth row that is kept.
func (s Shift) place(n int) int {
	for _, span := range s.Inserted {
		if span.From <= n {
			n += span.Count()
		}
	}
	return n
}

// kept counts the rows up to this one that are not deleted.
func (s Shift) kept(row int) int {
	count := row
	for _, span := range s.Deleted {
		count -= max(min(span.To, row)-span.From+1, 0)
	}
	return count
}

// Row returns a row's new number. For one that is deleted, it is false, and the number is that of the next.
func (s Shift) Row(row int) (int, bool) {
	before := s.kept(row - 1)
	return s.place(before + 1), s.kept(row) > before
}

// Former returns the number that a row had, which must not be an inserted one.
func (s Shift) Former(row int) int {
	former := row
	for _, span := range s.Inserted {
		if span.To < row {
			former -= span.Count()
		}
	}
	for _, span := range s.Deleted {
		if span.From <= former {
			former += span.Count()
		}
	}
	return former
}

// Exact returns where rows are afterwards, or false if none is left.
func (s Shift) Exact(rows Span) (Span, bool) { return s.span(rows, false, false) }

// Grown is Exact for a range that grows with the list that it covers.
func (s Shift) Grown(rows Span) (Span, bool) {
	atStart, atEnd := s.covers(rows)
	return s.span(rows, atStart && atEnd, atEnd)
}

// covers reports whether rows start where a list does, and whether they take in all of one and end with it.
func (s Shift) covers(rows Span) (atStart, atEnd bool) {
	return slices.ContainsFunc(s.Lists, func(l List) bool { return l.Headed && l.From == rows.From }),
		slices.ContainsFunc(s.Lists, func(l List) bool { return l.To == rows.To && l.From >= rows.From })
}

func (s Shift) span(rows Span, growsUp, growsDown bool) (Span, bool) {
	moved := Span{s.place(s.kept(rows.From-1) + 1), s.place(s.kept(rows.To))}
	if growsUp {
		moved.From = s.place(s.kept(rows.From-1)) + 1
	}
	if growsDown {
		moved.To = s.place(s.kept(rows.To)+1) - 1
	}
	if moved.To > MaxRows || rows.To == MaxRows {
		if moved.To = MaxRows; rows.From == 1 {
			moved.From = 1
		}
	}
	return moved, moved.From <= moved.To
}

// Alters reports whether an area loses or gains rows, or may.
func (s Shift) Alters(area Area) bool {
	if !strings.EqualFold(area.Sheet, s.Sheet) {
		return false
	}
	rows := area.Rows()
	atStart, atEnd := s.covers(rows)
	isRange := rows.Count() > 1 || area.From.Column == area.To.Column
	moved, _ := s.span(rows, atStart && isRange, atEnd && isRange)
	return moved.Count() != rows.Count() || s.kept(rows.To)-s.kept(rows.From-1) != rows.Count() || rows.To == MaxRows
}

// Moves reports whether an area of the sheet is anywhere else afterwards.
func (s Shift) Moves(area Area) bool {
	last, _ := s.Row(area.To.Row)
	return s.Alters(area) || strings.EqualFold(area.Sheet, s.Sheet) && last != area.To.Row
}

// Formula returns a formula with its references moved. It is on the named sheet, and in a row if it is a cell's.
func (s Shift) Formula(formula, sheet string, row int) string {
	return s.rewrite(formula, sheet, row, false)
}

// Fixed moves only the rows with a $, as in a name's formula, where the others count from its user.
func (s Shift) Fixed(formula, sheet string) string { return s.rewrite(formula, sheet, 0, true) }

func (s Shift) rewrite(formula, sheet string, row int, onlyFixed bool) string {
	var moved strings.Builder
	tokens := lex(formula)
	if !strings.EqualFold(sheet, s.Sheet) {
		row = 0
	}
	for i := 0; i < len(tokens); i++ {
		t, on := tokens[i], sheet
		if t.kind != cellToken && t.kind != rangeToken {
			moved.WriteString(t.text)
			continue
		}
		if i > 0 && (tokens[i-1].kind == sheetToken || tokens[i-1].kind == errorToken) {
			on = unquote(strings.TrimSuffix(tokens[i-1].text, "!"), "'")
		}
		if t.kind == cellToken && i+2 < len(tokens) && tokens[i+1].text == ":" && tokens[i+2].kind == cellToken {
			t.text, i = t.text+":"+tokens[i+2].text, i+2
		}
		if strings.EqualFold(on, s.Sheet) {
			t.text = s.reference(t.text, row, onlyFixed)
		}
		moved.WriteString(t.text)
	}
	return moved.String()
}

// reference moves one such as $B$2, B2:C9 or 2:9.
func (s Shift) reference(text string, ownRow int, onlyFixed bool) string {
	first, last, isRange := strings.Cut(text, ":")
	from, _ := parseAnchor(first)
	to, _ := parseAnchor(cmp.Or(last, first))
	if from.Row == 0 || to.Row == 0 || onlyFixed && !from.fixedRow && !to.fixedRow {
		return text
	} else if onlyFixed && from.fixedRow != to.fixedRow {
		for _, end := range []*anchor{&from, &to} {
			if end.fixedRow {
				end.Row, _ = s.Row(end.Row)
			}
		}
		return from.shifted(Ref{}) + ":" + to.shifted(Ref{})
	}
	if from.Row > to.Row {
		from.Row, from.fixedRow, to.Row, to.fixedRow = to.Row, to.fixedRow, from.Row, from.fixedRow
	}
	rows := Span{from.Row, to.Row}
	atStart, atEnd := s.covers(rows)
	// A running total such as B$2:B4 ends in its own row, and one along a row is no list's.
	grows := isRange && (rows.Count() > 1 || from.Column == to.Column)
	atEnd = atEnd && grows && (to.fixedRow || to.Row != ownRow)
	atStart = atStart && grows && (from.fixedRow || atEnd && from.Row != ownRow)
	rows, ok := s.span(rows, atStart, atEnd)
	if !ok {
		return badReference.Text
	}
	if from.Row, to.Row = rows.From, rows.To; isRange {
		return from.shifted(Ref{}) + ":" + to.shifted(Ref{})
	}
	return from.shifted(Ref{})
}

// Reach returns how many rows above its own a formula reads with references that move when it is copied.
// It is false if one of those is below it, or on another sheet.
func Reach(formula string, row int) (above int, ok bool) {
	qualified := false
	for _, t := range lex(formula) {
		for end := range strings.SplitSeq(t.text, ":") {
			if a, _ := parseAnchor(end); (t.kind == cellToken || t.kind == rangeToken) && a.Row > 0 && !a.fixedRow {
				if above = max(above, row-a.Row); qualified || a.Row > row {
					return 0, false
				}
			}
		}
		qualified = t.kind == sheetToken || qualified && (t.kind == cellToken || t.text == ":")
	}
	return above, true
}

// ParseSpan reads rows such as 5 or 5:7.
func ParseSpan(text string) (Span, bool) {
	first, last, isRange := strings.Cut(strings.ReplaceAll(text, "-", ":"), ":")
	if !isRange {
		last = first
	}
	from, _ := strconv.Atoi(strings.TrimSpace(first)) // what is no number is no row
	to, _ := strconv.Atoi(strings.TrimSpace(last))
	return Span{from, to}, from >= 1 && from <= to && to <= MaxRows
}
