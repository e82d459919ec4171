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

const (
	// maxCellLength is Excel's limit, in UTF-16 units.
	maxCellLength = 32767
	// maxListedCells is how many cells an Outcome names.
	maxListedCells = 20
)

// Edit is what Apply does to one sheet: it deletes rows, inserts rows, writes entries and applies formats, in that order.
type Edit struct {
	// Sheet is added if need be. No name means the first visible one.
	Sheet string
	// Delete has the rows' present numbers. All else has those that they are to have.
	Delete, Insert []formula.Span
	// Of two Entries for one cell the later counts, and so it is with Formats.
	Entries []Entry
	Formats []Formatting
}

// Entry is a cell to be written. An Empty one clears its place.
type Entry struct {
	Cell
	// Typed is the text that a number or date was read from. A cell that is formatted as text takes it instead.
	Typed string
	// MayBeFigure marks text that some would read as a number or a date, such as 1.234,50.
	MayBeFigure bool
}

// keepTyped makes the entry the text that it was read from, if its cell is formatted as text.
func (e *Entry) keepTyped(format Format) {
	if e.Typed != "" && format == Verbatim {
		e.Value, e.Format = formula.Value{Kind: formula.Text, Text: e.Typed}, General
	}
}

// Outcome says what Apply did.
type Outcome struct {
	Sheet    string
	NewSheet bool
	// Formulas are the entries that have one, with their values.
	Formulas []Cell
	// Uncomputed counts the workbook's formulas that are left for the spreadsheet program to compute.
	Uncomputed int
	// Blank names the first of them, as in Sales!B4.
	Blank []string
	// Notes tell what the change means for tables and pivot tables.
	Notes []string
}

// Change is Apply for entries alone.
func Change(out io.Writer, file *ooxml.Package, sheetName string, entries []Entry) (Outcome, error) {
	return Apply(out, file, Edit{Sheet: sheetName, Entries: entries})
}

// Apply writes a changed copy of file or, without one, a new workbook. Formulas that
// read a changed cell get their new value or none, never a stale one.
func Apply(out io.Writer, file *ooxml.Package, edit Edit) (Outcome, error) {
	entries, err := placeEntries(edit.Entries)
	if err != nil {
		return Outcome{}, err
	}
	book, sheet, added, err := openSheet(file, edit.Sheet)
	if err != nil {
		return Outcome{}, err
	}
	if added && (len(edit.Delete) > 0 || len(entries) == 0 && len(edit.Insert)+len(edit.Formats) > 0) {
		return Outcome{}, fmt.Errorf("there is no sheet %q yet, and so no rows to change", sheet.Name)
	}
	c := change{book: book, sheet: sheet, entries: entries, outcome: Outcome{Sheet: sheet.Name, NewSheet: added}}
	if len(edit.Delete)+len(edit.Insert) > 0 && !added {
		if err := c.moveRows(edit); err != nil {
			return Outcome{}, err
		}
	}
	parts, err := c.write()
	if err != nil {
		return Outcome{}, err
	}
	if len(edit.Formats) > 0 {
		last := c.calculator.grids[c.sheet].last
		if err := c.reopen(repack(c.book.file, parts)); err != nil {
			return Outcome{}, err
		}
		if parts, err = applyFormats(c.book, c.sheet, edit.Formats, last); err != nil {
			return Outcome{}, err
		}
	}
	return c.outcome, ooxml.Write(out, c.book.file, parts)
}

// reopen goes on with the workbook as a step has left it, unless that step failed.
func (c *change) reopen(file *ooxml.Package, err error) error {
	if err == nil {
		c.book, err = Open(file)
	}
	if err == nil {
		c.sheet, c.calculator = c.book.sheet(c.sheet.Name), nil
	}
	return err
}

func (c *change) moveRows(edit Edit) error {
	rows, file, err := changeRows(c.book, c.sheet, edit, c.entries)
	if err := c.reopen(file, err); err != nil {
		return err
	}
	c.dirty, c.outcome.Notes = rows.dirty, rows.notes
	for i, entry := range rows.continued {
		if given := c.entries[entry.Ref]; given == nil || given.Kind == formula.Empty && given.Formula == "" {
			c.entries[entry.Ref] = &rows.continued[i]
		}
	}
	var broken []string
	for _, at := range rows.broken {
		if at.sheet != rows.sheet || c.entries[at.Ref] == nil {
			broken = append(broken, at.String())
		}
	}
	if len(broken) > 0 {
		c.note("%d formula(s) named a deleted cell, and now have #REF! in its place: write them anew (%s)", len(broken), strings.Join(broken[:min(len(broken), maxListedCells)], ", "))
	}
	return nil
}

