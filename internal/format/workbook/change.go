package workbook

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// maxCellLength is Excel's limit, in UTF-16 units.
const maxCellLength = 32767

// Entry is a cell to be written. An Empty one clears its place.
type Entry struct {
	Cell
	// Typed is the text that a number or date was read from. A cell that is formatted as text takes it instead.
	Typed string
}

// keepTyped makes the entry the text that it was read from, if its cell is formatted as text.
func (e *Entry) keepTyped(format Format) {
	if e.Typed != "" && format == Verbatim {
		e.Value, e.Format = formula.Value{Kind: formula.Text, Text: e.Typed}, General
	}
}

// Outcome says what Change did.
type Outcome struct {
	Sheet    string
	NewSheet bool
	// Formulas are the entries that have one, with their values.
	Formulas []Cell
	// Uncomputed counts the workbook's formulas that are left for the spreadsheet program to compute.
	Uncomputed int
	// Notes tell what the change means for tables and pivot tables.
	Notes []string
}

// Change writes a copy of file with the entries on the named sheet, which is added
// if need be. No name means the first visible sheet, and no file a new workbook.
// Of two entries for one cell the later counts. Formulas that read a changed cell
// get their new value or none, never a stale one.
func Change(out io.Writer, file *ooxml.Package, sheetName string, entries []Entry) (Outcome, error) {
	byPlace, err := placeEntries(entries)
	if err != nil {
		return Outcome{}, err
	}
	book, sheet, added, err := openSheet(file, sheetName)
	if err != nil {
		return Outcome{}, err
	}
	c := change{book: book, sheet: sheet, entries: byPlace, outcome: Outcome{Sheet: sheet.Name, NewSheet: added}}
	if err := c.prepare(); err != nil {
		return Outcome{}, err
	}
	var parts []ooxml.Part
	for _, sheet := range book.Sheets {
		content, err := c.rewrite(sheet)
		if err != nil {
			return Outcome{}, err
		}
		if content != nil {
			parts = append(parts, ooxml.Part{Name: sheet.part, Content: content})
		}
	}
	others, err := book.recalculateOnLoad()
	if err != nil {
		return Outcome{}, err
	}
	return c.outcome, ooxml.Write(out, book.file, slices.Concat(others, c.styles.parts(), c.parts, parts))
}

func placeEntries(entries []Entry) (map[formula.Ref]*Entry, error) {
	byPlace := make(map[formula.Ref]*Entry, len(entries))
	for i, entry := range entries {
		switch {
		case entry.Row > formula.MaxRows || entry.Column > formula.MaxColumns:
			return nil, fmt.Errorf("a sheet ends at row %d and column %s", formula.MaxRows, formula.ColumnName(formula.MaxColumns))
		case len(entry.Text) > maxCellLength && len(utf16.Encode([]rune(entry.Text))) > maxCellLength:
			return nil, fmt.Errorf("the text for %s is too long: a cell holds %d characters", entry.Ref, maxCellLength)
		}
		byPlace[entry.Ref] = &entries[i]
	}
	return byPlace, nil
}

func openSheet(file *ooxml.Package, name string) (book *Book, sheet *Sheet, added bool, err error) {
	if file == nil {
		name = cmp.Or(name, "Sheet1")
		if file, err = repack(nil, blankParts()); err != nil {
			return nil, nil, false, err
		}
	}
	if book, err = Open(file); err != nil {
		return nil, nil, false, err
	}
	for _, sheet := range book.Sheets {
		if name == "" && !sheet.Hidden || strings.EqualFold(sheet.Name, name) {
			return book, sheet, false, nil
		}
	}
	parts, err := book.addSheet(name)
	if err == nil {
		file, err = repack(file, parts)
	}
	if err == nil {
		book, err = Open(file)
	}
	if err != nil {
		return nil, nil, false, err
	}
	return book, book.sheet(name), true, nil
}

