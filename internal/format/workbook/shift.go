package workbook

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// maxInsertedRows bounds the rows that one call inserts.
const maxInsertedRows = 50_000

// rowChange deletes and inserts a sheet's rows, and has all that refers to them follow.
type rowChange struct {
	formula.Shift
	book  *Book
	sheet *Sheet
	// before is the workbook as it was.
	before *calculator
	// dirty are the formulas, in their new places, that must be computed anew, and broken those that have lost a reference.
	dirty, broken []place
	// continued are the formulas that go on into the new rows.
	continued []Entry
	// models hold the markup of the rows whose look the new ones take, by their former numbers.
	models map[int]rowModel
	parts  []ooxml.Part
	notes  []string
}

// rowModel is a row's attributes and its cells' styles.
type rowModel struct {
	node   *ooxml.Node
	styles [][2]int // column and style
}

// ordered sorts spans, and joins those that touch.
func ordered(spans []formula.Span) (joined []formula.Span) {
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b formula.Span) int { return a.From - b.From }) {
		if last := len(joined) - 1; last >= 0 && span.From <= joined[last].To+1 {
			joined[last].To = max(joined[last].To, span.To)
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}

// changeRows returns the change and the workbook after it. entries are those that will then be written.
func changeRows(book *Book, sheet *Sheet, edit Edit, entries map[formula.Ref]*Entry) (*rowChange, *ooxml.Package, error) {
	r := &rowChange{Shift: formula.Shift{Sheet: sheet.Name, Deleted: ordered(edit.Delete), Inserted: ordered(edit.Insert)}, book: book, sheet: sheet}
	var err error
	if r.before, err = newCalculator(book); err != nil {
		return nil, nil, err
	}
	r.findLists(entries)
	if err := r.check(); err != nil {
		return nil, nil, err
	}
	if err := r.readModels(); err != nil {
		return nil, nil, err
	}
	r.continueFormulas(entries)
	r.findDirty()
	for _, other := range book.Sheets {
		if err := r.rewriteSheet(other); err != nil {
			return nil, nil, err
		}
	}
	if err := r.rewriteOthers(); err != nil {
		return nil, nil, err
	}
	file, err := repack(book.file, r.parts)
	return r, file, err
}

func (r *rowChange) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// check refuses what Excel refuses too.
func (r *rowChange) check() error {
	count := 0
	for _, span := range r.Inserted {
		count += span.Count()
	}
	if count > maxInsertedRows {
		return fmt.Errorf("at most %d rows can be inserted at once", maxInsertedRows)
	}
	isCut := func(area formula.Area) bool {
		rows, left := r.Exact(area.Rows())
		return left && (rows.Count() != area.Rows().Count() || slices.ContainsFunc(r.Deleted, func(s formula.Span) bool { return s.From <= area.To.Row && s.To >= area.From.Row }))
	}
	for _, at := range r.before.formulas {
		if array := r.before.grids[at.sheet].cells[at.Ref].array; at.sheet == r.sheet && array != nil && isCut(array.area) {
			return fmt.Errorf("the rows are part of the array formula in %s, which cannot be changed here", array.area)
		}
	}
	for _, pivot := range r.before.pivots {
		if _, left := r.Exact(pivot.Area.Rows()); pivot.Area.Sheet == r.Sheet && (!left || isCut(pivot.Area)) {
			return fmt.Errorf("the rows are part of the pivot table in %s: change its source instead", pivot.Area)
		}
	}
	for _, table := range r.before.tables {
		if table.Area.Sheet != r.Sheet {
			continue
		}
		if _, kept := r.Row(table.Area.From.Row); !kept && table.Headers > 0 {
			return fmt.Errorf("row %d is the header of the table %s, and cannot be deleted", table.Area.From.Row, table.Name)
		}
		if _, left := r.Grown(table.Data().Rows()); !left {
			return fmt.Errorf("the table %s must keep one row: clear its cells instead", table.Name)
		}
	}
	return nil
}

// rewriteSheet moves a sheet's rows if it is the one that changes, and in any case its references to them.
func (r *rowChange) rewriteSheet(sheet *Sheet) error {
	reader := r.book.newRowReader()
	var waiting []formula.Span
	if sheet == r.sheet {
		waiting = r.Inserted
	}
	newRows := func(before int) string {
		var rows strings.Builder
		for ; len(waiting) > 0 && waiting[0].From < before; waiting = waiting[1:] {
			r.writeNewRows(&rows, waiting[0])
		}
		return rows.String()
	}
	editor, root, err := r.book.file.Edit(sheet.part, "sheetData", func(editor *ooxml.Editor, row *ooxml.Node) error {
		if err := reader.startRow(row); err != nil {
			return err
		}
		number, kept := reader.at.Row, true
		if sheet == r.sheet {
			number, kept = r.Row(number)
		}
		cells, changed, err := r.moveCells(editor, sheet, reader, row, number, kept)
		switch {
		case err != nil:
			return err
		case !kept || number > formula.MaxRows && !strings.Contains(cells, "v>") && !strings.Contains(cells, "is>"):
			editor.Replace(row, "")
		case number > formula.MaxRows:
			return fmt.Errorf("the new rows would push cells past row %d, where a sheet ends", formula.MaxRows)
		case changed || sheet == r.sheet:
			editor.Replace(row, row.Qualify(newRows(number))+row.StartTag("r", strconv.Itoa(number))+cells+row.EndTag())
		}
		return nil
	})
	if err != nil {
		return err
	}
	follower := follower{rowChange: r, editor: editor, on: sheet.Name}
	for _, node := range root.Children {
		if node.Name != "sheetData" {
			follower.replace(node)
		} else if rest := newRows(formula.MaxRows + 1); rest != "" {
			editor.Append(node, node.Qualify(rest))
		}
	}
	r.keep(sheet.part, editor)
	return nil
}

func (r *rowChange) keep(part string, editor *ooxml.Editor) {
	if editor.Changed() {
		r.parts = append(r.parts, ooxml.Part{Name: part, Content: editor.Bytes()})
	}
}

// moveCells returns the content of a row that is to have this number, and whether a formula in it has changed.
func (r *rowChange) moveCells(editor *ooxml.Editor, sheet *Sheet, reader *rowReader, row *ooxml.Node, number int, kept bool) (markup string, changed bool, err error) {
	var cells strings.Builder
	for _, node := range row.All("c") {
		cell, err := reader.cell(node) // of a deleted row too, since it may hold a formula for others
		if err != nil {
			return "", false, err
		}
		at, f, content := formula.Ref{Row: number, Column: cell.Column}, node.Child("f"), editor.Inner(node)
		if kept && cell.Formula != "" && (sheet == r.sheet || r.isNamedIn(cell.Formula)) {
			text := r.Formula(cell.Formula, sheet.Name, cell.Row)
			if strings.Count(text, "#REF!") > strings.Count(cell.Formula, "#REF!") {
				r.broken = append(r.broken, place{sheet, at})
			}
			content, changed = strings.Replace(content, editor.Outer(f), r.formulaMarkup(f, text, sheet), 1), true
		}
		cells.WriteString(node.StartTag("r", at.String()) + content + node.EndTag())
	}
	return cells.String(), changed, nil
}

func (r *rowChange) isNamedIn(text string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(strings.ReplaceAll(r.Sheet, "'", "''")))
}