// write returns the parts with the entries, and with the formulas' new values.
func (c *change) write() ([]ooxml.Part, error) {
	if err := c.prepare(); err != nil {
		return nil, err
	}
	var parts []ooxml.Part
	for _, sheet := range c.book.Sheets {
		content, err := c.rewrite(sheet)
		if err != nil {
			return nil, err
		}
		if content != nil {
			parts = append(parts, ooxml.Part{Name: sheet.part, Content: content})
		}
	}
	others, err := c.book.recalculateOnLoad()
	return slices.Concat(others, c.styles.parts(), c.parts, parts), err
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

// change is one call of Apply.
type change struct {
	book    *Book
	sheet   *Sheet
	entries map[formula.Ref]*Entry
	// waiting are the places of the entries that are not written yet, in the sheet's order.
	waiting []formula.Ref
	// dirty are the formulas whose values do not hold now that rows have moved.
	dirty []place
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
	if note := fmt.Sprintf(format, args...); !slices.Contains(c.outcome.Notes, note) {
		c.outcome.Notes = append(c.outcome.Notes, note)
	}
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
	for _, at := range c.dirty {
		if s := c.calculator.grids[c.book.sheet(at.sheet.Name)].cells[at.Ref]; s != nil {
			s.dirty = true
		}
	}
	for _, at := range c.waiting {
		c.fitFormula(c.entries[at])
		c.calculator.set(c.sheet, c.entries[at].Cell)
	}
	c.calculator.settle()
	caches, err := c.expirePivots()
	if err != nil {
		return err
	}
	c.parts = append(c.parts, caches...)
	c.calculator.settle()
	c.formatDateFormulas()
	c.boldHeader = c.outcome.NewSheet && c.startsWithHeader()
	return c.checkSpills()
}

// fitFormula stores a formula so that it means what it would if someone typed it.
func (c *change) fitFormula(entry *Entry) {
	at := place{c.sheet, entry.Ref}
	if entry.Formula == "" {
		return
	} else if table, ok := c.calculator.tableAt(at); ok {
		entry.Formula = formula.NameTable(entry.Formula, table.Name)
	}
	if expr, err := formula.Parse(entry.Formula); err == nil && (expr.Spills() || expr.NeedsArray(view{c.calculator, at})) {
		entry.array = &arrayFormula{area: formula.Area{From: entry.Ref, To: entry.Ref}}
	}
}

// checkSpills refuses a formula that gives several values, of which its cell would show only the first.
func (c *change) checkSpills() error {
	for _, at := range c.waiting {
		entry := c.entries[at]
		if entry.array == nil {
			continue
		}
		if expr, _ := formula.Parse(entry.Formula); expr.Spills() || entry.array.result.Size != entry.array.area.Size() { // fitFormula has parsed it
			return fmt.Errorf("the formula for %s gives several values: write one for each cell, or get the values with office_query", at)
		}
	}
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
		if reader.hidden {
			c.calculator.grids[c.sheet].hidden[reader.at.Row] = true
		}
		for _, node := range row.All("c") {
			cell, err := reader.cell(node)
			if err != nil {
				return err
			}
			if entry := c.entries[cell.Ref]; entry != nil {
				entry.keepTyped(cell.Format)
			}
			if cell.array != nil && cell.array.area.From != cell.array.area.To {
				arrays = append(arrays, cell.array.area)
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
	if err := c.checkFigures(); err != nil {
		return err
	}
	return c.checkTables()
}

// checkFigures refuses text that is meant as a number or a date, where it would replace one or go on under one. Formulas would pass it over.
func (c *change) checkFigures() error {
	cells := c.calculator.grids[c.sheet].cells
	// amongNumbers holds the entries whose place, or else the nearest cell above their run, has a number.
	amongNumbers := map[formula.Ref]bool{}
	for _, at := range c.waiting {
		above := formula.Ref{Row: at.Row - 1, Column: at.Column}
		switch former := cells[at]; {
		case former != nil && former.Kind != formula.Empty:
			amongNumbers[at] = former.Kind == formula.Number
		case c.entries[above] != nil:
			amongNumbers[at] = amongNumbers[above]
		default:
			amongNumbers[at] = cells[above] != nil && cells[above].Kind == formula.Number
		}
		if entry := c.entries[at]; entry.MayBeFigure && amongNumbers[at] {
			return fmt.Errorf("%.40q would be text among numbers or dates in %s, which formulas do not count: write it like -1234.5 or 2026-01-31", entry.Text, at)
		}
	}
	return nil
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