func repack(base *ooxml.Package, parts []ooxml.Part) (*ooxml.Package, error) {
	var packed bytes.Buffer
	if err := ooxml.Write(&packed, base, parts); err != nil {
		return nil, err
	}
	return ooxml.Open(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
}

// change is one call of Change.
type change struct {
	book    *Book
	sheet   *Sheet
	entries map[formula.Ref]*Entry
	// waiting are the places of the entries that are not written yet, in the sheet's order.
	waiting []formula.Ref
	// layout is the sheet's XML without its rows.
	layout     *ooxml.Node
	styles     *styleSheet
	calculator *calculator
	boldHeader bool
	// parts are those of the tables and pivot tables that change.
	parts   []ooxml.Part
	outcome Outcome
}

func (c *change) note(format string, args ...any) {
	c.outcome.Notes = append(c.outcome.Notes, fmt.Sprintf(format, args...))
}

func (c *change) sortEntries() {
	c.waiting = slices.SortedFunc(maps.Keys(c.entries), func(a, b formula.Ref) int { return cmp.Or(a.Row-b.Row, a.Column-b.Column) })
}

func (c *change) prepare() (err error) {
	c.sortEntries()
	if c.calculator, err = newCalculator(c.book); err != nil {
		return err
	}
	if c.styles, err = c.book.editStyles(); err != nil {
		return err
	}
	if err := c.fitEntries(); err != nil {
		return err
	}
	c.growPivotSources()
	if c.parts, err = c.growTables(); err != nil {
		return err
	}
	for _, entry := range c.entries {
		c.calculator.set(c.sheet, entry.Cell)
	}
	caches, err := c.expirePivots()
	if err != nil {
		return err
	}
	c.parts = append(c.parts, caches...)
	c.formatDateFormulas()
	c.boldHeader = c.outcome.NewSheet && c.startsWithHeader()
	return nil
}

// formatDateFormulas does what a spreadsheet program does only for a formula that someone types.
func (c *change) formatDateFormulas() {
	for _, at := range c.waiting {
		entry := c.entries[at]
		if entry.Formula == "" || !c.calculator.givesDate(c.sheet, entry.Formula) {
			continue
		}
		entry.Format, c.calculator.grids[c.sheet].cells[at].isDate = Date, true
		if value, _ := c.calculator.value(c.sheet, at); value.Number != math.Trunc(value.Number) {
			entry.Format = DateTime
		}
	}
}

// fitEntries keeps as text what goes into a text cell, and refuses what Excel would hide or want to repair.
func (c *change) fitEntries() (err error) {
	reader := c.book.newRowReader()
	var arrays []formula.Area
	c.layout, err = c.book.file.Stream(c.sheet.part, "sheetData", func(row *ooxml.Node) error {
		if err := reader.startRow(row); err != nil {
			return err
		}
		for _, node := range row.All("c") {
			cell, err := reader.cell(node)
			if err != nil {
				return err
			}
			if entry := c.entries[cell.Ref]; entry != nil {
				entry.keepTyped(cell.Format)
			}
			if area, ok := formula.ParseArea(node.Child("f").Attr("ref")); ok && node.Child("f").Attr("t") == "array" && area.From != area.To {
				arrays = append(arrays, area)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, area := range arrays {
		if within := c.within(area); len(within) > 0 {
			return fmt.Errorf("%s is part of the array formula in %s:%s, which cannot be changed here", within[0].Ref, area.From, area.To)
		}
	}
	for _, merged := range c.layout.All("mergeCell") {
		area, _ := formula.ParseArea(merged.Attr("ref")) // a bad one holds no cell
		for _, entry := range c.within(area) {
			if entry.Ref != area.From && entry.Kind != formula.Empty {
				return fmt.Errorf("%s is hidden in the merged cells %s: write to %s instead", entry.Ref, merged.Attr("ref"), area.From)
			}
		}
	}
	return c.checkTables()
}

func (c *change) within(area formula.Area) (found []*Entry) {
	first, _ := slices.BinarySearchFunc(c.waiting, area.From.Row, func(at formula.Ref, row int) int { return at.Row - row })
	for _, at := range c.waiting[first:] {
		if at.Row > area.To.Row {
			break
		}
		if area.Holds(at) {
			found = append(found, c.entries[at])
		}
	}
	return found
}

// startsWithHeader reports whether row 1 is all text, with more rows below.
func (c *change) startsWithHeader() bool {
	first := c.within(formula.Area{From: formula.Ref{Row: 1, Column: 1}, To: formula.Ref{Row: 1, Column: formula.MaxColumns}})
	return len(first) > 0 && len(first) < len(c.waiting) && !slices.ContainsFunc(first, func(e *Entry) bool { return e.Kind != formula.Text && e.Kind != formula.Empty })
}