// formulaMarkup writes a moved formula. One that was shared is written out, since its cells may now differ.
func (r *rowChange) formulaMarkup(f *ooxml.Node, text string, sheet *Sheet) string {
	tag := f.StartTag()
	if f.Attr("t") == "shared" {
		tag = f.StartTag("t", "", "si", "", "ref", "")
	} else if sheet == r.sheet {
		tag = f.StartTag("ref", r.moveAreas(f.Attr("ref"), r.Exact), "r1", r.moveAreas(f.Attr("r1"), r.Exact), "r2", r.moveAreas(f.Attr("r2"), r.Exact))
	}
	if f.Attr("t") == "dataTable" {
		text = ""
	}
	return tag + ooxml.Escape(text) + f.EndTag()
}

// moveAreas moves a list such as "A1 B2:C9", and leaves out what is deleted.
func (r *rowChange) moveAreas(list string, move func(formula.Span) (formula.Span, bool)) string {
	var moved []string
	for _, text := range strings.Fields(list) {
		area, ok := formula.ParseArea(text)
		if !ok {
			moved = append(moved, text)
		} else if rows, left := move(area.Rows()); left {
			if area.From.Row, area.To.Row = rows.From, rows.To; area.From == area.To {
				moved = append(moved, area.From.String())
			} else {
				moved = append(moved, area.String())
			}
		}
	}
	return strings.Join(moved, " ")
}

// findDirty finds the formulas whose value may be another once the rows have moved.
func (r *rowChange) findDirty() {
	for _, at := range r.before.formulas {
		cells, moved, kept := view{r.before, at}, at, true
		if at.sheet == r.sheet {
			moved.Row, kept = r.Row(at.Row)
		}
		expr := formula.ParseStored(r.before.grids[at.sheet].cells[at.Ref].formula)
		if kept && (expr.Reads(cells, r.Alters) || expr.DependsOnPlace(cells) && (moved != at || expr.Reads(cells, r.Moves))) {
			r.dirty = append(r.dirty, moved)
		}
	}
}

// readModels reads the rows around each insertion.
func (r *rowChange) readModels() error {
	wanted := map[int]bool{}
	for _, span := range r.Inserted {
		wanted[r.modelOf(span)] = true
	}
	reader := r.book.newRowReader()
	r.models = map[int]rowModel{}
	_, err := r.book.file.Stream(r.sheet.part, "sheetData", func(row *ooxml.Node) error {
		if err := reader.startRow(row); err != nil || !wanted[reader.at.Row] {
			return err
		}
		model, column := rowModel{node: row}, 0
		for _, node := range row.All("c") {
			given, _ := formula.ParseRef(node.Attr("r")) // it is optional
			if column = cmp.Or(given.Column, column+1); node.Int("s") != 0 {
				model.styles = append(model.styles, [2]int{column, node.Int("s")})
			}
		}
		r.models[reader.at.Row] = model
		return nil
	})
	return err
}

func (r *rowChange) writeNewRows(rows *strings.Builder, span formula.Span) {
	model := r.models[r.modelOf(span)]
	if model.node == nil {
		return
	}
	look := ""
	for _, name := range []string{"s", "customFormat", "ht", "customHeight", "outlineLevel"} {
		if value := model.node.Attr(name); value != "" {
			look += " " + name + `="` + ooxml.Escape(value) + `"`
		}
	}
	for number := span.From; number <= span.To; number++ {
		fmt.Fprintf(rows, `<row r="%d"%s>`, number, look)
		for _, cell := range model.styles {
			fmt.Fprintf(rows, `<c r="%s" s="%d"/>`, formula.Ref{Row: number, Column: cell[0]}, cell[1])
		}
		rows.WriteString("</row>")
	}
}
